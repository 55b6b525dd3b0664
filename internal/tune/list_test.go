package tune_test

import (
	"slices"
	"testing"

	"github.com/headroom/headroom/internal/tune"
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
	if rec.Limit != 420*mib || rec.Soft != 378*mib || report.Floor != 300*mib || !report.Rows[3].Slow {
		t.Errorf("recommended %v with a floor of %d", rec.Setting, report.Floor)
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
