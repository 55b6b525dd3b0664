package tune

import (
	"math"
	"slices"
)

const (
	// assumedNoise counts as one more repeat, so that two runs that agree by chance do not pass for a quiet machine.
	assumedNoise = 0.03
	// The collector's work predicts a slowdown to within modelShare of it, and modelFloor.
	modelShare = 0.3
	modelFloor = 0.025
)

// A slowdown is what a setting costs against the baseline, as a share.
//
// On a shared machine identical runs differ by more than the slowdown allowed, and dozens would be needed to time it.
// But the collector's work is steady, and all runs together tell what a unit of it costs. So the clock's figure is
// weighed against that prediction: a quiet clock wins, and so does one that the prediction cannot explain.
type slowdown struct {
	measured guess // by the clock alone
	likely   guess
	surprise bool // the two disagree beyond chance
}

// decides reports whether another run would be unlikely to change the verdict.
func (d slowdown) decides(allowed float64, runs int) bool {
	return math.Abs(d.likely.value-allowed) > d.likely.err && (!d.surprise || runs > 1 || d.likely.value < allowed)
}

// safelyWithin leans to the larger container, since a failed confirmation costs many runs.
func (d slowdown) safelyWithin(allowed float64) bool {
	return d.likely.value+min(d.likely.err/2, allowed/4) <= allowed
}

// estimate compares the complete runs at these positions, which share their knobs, with the baseline.
func (s *search) estimate(positions []int) slowdown {
	runs, noise := s.at(positions), s.noise()
	base := s.nearestBaselines(positions[len(positions)/2], max(s.Repeats, len(runs)*2/3))
	ratio := median(values(runs, s.cost)) / median(values(base, s.cost))
	// A median wanders about 1.15 times as far as a mean.
	measured := guess{ratio - 1, 1.15 * noise * max(ratio, 1) * math.Sqrt(1/float64(len(runs))+1/float64(len(base)))}

	usualWork := median(values(s.baselines(), marked))
	if usualWork == 0 {
		return slowdown{measured: measured, likely: measured}
	}
	price, extra := s.priceOfWork(runs[0].Knobs, usualWork, noise), median(values(runs, marked))/usualWork-1
	predicted := guess{value: price.value * extra}
	predicted.err = math.Sqrt(square(price.err*extra) + square(modelShare*predicted.value) + square(modelFloor))
	if math.Abs(measured.value-predicted.value) > 2.5*math.Hypot(measured.err, predicted.err) {
		return slowdown{measured, measured, true}
	}
	return slowdown{measured: measured, likely: measured.and(predicted)}
}

func marked(r Run) float64 { return float64(r.GC.Marked) }

// priceOfWork returns the slowdown that doubling the baseline's collection brings. It starts from the share of CPU
// that collection takes there, and fits a line through the runs of all knobs but those being judged.
func (s *search) priceOfWork(except Knobs, usualWork, noise float64) guess {
	share := median(values(s.baselines(), Run.GCShare))
	price := guess{share, max(share, 0.02)}
	if s.baselines()[0].hasLatency() && !s.ByCPU {
		price.err = max(price.err, 0.5) // A tail of latency can grow far faster than the CPU does.
	}

	usualCost := median(values(s.baselines(), s.cost))
	var weights, sumX, sumY, sumXX, sumXY float64
	for _, r := range s.runs {
		if !r.complete() || r.Phase == WarmUp || r.Knobs == except && r.Phase != Baseline {
			continue
		}
		x, y := marked(r)/usualWork, s.cost(r)/usualCost
		weight := 1 / square(noise*max(y, 1))
		weights, sumX, sumY = weights+weight, sumX+weight*x, sumY+weight*y
		sumXX, sumXY = sumXX+weight*x*x, sumXY+weight*x*y
	}
	if spread := sumXX - sumX*sumX/weights; spread > 1e-6 {
		price = price.and(guess{(sumXY - sumX*sumY/weights) / spread, 1 / math.Sqrt(spread)})
	}
	price.value = max(price.value, 0)
	return price
}

// noise returns the standard deviation of identical runs, as a share of their cost.
func (s *search) noise() float64 {
	sum, repeats := square(assumedNoise), 1.0
	var seen []Knobs
	for _, first := range s.runs {
		if slices.Contains(seen, first.Knobs) {
			continue
		}
		seen = append(seen, first.Knobs)
		same := s.at(s.pick(func(r Run) bool { return r.Knobs == first.Knobs && r.complete() && r.Phase != WarmUp }))
		if more := float64(len(same) - 1); more > 0 {
			sum += more * square(deviation(values(same, func(r Run) float64 { return math.Log(s.cost(r)) })))
			repeats += more
		}
	}
	return math.Sqrt(sum / repeats)
}
