package main

import (
	"io"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/testenv"
)

func TestWrongCalls(t *testing.T) {
	for _, call := range []string{"-only nothing", "-scale 0", "-runs 0", "extra"} {
		if _, err := parseFlags(strings.Fields(call), io.Discard); err == nil {
			t.Errorf("%q was accepted", call)
		}
	}
}

func TestAFailedRunMeetsNoTarget(t *testing.T) {
	var s series
	s.add(readOutcome(testenv.Result{ExitCode: 137, OOMKilled: true}), 1)
	if s.survived() || s.rss.atMost(maxRSS) || !strings.HasPrefix(s.String(), "1 kills in 1") {
		t.Errorf("a kill reads as %v", s)
	}
	if got := (sample{4, 1, 10, 2}).String(); got != "3 (1 to 10)" {
		t.Errorf("sample = %s", got)
	}
}

// Together the files are twice the size of the container.
func TestRealServerInASmallContainer(t *testing.T) {
	testenv.NeedDocker(t)
	programs, err := buildPrograms()
	if err != nil {
		t.Fatal(err)
	}
	plan := planFor(ours, 3, 64*mib)
	plan.Ranges, plan.Purge = 1, true
	o, err := programs.inContainer(t.Context(), plan, smallLimit)
	if err != nil || o.killed || o.fault != nil || o.PeakRSS > maxRSS*mib {
		t.Errorf("outcome = %+v, %v", o, err)
	}
}
