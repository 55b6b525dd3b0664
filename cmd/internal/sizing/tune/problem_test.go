package tune_test

import (
	"context"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/sizing/tune"
)

func TestProblemsRecommendNothing(t *testing.T) {
	ordinary := programs["many pointers"]
	ignoring := ordinary
	ignoring.ignoresLimit = true
	untraced := func(isGo bool) func(int, *tune.Run) {
		return func(_ int, r *tune.Run) { r.GC, r.IsGo = tune.Collector{}, isGo }
	}
	for name, test := range map[string]struct {
		program  program
		alter    func(int, *tune.Run)
		adjust   func(*tune.Options)
		kind     tune.ProblemKind
		text     string
		mostRuns int
	}{
		"fails": {ordinary, func(_ int, r *tune.Run) { r.Outcome, r.Detail = tune.Failed, "exit status 3" }, nil,
			tune.BaselineFailed, "exit status 3", 1},
		"too large":                 {ordinary, nil, func(o *tune.Options) { o.Ceiling = 300 * mib }, tune.BaselineFailed, "killed for lack of memory", 1},
		"ignores":                   {ignoring, nil, nil, tune.IgnoresSettings, "still aimed for 400 MiB", 6},
		"ignores, untraced":         {ignoring, untraced(true), nil, tune.IgnoresSettings, "still reached", 6},
		"not Go, in a short budget": {ignoring, untraced(false), func(o *tune.Options) { o.Budget = seconds(80) }, tune.NotGo, "not a Go program", 2},
		"not Go, in a list":         {ignoring, untraced(false), func(o *tune.Options) { o.Limits = []int64{600 * mib} }, tune.NotGo, "not a Go program", 2},
		"large, but not Go":         {ignoring, untraced(false), nil, tune.NotGo, "not a Go program", 6},
		"ignores, in a list":        {ignoring, nil, func(o *tune.Options) { o.Limits = []int64{250 * mib, 600 * mib} }, tune.IgnoresSettings, "still aimed", 5},
		"no limit fits":             {ordinary, nil, func(o *tune.Options) { o.Limits = []int64{100 * mib} }, tune.NothingFits, "add larger", 5},
		"no time":                   {ordinary, nil, func(o *tune.Options) { o.Budget = seconds(15) }, tune.OutOfBudget, "--budget", 2},
	} {
		t.Run(name, func(t *testing.T) {
			m, opts := newMachine(test.program, 0.01, 1), tune.DefaultOptions()
			if m.alter = test.alter; test.adjust != nil {
				test.adjust(&opts)
			}
			report := tune.Search(t.Context(), m, opts)
			if p := report.Problem; report.Recommendation != nil || p.Kind != test.kind || !strings.Contains(p.Text, test.text) || len(report.Runs) > test.mostRuns {
				t.Errorf("%+v, %+v, after %d runs", p, report.Recommendation, len(report.Runs))
			}
		})
	}
}

func TestAScriptThatHidesTheTraceIsStillTuned(t *testing.T) {
	p := programs["many pointers"]
	m := newMachine(p, 0.01, 1)
	m.alter = func(_ int, r *tune.Run) { r.GC, r.IsGo = tune.Collector{}, false }
	if _, rec := mustRecommend(t, m, tune.DefaultOptions()); float64(rec.Limit) > 1.1*p.smallest(0.1)*mib || p.slowdown(rec.Setting) > 0.11 {
		t.Errorf("%v, where %.0f MiB would do", rec.Setting, p.smallest(0.1))
	}
}

func TestAnInterruptionKeepsTheRuns(t *testing.T) {
	for after := 1; after <= 12; after++ {
		ctx, cancel := context.WithCancel(t.Context())
		m := newMachine(programs["many pointers"], 0.01, 1)
		m.alter = func(number int, _ *tune.Run) {
			if number == after {
				cancel()
			}
		}
		report := tune.Search(ctx, m, tune.DefaultOptions())
		cancel()
		if len(report.Runs) != after || len(report.Rows) == 0 || report.Recommendation != nil || report.Problem.Kind != tune.Interrupted {
			t.Errorf("after %d: %d runs, %v", after, len(report.Runs), report.Problem)
		}
	}
}

func TestABudgetThatEndsInConfirmationFallsBackToTheDefaults(t *testing.T) {
	p, opts := programs["many pointers"], tune.DefaultOptions()
	opts.Budget = seconds(50 * p.work)
	m := newMachine(p, 0.01, 1)
	m.alter = func(_ int, r *tune.Run) {
		if m.trial.Phase == tune.Confirming {
			r.Outcome, r.Spent = tune.Killed, opts.Budget
		}
	}
	report, rec := mustRecommend(t, m, opts)
	if len(rec.Env()) > 0 || rec.Limit <= rec.DefaultPeak || rec.Confirmations != 0 || !strings.Contains(strings.Join(report.Notes, ""), "budget ran out") {
		t.Errorf("%+v, %q", rec, report.Notes)
	}
}

func TestNoiseDoesNotMoveAProgramThatNeverCollects(t *testing.T) {
	moved := 0
	for seed := range uint64(20) {
		m := newMachine(program{live: 2, allocated: 1, work: 0.02}, 0.2, seed)
		m.alter = func(_ int, r *tune.Run) { r.GC = tune.Collector{Traced: true} }
		if _, rec := mustRecommend(t, m, tune.DefaultOptions()); rec.Limit != 16*mib || rec.Slowdown.High > 0.1 {
			moved++
		}
	}
	if moved > 3 {
		t.Errorf("%d of 20 were moved or left in doubt", moved)
	}
}
