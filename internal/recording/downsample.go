package recording

import (
	"bytes"
	"math/bits"
	"slices"
	"time"
)

// fullDetail is how many samples are kept, at least, for each doubling of age while there is room.
const fullDetail = 64

// A span is the stretch of time within which one record of a kind is kept. Spans are aligned powers of two that widen
// with age, so thinning again later only ever merges them.
type span struct{ level, index int64 }

func spanOf(at, now time.Duration, detail int) span {
	level := bits.Len64(uint64(max(now-at, 0)) / uint64(2*detail))
	return span{int64(level), int64(at) >> level}
}

// downsampler keeps one moment of each span for one kind of record. It is shown them latest first.
type downsampler struct {
	span span
	at   time.Duration // of the moment that it kept
	line int
	use  int64
}

// downsample returns the lines of a timeline that are worth keeping, in their order. Of each span it keeps the sample with the
// highest use, so that no peak is lost, and the latest moment of every other kind. It writes over text.
func downsample(text []byte, now time.Duration, detail int) []byte {
	var (
		lines        = slices.Collect(bytes.Lines(text))
		d            decoder
		downsamplers = map[string]*downsampler{}
	)
	first := slices.IndexFunc(lines, func(line []byte) bool { return bytes.HasPrefix(line, []byte(sampleTag+" ")) })
	dropOldWalks(lines, 1+detail/8)
	for i, line := range slices.Backward(lines) {
		record, _ := d.decode(line)
		kind, at, rarer, use := classify(record)
		if record == nil {
			lines[i] = nil
		}
		if kind == "" || i == first { // the first sample shows where the run began
			continue
		}
		in := spanOf(at, now, max(detail/rarer, 1))
		switch kept := downsamplers[kind]; {
		case kept == nil:
			downsamplers[kind] = &downsampler{in, at, i, use}
		case kept.span != in:
			*kept = downsampler{in, at, i, use}
		case use > kept.use:
			lines[kept.line] = nil
			*kept = downsampler{in, at, i, use}
		case at != kept.at || kind == sampleTag:
			lines[i] = nil
		}
	}
	text = text[:0]
	for _, line := range lines {
		text = append(text, line...)
	}
	return text
}

// classify says which records compete with r, and by what factor they are kept more rarely than samples.
// The kind is "" for one that is always kept.
func classify(r Record) (kind string, at time.Duration, rarer int, use int64) {
	switch r := r.(type) {
	case *Sample:
		return sampleTag, r.Time, 1, r.Use()
	case *Collection:
		return collectionTag, r.Time, 1, 0
	case *Event:
		return eventTag + r.Kind, r.Time, 8, 0
	case *Process:
		return processTag, r.Time, 32, 0
	case *Site:
		return siteTag + r.Kind, r.Time, 64, 0
	}
	return "", 0, 1, 0
}

// A History keeps a few samples of a whole run in memory, evenly spread. The zero History is ready to use.
type History struct {
	samples []Sample
	step    time.Duration
}

// Add offers it the next sample.
func (h *History) Add(s Sample) {
	const most = 32
	if n := len(h.samples); n > 0 && s.Time < h.samples[n-1].Time+h.step {
		return
	}
	if h.samples = append(h.samples, s); len(h.samples) == most {
		for i := range most / 2 {
			h.samples[i] = h.samples[2*i]
		}
		h.samples, h.step = h.samples[:most/2], s.Time/(most/2)
	}
}

// Before returns a copy of those that it has kept from before a time.
func (h *History) Before(at time.Duration) []Sample {
	return slices.DeleteFunc(slices.Clone(h.samples), func(s Sample) bool { return s.Time >= at })
}
