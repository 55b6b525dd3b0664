package main

import (
	"testing"

	"github.com/headroom/headroom/cmd/internal/sizing/tune"
	"github.com/headroom/headroom/cmd/internal/sizing/tune/render"
)

func TestSmallestOfSkipsLuckAndKills(t *testing.T) {
	run := func(limit int64, gogc string, seconds float64, outcome tune.Outcome) render.Run {
		return render.Run{Phase: tune.Listed, LimitBytes: &limit, Env: map[string]string{"GOGC": gogc}, Seconds: seconds, Outcome: outcome}
	}
	sweep := render.Document{MaxSlowdown: 0.1, Runs: []render.Run{
		{Phase: tune.Baseline, Seconds: 1, Outcome: tune.Finished},
		run(100, "100", 1, tune.Finished), run(90, "100", 1.05, tune.Finished), run(80, "100", 1.2, tune.Finished),
		run(70, "100", 1.09, tune.Finished),
	}}
	if got := smallestOf(sweep); got != 90 {
		t.Errorf("with a lucky 70: got %d, want 90", got)
	}
	sweep.Runs = append(sweep.Runs, run(90, "400", 1, tune.Finished), run(80, "400", 1, tune.Finished),
		run(70, "400", 1, tune.Finished), run(70, "400", 0.2, tune.Killed))
	if got := smallestOf(sweep); got != 80 {
		t.Errorf("with a second GOGC that is killed at 70: got %d, want 80", got)
	}
}
