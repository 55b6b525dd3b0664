package tune

import (
	"math"
	"slices"
)

// A Spread is the median of some runs' figures, and their range. With five runs, the range holds the true median 94
// times in 100.
type Spread struct{ Median, Min, Max float64 }

func spreadOf(runs []Run, of func(Run) float64) Spread {
	all := values(runs, of)
	return Spread{median(all), slices.Min(all), slices.Max(all)}
}

func values(runs []Run, of func(Run) float64) []float64 {
	all := make([]float64, len(runs))
	for i, r := range runs {
		all[i] = of(r)
	}
	return all
}

func median(all []float64) float64 {
	if len(all) == 0 {
		return 0
	}
	all = slices.Sorted(slices.Values(all))
	return (all[len(all)/2] + all[(len(all)-1)/2]) / 2
}

func mean(all []float64) (sum float64) {
	for _, v := range all {
		sum += v
	}
	return sum / float64(len(all))
}

// deviation returns the standard deviation of a sample of two or more.
func deviation(all []float64) float64 {
	centre, sum := mean(all), 0.0
	for _, v := range all {
		sum += square(v - centre)
	}
	return math.Sqrt(sum / float64(len(all)-1))
}

func square(v float64) float64 { return v * v }

// An estimate is a value with its standard error.
type estimate struct{ value, err float64 }

// low returns what the true value is almost surely above.
func (g estimate) low() float64 { return g.value - 2*g.err }

// combine merges two independent estimates of one value, by inverse-variance weighting.
func (g estimate) combine(h estimate) estimate {
	a, b := 1/square(g.err), 1/square(h.err)
	return estimate{(a*g.value + b*h.value) / (a + b), math.Sqrt(1 / (a + b))}
}
