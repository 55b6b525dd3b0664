package advise

import (
	"slices"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

// A curve is the peak of each slot, from the first that has one. A slot with no sample holds 0.
type curve struct {
	first int
	peaks []float32
}

func (c *curve) raise(slot int, value float64) {
	switch {
	case len(c.peaks) == 0:
		c.first = slot
	case slot < c.first:
		c.first, c.peaks = slot, append(make([]float32, c.first-slot), c.peaks...)
	}
	for slot-c.first >= len(c.peaks) {
		c.peaks = append(c.peaks, 0)
	}
	c.peaks[slot-c.first] = max(c.peaks[slot-c.first], float32(value))
}

func quantile(peaks []float32, share float64) float64 {
	sampled := slices.DeleteFunc(slices.Clone(peaks), func(peak float32) bool { return peak == 0 })
	if len(sampled) == 0 {
		return 0
	}
	slices.Sort(sampled)
	return float64(sampled[int(share*float64(len(sampled)-1)+0.5)])
}

// growth returns the bytes a day by which the curve keeps rising, or 0.
// Besides the whole, it tries the last four days and, since a restart hides a leak, the latest long stretch between two falls.
func (c curve) growth(step time.Duration) float64 {
	end := len(c.peaks)
	if rate := max(rise(c.peaks, step), rise(c.peaks[max(end-int(4*day/step), 0):], step)); rate > 0 {
		return rate
	}
	for i := end - 1; i >= 0 && time.Duration(len(c.peaks)-end)*step <= 2*day; i-- {
		if i > 0 && (c.peaks[i] == 0 || c.peaks[i] > 0.7*c.peaks[i-1]) {
			continue
		}
		if time.Duration(end-i)*step >= shortestRise {
			return rise(c.peaks[i:end], step)
		}
		end = i
	}
	return 0
}

// shortestRise is longer than the rising part of a daily wave.
const shortestRise = 20 * time.Hour

// rise compares the medians of whole days, which cancels a daily wave; or of quarters, if there are under four days.
// A single step up and a warm-up that levels off are not growth.
func rise(peaks []float32, step time.Duration) float64 {
	size := int(day / step)
	if len(peaks) < 4*size {
		size = len(peaks) / 4
	}
	if size == 0 || time.Duration(len(peaks))*step < shortestRise {
		return 0
	}
	var levels []float64
	for part := range slices.Chunk(peaks[len(peaks)%size:], size) {
		if level := quantile(part, 0.5); level > 0 {
			levels = append(levels, level)
		}
	}
	steps := len(levels) - 1
	if steps < 3 {
		return 0
	}
	total := levels[steps] - levels[0]
	if total < max(0.08*levels[0], 8*bytesize.MiB) {
		return 0
	}
	mean := total / float64(steps)
	var rising int
	for i := range steps {
		if levels[i+1]-levels[i] > mean/4 {
			rising++
		}
	}
	if float64(rising) < 0.75*float64(steps) || levels[steps]-levels[steps-1] <= mean/4 {
		return 0
	}
	return mean * float64(day) / float64(time.Duration(size)*step)
}
