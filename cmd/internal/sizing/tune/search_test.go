package tune_test

import (
	"flag"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headroom/headroom/cmd/internal/sizing/tune"
)

func mustRecommend(t *testing.T, m *machine, opts tune.Options) (*tune.Report, *tune.Recommendation) {
	t.Helper()
	report := tune.Search(t.Context(), m, opts)
	if report.Recommendation == nil || report.Problem != nil {
		t.Fatalf("no recommendation: %v", report.Problem)
	}
	return report, report.Recommendation
}

func TestSearchFindsWhatASweepDoes(t *testing.T) {
	const seeds = 10
	for _, want := range []struct {
		noise            float64
		offSize, tooSlow float64 // the most, as shares of the searches
	}{
		{0.01, 0.04, 0.02},
		{0.05, 0.2, 0.07},
		// Where the clock says little, it errs towards the larger container.
		{0.15, 0.4, 0.12},
	} {
		var searches, runs, offSize, tooSlow float64
		for name, p := range programs {
			smallest := p.smallest(0.10)
			for seed := range uint64(seeds) {
				report, rec := mustRecommend(t, newMachine(p, want.noise, seed), tune.DefaultOptions())
				if peak := p.under(rec.Setting).peak; peak*1.04*mib > float64(rec.Limit) {
					t.Errorf("%s, seed %d: %v leaves no margin over a peak of %.0f MiB", name, seed, rec.Setting, peak)
				}
				if math.Abs(float64(rec.Limit)/mib/smallest-1) > 0.1 {
					offSize++
				}
				if p.slowdown(rec.Setting) > 0.12 {
					tooSlow++
				}
				searches, runs = searches+1, runs+float64(len(report.Runs))
			}
		}
		t.Logf("noise %v: %.1f runs a search; of %v, %v over 10%% off the size and %v too slow", want.noise, runs/searches, searches, offSize, tooSlow)
		if offSize > want.offSize*searches || tooSlow > want.tooSlow*searches || runs > 27*searches {
			t.Errorf("want at most %+v, in 27 runs", want)
		}
	}
}

func TestAnyProgramGetsASafeRecommendation(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(rt *rapid.T) {
		p := program{
			live:      rapid.Float64Range(1, 5000).Draw(rt, "live"),
			outside:   rapid.Float64Range(0, 1000).Draw(rt, "outside"),
			markCost:  rapid.Float64Range(1e-6, 1e-3).Draw(rt, "markCost"),
			processes: float64(rapid.IntRange(1, 4).Draw(rt, "processes")),
			allocated: 5000, work: 5,
		}
		opts := tune.DefaultOptions()
		opts.MaxSlowdown = rapid.Float64Range(0, 2).Draw(rt, "slowdown")
		report := tune.Search(t.Context(), newMachine(p, rapid.Float64Range(0, 0.2).Draw(rt, "noise"), rapid.Uint64().Draw(rt, "seed")), opts)
		rec := report.Recommendation
		if (rec == nil) == (report.Problem == nil) || len(report.Runs) > 130 {
			rt.Fatalf("%+v and %v after %d runs", rec, report.Problem, len(report.Runs))
		}
		if rec != nil && (p.under(rec.Setting).peak*mib > float64(rec.Limit) || rec.Soft >= rec.Limit || rec.Confirmations < 5) {
			rt.Fatalf("%+v is not safe", rec)
		}
	})
}

func TestASlowdownThatTheCollectorDoesNotExplainCounts(t *testing.T) {
	p := programs["few pointers"]
	p.hotFiles = 60
	if _, rec := mustRecommend(t, newMachine(p, 0.01, 1), tune.DefaultOptions()); p.slowdown(rec.Setting) > 0.10 {
		t.Errorf("%v is %.0f%% slower", rec.Setting, 100*p.slowdown(rec.Setting))
	}
}

func TestPeaksThatVaryGetAWiderMargin(t *testing.T) {
	p, kills := programs["some cgo"], 0
	for seed := range uint64(10) {
		m := newMachine(p, 0.01, seed)
		m.peakNoise = 0.04
		_, rec := mustRecommend(t, m, tune.DefaultOptions())
		for range 20 {
			if r, _ := m.Run(t.Context(), tune.Trial{Setting: rec.Setting}); r.Outcome == tune.Killed {
				kills++
			}
		}
	}
	if kills > 0 {
		t.Errorf("%d kills in 200", kills)
	}
}

func TestAKillInConfirmationRaisesTheContainer(t *testing.T) {
	m, killedAt := newMachine(programs["many pointers"], 0.01, 1), int64(0)
	m.alter = func(_ int, r *tune.Run) {
		if m.trial.Phase == tune.Confirming && killedAt == 0 {
			r.Outcome, killedAt = tune.Killed, m.trial.Limit
		}
	}
	if _, rec := mustRecommend(t, m, tune.DefaultOptions()); rec.Limit < killedAt*11/10 || rec.Confirmations < 5 {
		t.Errorf("after a kill in %d bytes: %+v", killedAt, rec)
	}
}

func TestAHigherGOGCWinsOnlyWhereItHelps(t *testing.T) {
	if _, rec := mustRecommend(t, newMachine(programs["many pointers"], 0.01, 1), tune.DefaultOptions()); rec.GOGC != 100 {
		t.Errorf("for a steady heap: %v", rec.Setting)
	}
	m := newMachine(programs["many pointers"], 0.01, 1)
	m.alter = func(_ int, r *tune.Run) {
		if m.trial.GOGC == 400 { // It skips the collections of a heap that is still small.
			r.Elapsed, r.CPU, r.GC.Marked = r.Elapsed*8/10, r.CPU*8/10, r.GC.Marked/2
		}
	}
	if _, rec := mustRecommend(t, m, tune.DefaultOptions()); rec.GOGC != 400 {
		t.Errorf("for a growing heap: %v", rec.Setting)
	}
}

func TestAGovernorIsToldOnlyTheContainer(t *testing.T) {
	_, rec := mustRecommend(t, newMachine(programs["governed"], 0.01, 1), tune.DefaultOptions())
	if names := slices.Collect(maps.Keys(rec.Env())); !slices.Equal(names, []string{"HEADROOM_LIMIT"}) {
		t.Errorf("got %v", rec.Env())
	}
}

func TestNoiseIsOwnedUpTo(t *testing.T) {
	opts := tune.DefaultOptions()
	opts.Limits = []int64{500 * mib}
	for noise, want := range map[float64]bool{0.002: false, 0.2: true} {
		if report, rec := mustRecommend(t, newMachine(programs["few pointers"], noise, 1), opts); rec.WithinNoise != want || len(report.Notes) > 0 != want {
			t.Errorf("noise %v: %+v, %q", noise, rec, report.Notes)
		}
	}
}

func TestAColdFirstRunIsNotTheBaseline(t *testing.T) {
	p := programs["many pointers"]
	m := newMachine(p, 0.01, 1)
	m.alter = func(number int, r *tune.Run) {
		if number == 1 {
			r.Elapsed *= 3
		}
	}
	if report, rec := mustRecommend(t, m, tune.DefaultOptions()); report.Runs[0].Phase != tune.WarmUp || p.slowdown(rec.Setting) > 0.11 {
		t.Errorf("the first run is %s, and %v is %.0f%% slower", report.Runs[0].Phase, rec.Setting, 100*p.slowdown(rec.Setting))
	}
}

func TestABudgetIsKeptAndStillConfirms(t *testing.T) {
	p := programs["few pointers"]
	for _, runs := range []int{8, 14, 22} {
		opts := tune.DefaultOptions()
		opts.Budget = time.Duration(runs) * seconds(p.work)
		report, rec := mustRecommend(t, newMachine(p, 0.01, 1), opts)
		var spent time.Duration
		for _, r := range report.Runs {
			spent += r.Spent
		}
		if spent > opts.Budget || rec.Confirmations < 2 || rec.Limit > rec.DefaultPeak {
			t.Errorf("in the time of %d runs: spent %v on %+v", runs, spent, rec)
		}
	}
}

func TestARowAgreesWithItsOwnFigures(t *testing.T) {
	speeds := map[tune.Speed]int{}
	for seed := range uint64(60) {
		report := tune.Search(t.Context(), newMachine(programs["many pointers"], 0.01*float64(seed), seed), tune.DefaultOptions())
		baseline := report.Rows[slices.IndexFunc(report.Rows, func(row tune.Row) bool { return row.Baseline })]
		for _, row := range report.Rows {
			speeds[row.Speed]++
			slower := row.Cost.Median/baseline.Cost.Median - 1
			if row.Speed != "" && math.Abs(row.Slower-slower) > 1e-9 ||
				row.Speed == tune.Fast && slower > report.Allowed || row.Speed == tune.Slow && slower <= report.Allowed {
				t.Errorf("seed %d: %s, %+.2f for %.2f s against %.2f s", seed, row.Speed, row.Slower, row.Cost.Median, baseline.Cost.Median)
			}
		}
	}
	if len(speeds) != 4 {
		t.Errorf("not every kind of row was met: %v", speeds)
	}
}
