package trial

import (
	"slices"
	"time"

	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workload"
)

// A Series is every run of one workload under one peer and one limit.
type Series struct {
	Workload string        `json:"workload"`
	Kind     workload.Kind `json:"-"`
	Peer     peer.Peer     `json:"peer"`
	Limit    int64         `json:"limit_bytes"`
	Scale    float64       `json:"scale"`
	Trials   []Trial       `json:"runs"`
}

// Count returns how many runs ended in that way.
func (s Series) Count(outcome Outcome) (n int) {
	for _, t := range s.Trials {
		if t.Outcome == outcome {
			n++
		}
	}
	return n
}

// AllFinished reports whether there were runs, and every one finished.
func (s Series) AllFinished() bool { return len(s.Trials) > 0 && s.Count(Finished) == len(s.Trials) }

// WorstPressure covers every run, killed ones too.
func (s Series) WorstPressure() (worst meter.Pressure) {
	for _, t := range s.Trials {
		worst = max(worst, t.Pressure)
	}
	return worst
}

// A Summary describes one figure over the runs that finished.
type Summary struct {
	N                int // zero if none did
	Min, Median, Max float64
}

// Spread is half of the range, as a share of the median.
func (s Summary) Spread() float64 {
	if s.Median == 0 {
		return 0
	}
	return (s.Max - s.Min) / 2 / s.Median
}

// Summarise takes figure from each run that finished.
func (s Series) Summarise(figure func(Trial) float64) Summary {
	var values []float64
	for _, t := range s.Trials {
		if t.Outcome == Finished {
			values = append(values, figure(t))
		}
	}
	return Summarise(values)
}

// Figure summarises one of the named figures over the runs that have it. Some
// are measured from outside, and so are known of a run that was killed.
func (s Series) Figure(name string) Summary {
	var values []float64
	for _, t := range s.Trials {
		if value, ok := t.Figures[name]; ok {
			values = append(values, value)
		}
	}
	return Summarise(values)
}

// Summarise describes values, and leaves them in their order.
func Summarise(values []float64) Summary {
	n := len(values)
	if n == 0 {
		return Summary{}
	}
	values = slices.Sorted(slices.Values(values))
	return Summary{N: n, Min: values[0], Median: (values[(n-1)/2] + values[n/2]) / 2, Max: values[n-1]}
}

// Wall summarises the timed part's duration, in seconds.
func (s Series) Wall() Summary { return s.Summarise(func(t Trial) float64 { return t.Wall.Seconds() }) }

// CPU summarises the timed part's CPU, in seconds.
func (s Series) CPU() Summary { return s.Summarise(func(t Trial) float64 { return t.CPU.Seconds() }) }

// Peak summarises the peak of unreclaimable memory, in bytes.
func (s Series) Peak() Summary { return s.Summarise(func(t Trial) float64 { return float64(t.Peak) }) }

// LongestAfterFilling is the longest that a leak ran on once it had filled the
// limit. A run that was killed before it could say so counts from its start.
func (s Series) LongestAfterFilling() (longest time.Duration) {
	for _, t := range s.Trials {
		longest = max(longest, t.Lifetime-t.FilledAt)
	}
	return longest
}
