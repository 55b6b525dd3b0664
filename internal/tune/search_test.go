package tune_test

import (
	"testing"

	"github.com/headroom/headroom/internal/tune"
)

func TestSearchFindsWhatASweepDoes(t *testing.T) {
	const seeds = 100
	for _, machine := range []struct {
		name            string
		noise           float64
		mostRuns        float64 // on average
		offSize, broken int     // of the seeds, at most
	}{
		{"quiet", 0.01, 24, 0, 0},
		{"ordinary", 0.05, 27, 3, 3},
		{"noisy", 0.15, 28, 12, 10},
	} {
		for name, p := range programs {
			t.Run(machine.name+"/"+name, func(t *testing.T) {
				want, runs, offSize, broken := p.smallest(0.10), 0, 0, 0
				sum := 0.0
				for seed := range uint64(seeds) {
					report := tune.Search(t.Context(), newMachine(p, machine.noise, seed), tune.DefaultOptions())
					rec := report.Recommendation
					if rec == nil {
						t.Fatalf("seed %d: %v", seed, report.Problem)
					}
					if peak := p.under(rec.Setting).peak * mib; peak*1.04 > float64(rec.Limit) {
						t.Errorf("seed %d: %v leaves no margin over a peak of %.0f MiB", seed, rec.Setting, peak/mib)
					}
					if ratio := float64(rec.Limit) / mib / want; ratio > 1.1 || ratio < 0.9 {
						offSize++
					}
					sum += float64(rec.Limit) / mib / want
					if p.slowdown(rec.Setting) > 0.12 {
						broken++
					}
					runs += len(report.Runs)
				}
				t.Logf("ratio %.2f off %d broken %d runs %.1f", sum/seeds, offSize, broken, float64(runs)/seeds)
			})
		}
	}
}
