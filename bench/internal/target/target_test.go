package target

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/trial"
	"github.com/headroom/headroom/bench/internal/workload"
)

func ExampleJudgeSmallest() {
	sizes := map[peer.Peer]int64{peer.Default: 200, peer.Automemlimit: 120, peer.Headroom: 130}
	for _, v := range JudgeSmallest([]trial.Search{{Workload: "made-up", Smallest: sizes}}) {
		fmt.Printf("%s: %s, %s\n", v.Target, v.Figure, v.Status)
	}
	// Output:
	// container no larger than a peer's: 0.65 of default, met
	// container no larger than a peer's: 1.08 of automemlimit, MISSED
	// aim: container at most 0.70 of the default's: 0.65 of default, met
}

func TestJudge(t *testing.T) {
	type report = meter.Report
	done := func(r report) []trial.Trial { return []trial.Trial{{Outcome: trial.Finished, Report: r}} }
	killed := []trial.Trial{{Outcome: trial.Killed}}
	leaked := func(o trial.Outcome, seconds time.Duration) []trial.Trial {
		return []trial.Trial{{Outcome: o, Lifetime: seconds * time.Second, Report: report{FilledAt: 10 * time.Second}}}
	}
	tenTimes := slices.Repeat(done(report{}), 10)
	usual := done(report{CPU: 100, Peak: 50, Wall: time.Second})

	for _, c := range []struct {
		name         string
		kind         workload.Kind
		ours, theirs []trial.Trial
		want         []Status
	}{
		{"rescued ten times", workload.Rescue, tenTimes, killed, []Status{Met}},
		{"too few runs to tell", workload.Rescue, tenTimes[:9], killed, []Status{Unmeasured}},
		{"one kill", workload.Rescue, slices.Concat(tenTimes, killed), killed, []Status{Missed}},
		{"harmless", workload.Harmless, done(report{CPU: 105, Pressure: meter.High}), usual, []Status{Met, Met}},
		{"critical and dear", workload.Harmless, done(report{CPU: 106, Pressure: meter.Critical}), usual, []Status{Missed, Missed}},
		{"killed where the default is not", workload.Ordinary, killed, usual, []Status{Missed, Missed}},
		{"the default died too", workload.Harmless, killed, killed, []Status{Unmeasured}},
		{"a leak ends", workload.Leak, leaked(trial.Killed, 70), nil, []Status{Met}},
		{"a leak ends late", workload.Leak, leaked(trial.Killed, 71), nil, []Status{Missed}},
		{"a leak hangs", workload.Leak, leaked(trial.TimedOut, 30), nil, []Status{Missed}},
		{"cheap but large", workload.Busy, done(report{CPU: 65, Peak: 257}), usual, []Status{Met, Met, Missed, Met}},
		{"small but dear", workload.Busy, done(report{CPU: 66, Peak: 256}), usual, []Status{Met, Missed, Met, Met}},
		{"given back", workload.Quiet, done(report{UseWhenIdle: 50}), usual, []Status{Met}},
		{"kept", workload.Quiet, done(report{UseWhenIdle: 51}), usual, []Status{Missed}},
		{"chased", workload.Unenforced, done(report{CPU: 151}), usual, []Status{Missed}},
		{"no default to compare", workload.Unenforced, usual, nil, []Status{Unmeasured}},
		{"idle", workload.Idle, usual, usual, []Status{Met, Met, Met}},
		{"restless", workload.Idle, done(report{CPU: 2e6, Wall: 1e9, IdleAllocations: 1, Startup: 2e6}), usual, []Status{Missed, Missed, Missed}},
	} {
		verdicts := Judge([]trial.Series{
			{Workload: c.name, Kind: c.kind, Peer: peer.Default, Limit: 512, Scale: 1, Trials: c.theirs},
			{Workload: c.name, Kind: c.kind, Peer: peer.Headroom, Limit: 512, Scale: 1, Trials: c.ours},
		})
		if !slices.EqualFunc(verdicts, c.want, func(v Verdict, s Status) bool { return v.Status == s }) {
			t.Errorf("%s: got %+v, want %v", c.name, verdicts, c.want)
		}
	}
}
