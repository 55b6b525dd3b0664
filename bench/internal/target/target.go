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

func metIf(ok bool) Status {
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

// atMost judges the ratio of two medians.
func atMost(target string, bound float64, ours, theirs trial.Summary, whose peer.Peer) Verdict {
	switch {
	case ours.N == 0:
		return neverFinished(target)
	case theirs.N == 0:
		return Verdict{Target: target, Figure: fmt.Sprintf("no finished run of %s", whose), Status: Unmeasured}
	}
	ratio := ours.Median / theirs.Median
	return Verdict{Target: target, Figure: fmt.Sprintf("%.2f of %s", ratio, whose), Status: metIf(ratio <= bound)}
}

func neverFinished(target string) Verdict {
	return Verdict{Target: target, Figure: "never finished", Status: Missed}
}

func survival(s trial.Series) string {
	return fmt.Sprintf("%d killed, %d of %d finished", s.Count(trial.Killed), s.Count(trial.Finished), len(s.Trials))
}
