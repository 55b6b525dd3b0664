package main

import (
	"testing"
)

func TestSmallestOfSkipsLuckAndKills(t *testing.T) {
	run := func(limit int64, gogc string, seconds float64, outcome string) tuneRun {
		return tuneRun{Phase: "list", LimitBytes: &limit, Env: map[string]string{"GOGC": gogc}, Seconds: seconds, Outcome: outcome}
	}
	sweep := document{MaxSlowdown: 0.1, Runs: []tuneRun{
		{Phase: "baseline", Seconds: 1, Outcome: "ok"},
		run(100, "100", 1, "ok"), run(90, "100", 1.05, "ok"), run(80, "100", 1.2, "ok"),
		run(70, "100", 1.09, "ok"),
	}}
	if got := smallestOf(sweep); got != 90 {
		t.Errorf("with a lucky 70: got %d, want 90", got)
	}
	sweep.Runs = append(sweep.Runs, run(90, "400", 1, "ok"), run(80, "400", 1, "ok"),
		run(70, "400", 1, "ok"), run(70, "400", 0.2, "killed"))
	if got := smallestOf(sweep); got != 80 {
		t.Errorf("with a second GOGC that is killed at 70: got %d, want 80", got)
	}
}
