package main

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// passing returns runs of a workload that meet each of its targets by a little.
func passing(w work.Workload) (all []harness.Series) {
	theirs := meter.Figures{work.Served: 90, work.Operations: 100, work.PeakResident: 850, work.Throughput: 100, work.Allocated: 100, work.Resident: 100, work.Useful: 100, work.LearntTail: 100}
	ours := meter.Figures{
		work.Lasted: 120, work.Served: 91, work.Best: 100, work.Recovery: 1.9,
		work.Operations: 51, work.PeakResident: 84, work.Throughput: 101, work.Allocated: 0.9, work.Resident: 19,
		work.Useful: 91, work.CheapServed: 99, work.NotServed: 0, work.LongestDelay: 2.9, work.LearntTail: 109, work.Hidden: 44,
	}
	for _, p := range w.Peers {
		s, figures := harness.Series{Workload: w.Name, Peer: p.Name, Ours: p.Ours}, theirs
		if p.Ours {
			figures = ours
		}
		for range work.MixedRuns {
			s.Trials = append(s.Trials, harness.Trial{Outcome: harness.Finished, Report: meter.Report{Done: true, CPU: time.Second, Figures: maps.Clone(figures)}})
		}
		all = append(all, s)
	}
	return all
}

func judged(w work.Workload, all harness.Peers) []harness.Verdict {
	var r harness.Results
	judge(&r, w, all)
	return r.Targets
}

func TestEveryTargetCanBeMet(t *testing.T) {
	for _, w := range work.All() {
		verdicts := judged(w, passing(w))
		if (len(verdicts) == 0) != (w.Kind == work.Untargeted) || slices.ContainsFunc(verdicts, func(v harness.Verdict) bool { return v.Status != harness.Met }) {
			t.Errorf("%s: %+v", w.Name, verdicts)
		}
	}
}

func TestEveryTargetCanFail(t *testing.T) {
	type change = func(*harness.Series)
	each := func(edit func(*harness.Trial)) change {
		return func(s *harness.Series) {
			for i := range s.Trials {
				edit(&s.Trials[i])
			}
		}
	}
	set := func(figure string, value float64) change {
		return each(func(t *harness.Trial) { t.Figures[figure] = value })
	}
	ends := func(o harness.Outcome) change { return func(s *harness.Series) { s.Trials[3].Outcome = o } }
	for _, c := range []struct {
		workload, target string
		change           change
		want             harness.Status
	}{
		{"burst", "0 kills", ends(harness.Killed), harness.Missed},
		{"burst", "0 kills", func(s *harness.Series) { s.Trials = s.Trials[:work.BurstRuns-1] }, harness.Unmeasured},
		{"overload", "0 kills", ends(harness.Killed), harness.Missed},
		{"overload", "0 kills", set(killedInProbe, 1), harness.Missed},
		{"overload", "0 kills", set(work.Lasted, 119), harness.Unmeasured},
		{"overload", "its best", set(work.Best, 102), harness.Missed},
		{"overload", "go-rtml", set(work.Served, 89), harness.Missed},
		{"overload", "normal again", set(work.Recovery, 2.1), harness.Missed},
		{"mixed", "0 kills", ends(harness.Killed), harness.Missed},
		{"mixed", "useful rate", set(work.Useful, 89), harness.Missed},
		{"mixed-late", "cheap", set(work.CheapServed, 98), harness.Missed},
		{"fits-slow", "nothing refused", set(work.NotServed, 1), harness.Missed},
		{"fits-slow", "3 s", set(work.LongestDelay, 3.1), harness.Missed},
		{"fits-slow", "p99", set(work.LearntTail, 111), harness.Missed},
		{"leak", "45 s", set(work.Hidden, 46), harness.Missed},
		{"surprise", "not killed", ends(harness.Killed), harness.Missed},
		{"pointers-85", "not killed", ends(harness.Killed), harness.Missed},
		{"pointers-85", "half", set(work.Operations, 49), harness.Missed},
		{"backup", "a tenth", set(work.PeakResident, 86), harness.Missed},
		{"backup", "throughput", set(work.Throughput, 99), harness.Missed},
		{"pool-64", "85 MiB", set(work.PeakResident, 85), harness.Missed},
		{"pool-64", "CPU", each(func(t *harness.Trial) { t.CPU++ }), harness.Missed},
		{"flags", "a hundredth", set(work.Allocated, 1.1), harness.Missed},
		{"flags", "compressed", ends(harness.Failed), harness.Missed},
		{"stalled", "a fifth", set(work.Resident, 21), harness.Missed},
	} {
		w, err := work.Find(c.workload)
		if err != nil {
			t.Fatal(err)
		}
		all := passing(w)
		c.change(&all[len(all)-1]) // ours come last
		verdicts := judged(w, all)
		if !slices.ContainsFunc(verdicts, func(v harness.Verdict) bool { return strings.Contains(v.Target, c.target) && v.Status == c.want }) {
			t.Errorf("%s: %q is not %q in %+v", c.workload, c.target, c.want, verdicts)
		}
	}
}
