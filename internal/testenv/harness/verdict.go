package harness

import "fmt"

// A Verdict sets one measured figure beside its target.
type Verdict struct {
	Target   string `json:"target"`
	Workload string `json:"workload"`
	Figure   string `json:"figure"`
	Status   Status `json:"status"`
}

// A Status says whether a target was met.
type Status string

// The statuses.
const (
	Met    Status = "met"
	Missed Status = "MISSED"
	// Unmeasured is for a target that needs more runs, or a peer that was left out.
	Unmeasured Status = "not measured"
)

// Judge returns a verdict whose figure is formatted as by [fmt.Sprintf].
func Judge(target string, met bool, format string, args ...any) Verdict {
	v := Verdict{Target: target, Figure: fmt.Sprintf(format, args...), Status: Missed}
	if met {
		v.Status = Met
	}
	return v
}

// If returns v, as unmeasured unless the runs can tell.
func (v Verdict) If(known bool) Verdict {
	if !known {
		v.Status = Unmeasured
	}
	return v
}

// AtMost judges the ratio of our median to a peer's.
func AtMost(target string, bound float64, figure string, ours, theirs Series) Verdict {
	return Ratio(target, ours.Figure(figure), theirs.Figure(figure), theirs.Peer, func(ratio float64) bool { return ratio <= bound })
}

// AtLeast is like [AtMost] for a figure of which more is better.
func AtLeast(target string, bound float64, figure string, ours, theirs Series) Verdict {
	return Ratio(target, ours.Figure(figure), theirs.Figure(figure), theirs.Peer, func(ratio float64) bool { return ratio >= bound })
}

// Ratio judges the ratio of two medians.
func Ratio(target string, ours, theirs Summary, whose string, met func(ratio float64) bool) Verdict {
	switch {
	case ours.N == 0:
		return Judge(target, false, "never finished")
	case theirs.N == 0:
		return Judge(target, false, "no finished run of %s", whose).If(false)
	}
	ratio := ours.Median / theirs.Median
	return Judge(target, met(ratio), "%#.3g of %s", ratio, whose)
}

// Under judges the worst run against a bound.
func Under(target string, bound float64, ours Summary, unit string) Verdict {
	if ours.N == 0 {
		return Judge(target, false, "never finished")
	}
	return Judge(target, ours.Max < bound, "%v %s at worst", Summarise([]float64{ours.Max}), unit)
}

// AlwaysFinishes judges a series that must finish every one of at least that many runs.
func AlwaysFinishes(s Series, runs int) Verdict {
	return Judge(fmt.Sprintf("0 kills in %d, all finish", runs), s.AllFinished(), "%s", s.Survival()).If(len(s.Trials) >= runs || !s.AllFinished())
}
