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
	// Elapsed time follows CPU time to within cpuShare: idle cores hide some of it, and pauses add to it.
	cpuShare = 0.5
)

// A slowdown is what a setting costs against the baseline, as a share.
//
// On a shared machine identical runs differ by more than the slowdown allowed, and dozens would be needed to time it.
// But the collector's work is steady, and all runs together tell what a unit of it costs. So the clock's figure is
// weighed against that prediction: a quiet clock wins, and so does one that the prediction cannot explain.
type slowdown struct {
	measured estimate // by the clock alone
	likely   estimate
	surprise bool // the two disagree beyond chance
}

// decides reports whether another run would be unlikely to change the verdict.
func (d slowdown) decides(allowed float64, runs int) bool {
	if d.surprise && runs == 1 && d.likely.value > allowed {
		return false
	}
	clockIsTooNoisy := d.measured.err > 1.7*d.likely.err
	return clockIsTooNoisy || math.Abs(d.likely.value-allowed) > d.likely.err
}

// safelyWithin leans to the larger container, since a failed confirmation costs many runs.
func (d slowdown) safelyWithin(allowed float64) bool {
	return d.likely.value+min(d.likely.err/3, allowed/4) <= allowed
}

// estimate compares the complete runs at these positions, which share their knobs, with the baseline.
func (s *search) estimate(positions []int) slowdown {
	var ratios []float64
	var base []int
	for _, i := range positions {
		ratios, base = append(ratios, s.relative(i, s.cost)), append(base, s.baselinesAround(i)...)
	}
	ratio, baselines := median(ratios), len(slices.Compact(slices.Sorted(slices.Values(base))))
	// A median wanders about 1.15 times as far as a mean.
	measured := estimate{ratio - 1, 1.15 * s.noise(s.cost) * max(ratio, 1) * math.Sqrt(1/float64(len(ratios))+1/float64(baselines))}

	predicted, ok := s.predict(s.at(positions))
	if !ok || math.Abs(measured.value-predicted.value) > 2.5*math.Hypot(measured.err, predicted.err) {
		return slowdown{measured, measured, ok}
	}
	return slowdown{measured: measured, likely: measured.combine(predicted)}
}

// relative returns a figure of the run at a position, over that of the baseline at about the same time.
func (s *search) relative(position int, figure func(Run) float64) float64 {
	return figure(s.runs[position]) / median(values(s.at(s.baselinesAround(position)), figure))
}

// predict returns the slowdown that the collector's work in these runs implies, if that was traced.
func (s *search) predict(runs []Run) (predicted estimate, ok bool) {
	usual := median(values(s.baselines(), marked))
	if usual == 0 { // Runs that are both seen never to collect do the same work.
		return estimate{0, modelFloor}, runs[0].GC.Traced && median(values(runs, marked)) == 0
	}
	slope, extra := s.gcSlope(runs[0].Knobs), median(values(runs, marked))/usual-1
	predicted.value = max(slope.value*extra, -0.5)
	predicted.err = math.Sqrt(square(slope.err*extra) + square(modelShare*predicted.value) + square(modelFloor))
	return predicted, true
}

func marked(r Run) float64 { return float64(r.GC.Marked) }

func cpuTime(r Run) float64 { return float64(max(r.CPU, 1)) }

// gcSlope returns the slowdown that doubling the baseline's collection brings. It starts from the baseline's share
// of CPU in collection. CPU times, which other programs disturb little, refine that, and then wall times do.
// The figure being judged is left out for the runs of these knobs, since it is weighed against the result.
func (s *search) gcSlope(except Knobs) estimate {
	share := median(values(s.baselines(), Run.GCShare))
	slope := estimate{share, max(share, 0.02)}
	if s.ByCPU {
		return s.fit(slope, except, cpuTime)
	}
	slope = s.fit(slope, Knobs{}, cpuTime)
	slope.err = math.Hypot(slope.err, cpuShare*slope.value)
	if s.baselines()[0].hasLatency() {
		slope.err = max(slope.err, 0.5) // A tail of latency can grow far faster than the CPU does.
	}
	return s.fit(slope, except, s.cost)
}

// fit refines an estimate of the slope of a figure against the collector's work, both relative to the baseline,
// by weighted least squares.
func (s *search) fit(slope estimate, except Knobs, figure func(Run) float64) estimate {
	usual, noise := median(values(s.baselines(), marked)), s.noise(figure)
	var weights, sumX, sumY, sumXX, sumXY float64
	for i, r := range s.runs {
		if !r.complete() || r.Phase == WarmUp || r.Knobs == except && r.Phase != Baseline {
			continue
		}
		x, y := marked(r)/usual, s.relative(i, figure)
		if r.Phase == Baseline {
			x, y = 1, 1
		}
		weight := 1 / square(noise*max(y, 1))
		weights, sumX, sumY = weights+weight, sumX+weight*x, sumY+weight*y
		sumXX, sumXY = sumXX+weight*x*x, sumXY+weight*x*y
	}
	// Each weight is 1/variance, so the slope's standard error is 1/sqrt(spread), where spread = Σ weight × (x − mean x)².
	if spread := sumXX - sumX*sumX/weights; spread > 1e-6 {
		slope = slope.combine(estimate{(sumXY - sumX*sumY/weights) / spread, 1 / math.Sqrt(spread)})
	}
	slope.value = max(slope.value, 0)
	return slope
}

// noise returns the standard deviation of a figure between identical runs, as a share of it. It goes by the step from
// each run to the next of its kind, which a slow drift hardly moves.
func (s *search) noise(figure func(Run) float64) float64 {
	sum, steps := square(assumedNoise), 1.0
	last := map[Knobs]float64{}
	for _, r := range s.runs {
		if !r.complete() || r.Phase == WarmUp {
			continue
		}
		if before, ok := last[r.Knobs]; ok {
			sum, steps = sum+square(math.Log(figure(r)/before))/2, steps+1
		}
		last[r.Knobs] = figure(r)
	}
	return math.Sqrt(sum / steps)
}
