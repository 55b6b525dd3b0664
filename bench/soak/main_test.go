package main

import (
	"errors"
	"io"
	"reflect"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
)

func TestRealShortSoak(t *testing.T) {
	testenv.NeedDocker(t)
	if err := harness.Run(t.Context(), benchmark, []string{"-duration", shortest.String()}, t.Output(), t.Output()); err != nil {
		t.Fatal(err)
	}
}

func TestEveryPlanHasEveryEventAndALongLife(t *testing.T) {
	for _, total := range []time.Duration{shortest, 10 * time.Minute, time.Hour, 24 * time.Hour} {
		var at, lastKill time.Duration
		seen := map[event]int{}
		for _, round := range newPlan(total, 7) {
			for _, st := range round {
				seen[st.event]++
				if at += st.length; st.event == kill {
					lastKill = at
				}
			}
		}
		if (total-at).Abs() > time.Second || lastKill > total/4 || seen[probe] < fewestReadings {
			t.Errorf("%v: it takes %v, the last kill is at %v, and it has %d probes", total, at, lastKill, seen[probe])
		}
		for _, e := range []event{shrink, grow, crowd, fill, free, kill, audit, warmUp} {
			if seen[e] == 0 {
				t.Errorf("%v: no %s", total, e)
			}
		}
	}
}

func TestThePlanFollowsFromTheSeed(t *testing.T) {
	if one := newPlan(time.Hour, 1); !reflect.DeepEqual(one, newPlan(time.Hour, 1)) || reflect.DeepEqual(one, newPlan(time.Hour, 2)) {
		t.Error("one seed must give one plan, and another a different one")
	}
}

func TestFlags(t *testing.T) {
	for _, args := range [][]string{{"-duration", "10s"}, {"-duration", "60"}, {"-seed", "-1"}, {"1h"}} {
		if err := harness.Run(t.Context(), benchmark, args, io.Discard, io.Discard); !errors.Is(err, harness.ErrUsage) {
			t.Errorf("%q was accepted", args)
		}
	}
}
