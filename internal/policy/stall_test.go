package policy

import (
	"testing"
	"time"
)

func TestAStallEndsOnlyAProgramThatTheDefaultWouldHaveLost(t *testing.T) {
	for name, c := range map[string]struct {
		live, rate     int64         // in MiB, and MiB a second before the stall
		stalledTicks   time.Duration // of each 10
		users          bool
		stuck, overdue bool
	}{
		"held back":                {live: 800, rate: 100, stalledTicks: 10, stuck: true, overdue: true},
		"stalled most of the time": {live: 800, rate: 100, stalledTicks: 9, stuck: true, overdue: true},
		"it gets on":               {live: 800, rate: 100, stalledTicks: 5},
		"it fits by default":       {live: 550, rate: 100, stalledTicks: 10, stuck: true},
		"it allocates little":      {live: 800, rate: 30, stalledTicks: 10, stuck: true},
		"under the user's limit":   {live: 800, rate: 100, stalledTicks: 10, users: true, stuck: true},
	} {
		g := newScript(c.live)
		g.UsersMemoryLimit = c.users
		g.run(10*time.Second, g.working(c.rate, time.Second, time.Millisecond))
		g.Cache = g.Limit - g.Use
		var overdue int64
		stall := func() {
			g.Stalled, g.Refaulted, overdue = g.Now/scriptTick%10 < c.stalledTicks, g.Refaulted+mib, max(overdue, g.Decision.Overdue)
		}
		if g.run(StuckAfter-time.Second, stall); g.Decision.Stuck || overdue > 0 {
			t.Errorf("%s: it gave up early", name)
		}
		g.run(15*time.Second, stall)
		if g.Decision.Stuck != c.stuck || overdue > g.Limit-g.Use != c.overdue {
			t.Errorf("%s: stuck is %v, and %d MiB are overdue", name, g.Decision.Stuck, overdue/mib)
		}
		g.Stalled = false
		if g.run(time.Minute, nil); g.Decision.Stuck && c.live < 800 {
			t.Errorf("%s: it stays stuck", name)
		}
	}
}

func TestOnlyGarbageThatTheDefaultWouldHaveKeptCountsAgainstIt(t *testing.T) {
	// churn makes so many MiB of garbage in 10 s.
	churn := func(g *script, mebibytes int64) {
		g.run(10*time.Second, g.working(mebibytes/10, time.Second, time.Millisecond))
	}
	// load adds so many MiB to the live heap.
	load := func(g *script, mebibytes int64) {
		for range mebibytes {
			g.with(&g.Go.Objects, 1)
			g.Go.Allocated, g.Go.Live = g.Go.Allocated+mib, g.Go.Live+mib
			g.collect()
			g.tick()
		}
	}
	for name, c := range map[string]struct {
		life   func(*script)
		killed bool
	}{
		"twice the room":            {func(g *script) { load(g, 300); churn(g, 220) }, true},
		"all of it lives":           {func(g *script) { load(g, 380) }, false},
		"garbage while it had room": {func(g *script) { churn(g, 300); load(g, 300) }, false},
		"it collects by itself": {func(g *script) {
			load(g, 300)
			for range 5 {
				churn(g, 80)
				g.Go.ForcedCycles++
			}
		}, false},
		"the supervisor takes the room": {func(g *script) { load(g, 300); g.Use, g.Supervisor = 990*mib, 90*mib; churn(g, 150) }, false},
		"gaps take the room":            {func(g *script) { load(g, 300); g.with(&g.Go.Unused, 90); churn(g, 150) }, false},
		"it can swap":                   {func(g *script) { load(g, 300); g.Swapped = mib; churn(g, 220) }, false},
		"slower than forced collections": {func(g *script) {
			load(g, 300)
			g.run(5*time.Minute, g.working(1, time.Second, time.Millisecond))
		}, false},
	} {
		g := newScript(600)
		g.tick()
		if c.life(g); g.state.stall.byDefault.killed != c.killed {
			t.Errorf("%s: killed by default is %v", name, !c.killed)
		}
	}
}
