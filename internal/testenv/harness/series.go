package harness

import (
	"fmt"
	"slices"

	"github.com/headroom/headroom/internal/testenv/meter"
)

// A Series is every run of one workload under one peer and one limit.
type Series struct {
	Workload string  `json:"workload"`
	Peer     string  `json:"peer"`
	Limit    int64   `json:"limit_bytes"` // zero is none
	Ours     bool    `json:"ours"`        // the peer is some part of headroom
	Trials   []Trial `json:"runs"`

	Columns []Column `json:"-"`
	// [Results.Compare] calls Run so many times.
	Runs int     `json:"-"`
	Run  RunFunc `json:"-"`
}

// Peers are the series of one workload.
type Peers []Series

// Named returns that peer's series, which has no trials if it was left out.
func (p Peers) Named(peer string) Series {
	if i := slices.IndexFunc(p, func(s Series) bool { return s.Peer == peer }); i >= 0 {
		return p[i]
	}
	return Series{Peer: peer}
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

// Survival says how the runs ended.
func (s Series) Survival() string {
	text := fmt.Sprintf("%d/%d", s.Count(Finished), len(s.Trials))
	for _, o := range []Outcome{Killed, TimedOut, Failed} {
		if n := s.Count(o); n > 0 {
			text += fmt.Sprintf(", %d %s", n, o)
		}
	}
	return text
}

// WorstPressure covers every run, killed ones too.
func (s Series) WorstPressure() (worst meter.Pressure) {
	for _, t := range s.Trials {
		worst = max(worst, t.Pressure)
	}
	return worst
}

// Figure summarises a named figure over the runs that finished.
func (s Series) Figure(name string) Summary {
	s.Trials = slices.DeleteFunc(slices.Clone(s.Trials), func(t Trial) bool { return t.Outcome != Finished })
	return s.Seen(name)
}

// Seen summarises a figure over all runs that have it. One that is measured from outside is known of a killed run.
func (s Series) Seen(name string) Summary {
	var values []float64
	for _, t := range s.Trials {
		if value, ok := t.Figure(name); ok {
			values = append(values, value)
		}
	}
	return Summarise(values)
}

// A Summary describes one figure over some runs.
type Summary struct {
	N                int // zero if no run has it
	Min, Median, Max float64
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

// Spread is half of the range, as a share of the median.
func (s Summary) Spread() float64 {
	if s.Median == 0 {
		return 0
	}
	return (s.Max - s.Min) / 2 / s.Median
}

// String gives the median, and the spread if there were several runs.
func (s Summary) String() string {
	if s.N == 0 {
		return ""
	}
	text := fmt.Sprintf("%#.3g", s.Median)
	if s.Median >= 99.95 || s.Median == float64(int64(s.Median)) {
		text = fmt.Sprintf("%.0f", s.Median)
	}
	if s.N > 1 && s.Median != 0 {
		text += fmt.Sprintf(" ±%.0f%%", 100*s.Spread())
	}
	return text
}
