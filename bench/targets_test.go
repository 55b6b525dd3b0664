package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workload"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

func TestJudge(t *testing.T) {
	type report = meter.Report
	done := func(r report) []harness.Trial {
		r.Done, r.Peak = true, r.Peak<<20
		return []harness.Trial{{Outcome: harness.Finished, Report: r}}
	}
	killed := []harness.Trial{{Outcome: harness.Killed}}
	leaked := func(o harness.Outcome, seconds float64) []harness.Trial {
		return []harness.Trial{{Outcome: o, Report: report{Figures: meter.Figures{afterFilling: seconds - 10}}}}
	}
	tenTimes := slices.Repeat(done(report{}), 10)
	usual := done(report{CPU: 100, Peak: 50, Wall: time.Second, Figures: meter.Figures{workload.IdleAllocations: 0}})

	for _, c := range []struct {
		name         string
		kind         workload.Kind
		ours, theirs []harness.Trial
		want         []harness.Status
	}{
		{"rescued ten times", workload.Rescue, tenTimes, killed, []harness.Status{harness.Met}},
		{"too few runs to tell", workload.Rescue, tenTimes[:9], killed, []harness.Status{harness.Unmeasured}},
		{"one kill", workload.Rescue, slices.Concat(tenTimes, killed), killed, []harness.Status{harness.Missed}},
		{"harmless", workload.Harmless, done(report{CPU: 104, Pressure: meter.High}), usual, []harness.Status{harness.Met, harness.Met}},
		{"critical and dear", workload.Harmless, done(report{CPU: 106, Pressure: meter.Critical}), usual, []harness.Status{harness.Missed, harness.Missed}},
		{"killed where the default is not", workload.Ordinary, killed, usual, []harness.Status{harness.Missed, harness.Missed}},
		{"the default died too", workload.Harmless, killed, killed, []harness.Status{harness.Unmeasured}},
		{"a leak ends", workload.Leak, leaked(harness.Killed, 70), nil, []harness.Status{harness.Met}},
		{"a leak ends late", workload.Leak, leaked(harness.Killed, 71), nil, []harness.Status{harness.Missed}},
		{"a leak hangs", workload.Leak, leaked(harness.TimedOut, 30), nil, []harness.Status{harness.Missed}},
		{"cheap but large, with a target", workload.Busy, done(report{CPU: 64, Peak: 256}), usual, []harness.Status{harness.Met, harness.Missed, harness.Met, harness.Met}},
		{"small but dear, with a target", workload.Busy, done(report{CPU: 66, Peak: 255}), usual, []harness.Status{harness.Missed, harness.Met, harness.Met, harness.Met}},
		{"within the reserve", workload.Busy, done(report{CPU: 100, Peak: 75}), usual, []harness.Status{harness.Met, harness.Met, harness.Met}},
		{"past the reserve", workload.Busy, done(report{CPU: 100, Peak: 76}), usual, []harness.Status{harness.Missed, harness.Met, harness.Met}},
		{"given back", workload.Quiet, done(report{Figures: meter.Figures{workload.WhenIdle: 50}}), usual, []harness.Status{harness.Met}},
		{"kept", workload.Quiet, done(report{Figures: meter.Figures{workload.WhenIdle: 51}}), usual, []harness.Status{harness.Missed}},
		{"chased", workload.Unenforced, done(report{CPU: 151}), usual, []harness.Status{harness.Missed}},
		{"no default to compare", workload.Unenforced, usual, nil, []harness.Status{harness.Unmeasured}},
		{"idle", workload.Idle, usual, usual, []harness.Status{harness.Met, harness.Met, harness.Met}},
		{"restless", workload.Idle, done(report{CPU: 2e6, Wall: 1e9, Figures: meter.Figures{workload.IdleAllocations: 1}, Startup: 2e6}), usual, []harness.Status{harness.Missed, harness.Missed, harness.Missed}},
	} {
		s := setup{workload.Workload{Kind: c.kind, Limit: 512 << 20}, peer.Headroom, 1}
		if strings.HasSuffix(c.name, "with a target") {
			s.peer = peer.Headroom50
		}
		ours := harness.Series{Peer: s.peer, Ours: true, Trials: c.ours}
		verdicts := contest{s, ours, harness.Peers{{Peer: peer.Default, Trials: c.theirs}, ours}}.judge()
		if !slices.EqualFunc(verdicts, c.want, func(v harness.Verdict, s harness.Status) bool { return v.Status == s }) {
			t.Errorf("%s: got %+v, want %v", c.name, verdicts, c.want)
		}
	}
}
