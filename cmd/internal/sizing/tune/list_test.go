package tune_test

import (
	"slices"
	"testing"

	"github.com/headroom/headroom/cmd/internal/sizing/tune"
)

func TestAListTakesTurnsAndDropsWhatFailed(t *testing.T) {
	opts := tune.DefaultOptions()
	opts.Limits, opts.GOGC, opts.Confirm = []int64{300 * mib, 100 * mib, 500 * mib, 420 * mib}, []int{100}, tune.NoConfirmation
	report, rec := mustRecommend(t, newMachine(programs["many pointers"], 0.005, 1), opts)
	var order []int64
	for _, r := range report.Runs {
		order = append(order, r.Limit/mib)
	}
	if want := []int64{0, 500, 420, 300, 100, 0, 300, 420, 500, 0, 500, 420, 300}; !slices.Equal(order, want) {
		t.Errorf("ran %v, want %v", order, want)
	}
	if rec.Limit != 420*mib || rec.Soft != 378*mib || report.Floor != 300*mib || report.Rows[3].Speed != tune.Slow {
		t.Errorf("recommended %v with a floor of %d", rec.Setting, report.Floor)
	}
}

func TestAGovernorIsToldTheVerySizeOfAList(t *testing.T) {
	for limit, want := range map[int64]string{611 * mib: "611MiB", 600_000_000: "600000000"} {
		for _, soft := range []bool{false, true} {
			opts := tune.DefaultOptions()
			opts.Limits, opts.SoftLimits, opts.Confirm = []int64{limit}, soft, tune.NoConfirmation
			_, rec := mustRecommend(t, newMachine(programs["governed"], 0.005, 1), opts)
			if rec.Env()["HEADROOM_LIMIT"] != want || rec.Limit < limit {
				t.Errorf("for %d: recommended %v", limit, rec.Setting)
			}
		}
	}
}

func TestThrashingIsStopped(t *testing.T) {
	opts := tune.DefaultOptions()
	opts.Limits, opts.GOGC, opts.StopAfter = []int64{240 * mib, 500 * mib}, []int{100}, 1.7
	p := programs["many pointers"]
	p.markCost /= 2
	report, _ := mustRecommend(t, newMachine(p, 0.01, 1), opts)
	if r := report.Runs[2]; r.Outcome != tune.Thrashed || r.Elapsed > 2*report.Runs[0].Elapsed {
		t.Errorf("%s after %v", r.Outcome, r.Elapsed)
	}
}

func TestOneSlowRunDoesNotRuleOutALimitThatNeverBinds(t *testing.T) {
	opts := tune.DefaultOptions()
	opts.Limits, opts.GOGC, opts.Repeats = []int64{1000 * mib}, []int{100}, 1
	m := newMachine(programs["many pointers"], 0.005, 1)
	m.alter = func(_ int, r *tune.Run) {
		if m.trial.Phase == tune.Listed {
			r.Elapsed = r.Elapsed * 3 / 2
		}
	}
	if _, rec := mustRecommend(t, m, opts); rec.Limit != 1000*mib || rec.Confirmations < 5 {
		t.Errorf("%+v", rec)
	}
}

func TestAnEarlyKillDoesNotHideThatSettingsAreIgnored(t *testing.T) {
	opts := tune.DefaultOptions()
	opts.Limits, opts.GOGC = []int64{300 * mib, 1000 * mib}, []int{100}
	p := programs["many pointers"]
	p.ignoresLimit = true
	m := newMachine(p, 0.01, 1)
	m.alter = func(_ int, r *tune.Run) {
		if r.Outcome == tune.Killed {
			r.GC.MaxFreeGoal = 0
		}
	}
	if report := tune.Search(t.Context(), m, opts); report.Problem == nil || report.Problem.Kind != tune.IgnoresSettings {
		t.Errorf("%+v, %v", report.Recommendation, report.Problem)
	}
}
