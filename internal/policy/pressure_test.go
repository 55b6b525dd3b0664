package policy

import (
	"testing"
	"time"
)

func TestWhatRaisesPressure(t *testing.T) {
	squeezed := func(limit int64, percent int) func(*script) func() {
		return func(g *script) func() {
			g.UsersMemoryLimit, g.UsersGCPercent, g.Go.Settings = true, true, Settings{limit * mib, percent}
			return g.working(500, 50*time.Millisecond, 50*time.Millisecond)
		}
	}
	for name, c := range map[string]struct {
		live  int64
		setUp func(*script) (each func())
		want  Pressure
	}{
		"garbage":                       {300, func(g *script) func() { g.with(&g.Go.Objects, 650); return nil }, Normal},
		"garbage right up to the limit": {300, func(g *script) func() { g.with(&g.Go.Objects, 695); return nil }, Critical},
		"work that asks for too much":   {300, func(g *script) func() { g.Demand.Wanted = 700 * mib; return nil }, High},
		"a live heap that is untouched": {1500, func(g *script) func() {
			g.Use, g.Own, g.GoResident, g.Go.Mapped, g.Go.Objects = 950*mib, 950*mib, 950*mib, 2300*mib, 2300*mib
			return nil
		}, Normal},
		"costly GC with a short runway":  {400, squeezed(480, 100), High},
		"costly GC with next to none":    {400, squeezed(420, 100), Critical},
		"costly GC by the user's choice": {400, squeezed(480, 10), Normal},
	} {
		g := newScript(c.live)
		if g.run(2*time.Second, c.setUp(g)); g.Decision.Pressure != c.want {
			t.Errorf("%s: %+v", name, g.Decision)
		}
	}
}

func TestPressureFallsOnlyWellUnderItsThresholdAndAfterAWhile(t *testing.T) {
	g := newScript(0)
	g.with(&g.Go.Objects, 10)
	for _, c := range []struct {
		use    int64
		length time.Duration
		want   Pressure
	}{{830, time.Second, High}, {795, time.Second, High}, {700, 100 * time.Millisecond, High}, {700, 200 * time.Millisecond, Normal}} {
		g.Use = c.use * mib
		if g.run(c.length, nil); g.Decision.Pressure != c.want {
			t.Errorf("after %v at %d MiB: %+v", c.length, c.use, g.Decision)
		}
	}
}

func TestStuckCountsTheTimeSpentTrying(t *testing.T) {
	var state pressureState
	state.level = Critical
	if state.count(true, time.Hour); state.stuck {
		t.Error("a process that was stopped for an hour is stuck at once")
	}
	for second := range 40 {
		state.count(second%10 != 0, time.Second)
	}
	if !state.stuck {
		t.Error("a second of relief starts the count again")
	}
}
