package judge

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/stage"
	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/trial"
)

// passing returns runs of a workload that meet each of its targets by a little.
func passing(w work.Workload) (all []trial.Series) {
	theirs := meter.Figures{work.Served: 90, work.Operations: 100, work.PeakResident: 850, work.Throughput: 100, work.Allocated: 100, work.Resident: 100}
	ours := meter.Figures{
		work.Lasted: 120, work.Served: 91, work.Best: 100, work.Recovery: 1.9,
		work.Operations: 51, work.PeakResident: 84, work.Throughput: 101, work.Allocated: 0.9, work.Resident: 19,
	}
	for _, p := range w.Peers {
		s, figures := trial.Series{Workload: w.Name, Peer: p.Name}, theirs
		if p.Ours {
			figures = ours
		}
		for range work.BurstRuns {
			s.Trials = append(s.Trials, trial.Trial{Outcome: trial.Finished, Report: meter.Report{CPU: time.Second, Figures: maps.Clone(figures)}})
		}
		all = append(all, s)
	}
	return all
}

func TestEveryTargetCanBeMet(t *testing.T) {
	for _, w := range work.All() {
		verdicts := All(passing(w))
		if (len(verdicts) == 0) != (w.Kind == work.Untargeted) || slices.ContainsFunc(verdicts, func(v target.Verdict) bool { return v.Status != target.Met }) {
			t.Errorf("%s: %+v", w.Name, verdicts)
		}
	}
}

func TestEveryTargetCanFail(t *testing.T) {
	type change = func(*trial.Series)
	each := func(edit func(*trial.Trial)) change {
		return func(s *trial.Series) {
			for i := range s.Trials {
				edit(&s.Trials[i])
			}
		}
	}
	set := func(figure string, value float64) change {
		return each(func(t *trial.Trial) { t.Figures[figure] = value })
	}
	ends := func(o trial.Outcome) change { return func(s *trial.Series) { s.Trials[3].Outcome = o } }
	for _, c := range []struct {
		workload, target string
		change           change
		want             target.Status
	}{
		{"burst", "0 kills", ends(trial.Killed), target.Missed},
		{"burst", "0 kills", func(s *trial.Series) { s.Trials = s.Trials[1:] }, target.Unmeasured},
		{"overload", "0 kills", ends(trial.Killed), target.Missed},
		{"overload", "0 kills", set(stage.KilledInProbe, 1), target.Missed},
		{"overload", "0 kills", set(work.Lasted, 119), target.Unmeasured},
		{"overload", "its best", set(work.Best, 102), target.Missed},
		{"overload", "go-rtml", set(work.Served, 89), target.Missed},
		{"overload", "normal again", set(work.Recovery, 2.1), target.Missed},
		{"pointers-85", "not killed", ends(trial.Killed), target.Missed},
		{"pointers-85", "half", set(work.Operations, 49), target.Missed},
		{"backup", "a tenth", set(work.PeakResident, 86), target.Missed},
		{"backup", "throughput", set(work.Throughput, 99), target.Missed},
		{"pool-64", "85 MiB", set(work.PeakResident, 85), target.Missed},
		{"pool-64", "CPU", each(func(t *trial.Trial) { t.CPU++ }), target.Missed},
		{"flags", "a hundredth", set(work.Allocated, 1.1), target.Missed},
		{"flags", "compressed", ends(trial.Failed), target.Missed},
		{"stalled", "a fifth", set(work.Resident, 21), target.Missed},
	} {
		w, err := work.Find(c.workload)
		if err != nil {
			t.Fatal(err)
		}
		all := passing(w)
		c.change(&all[len(all)-1]) // ours come last
		verdicts := All(all)
		if !slices.ContainsFunc(verdicts, func(v target.Verdict) bool { return strings.Contains(v.Target, c.target) && v.Status == c.want }) {
			t.Errorf("%s: %q is not %q in %+v", c.workload, c.target, c.want, verdicts)
		}
	}
}
