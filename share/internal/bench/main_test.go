package main

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
)

func TestWrongCalls(t *testing.T) {
	for _, call := range []string{"-only nothing", "-scale 0", "-runs 0", "extra"} {
		if err := harness.Run(t.Context(), benchmark, strings.Fields(call), io.Discard, io.Discard); !errors.Is(err, harness.ErrUsage) {
			t.Errorf("%q was accepted", call)
		}
	}
}

func TestAFailedRunMeetsNoTarget(t *testing.T) {
	for _, res := range []testenv.Result{{ExitCode: 137, OOMKilled: true}, {Stdout: "half"}} {
		if v := staysSmall("", harness.Series{Trials: []harness.Trial{read(planFor(ours, 1, 1), res)}}); v.Status != harness.Missed {
			t.Errorf("%v reads as %v", res, v)
		}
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
	if err != nil || o.Outcome != harness.Finished || o.Figures[rss] > maxRSS {
		t.Errorf("outcome = %+v, %v", o, err)
	}
}
