// Package target holds what headroom promises, and judges measured runs by it.
package target

import (
	"fmt"
	"slices"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/trial"
)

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

// MetIf returns Met or Missed.
func MetIf(ok bool) Status {
	if ok {
		return Met
	}
	return Missed
}

// A contest is one workload's runs: headroom's, and those it is held against.
type contest struct {
	ours  trial.Series
	peers []trial.Series
}

// goDefault has no trials if the default was left out.
func (c contest) goDefault() trial.Series {
	if i := slices.IndexFunc(c.peers, func(s trial.Series) bool { return s.Peer == peer.Default }); i >= 0 {
		return c.peers[i]
	}
	return trial.Series{Peer: peer.Default}
}

// Judge returns a verdict for each target that the runs bear on, by target.
func Judge(all []trial.Series) []Verdict {
	var contests []contest
	for _, ours := range all {
		if ours.Peer == peer.Headroom && len(ours.Trials) > 0 {
			others := func(s trial.Series) bool { return s.Workload != ours.Workload || s.Peer == peer.Headroom }
			contests = append(contests, contest{ours, slices.DeleteFunc(slices.Clone(all), others)})
		}
	}
	var verdicts []Verdict
	for _, rule := range rules {
		for _, c := range contests {
			for _, v := range rule(c) {
				v.Workload = c.ours.Workload
				verdicts = append(verdicts, v)
			}
		}
	}
	return verdicts
}

// AtMost judges the ratio of two medians.
func AtMost(target string, bound float64, ours, theirs trial.Summary, whose peer.Peer) Verdict {
	return compare(target, ours, theirs, whose, func(ratio float64) bool { return ratio <= bound })
}

// AtLeast is like [AtMost] for a figure of which more is better.
func AtLeast(target string, bound float64, ours, theirs trial.Summary, whose peer.Peer) Verdict {
	return compare(target, ours, theirs, whose, func(ratio float64) bool { return ratio >= bound })
}

func compare(target string, ours, theirs trial.Summary, whose peer.Peer, enough func(ratio float64) bool) Verdict {
	switch {
	case ours.N == 0:
		return NeverFinished(target)
	case theirs.N == 0:
		return Verdict{Target: target, Figure: fmt.Sprintf("no finished run of %s", whose), Status: Unmeasured}
	}
	ratio := ours.Median / theirs.Median
	decimals := 2
	if ratio < 0.1 {
		decimals = 4
	}
	return Verdict{Target: target, Figure: fmt.Sprintf("%.*f of %s", decimals, ratio, whose), Status: MetIf(enough(ratio))}
}

// AlwaysFinishes judges a series that must finish every one of at least that many runs.
func AlwaysFinishes(s trial.Series, runs int) Verdict {
	status := MetIf(s.AllFinished())
	if status == Met && len(s.Trials) < runs {
		status = Unmeasured
	}
	return Verdict{Target: fmt.Sprintf("0 kills in %d, all finish", runs), Figure: Survival(s), Status: status}
}

// NeverFinished is the verdict where headroom has no run to judge.
func NeverFinished(target string) Verdict {
	return Verdict{Target: target, Figure: "never finished", Status: Missed}
}

// Survival says how the runs ended.
func Survival(s trial.Series) string {
	return fmt.Sprintf("%d killed, %d of %d finished", s.Count(trial.Killed), s.Count(trial.Finished), len(s.Trials))
}
