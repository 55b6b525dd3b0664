package policy

import (
	"testing"
	"time"
)

func TestRoomTellsFreePagesFromGarbageAndFromUnusedMemory(t *testing.T) {
	g := newScript(600)
	g.Go.Live, g.Go.Objects, g.Go.Free = 300*mib, 500*mib, 100*mib
	g.run(time.Millisecond, nil)
	room := g.Decision.Room
	got := [...]int64{room.Capacity / mib, room.Unused / mib, room.Heap / mib, room.Most / mib, room.BeforeCritical / mib, room.Need / mib}
	if want := [...]int64{950, 375, 475, 675, 593, 300}; got != want || !room.Bounded {
		t.Errorf("%v, want %v", got, want)
	}
}

func TestPagesThatAreAboutToBeTouchedTakeRoom(t *testing.T) {
	g := newScript(100)
	g.Go.Mapped, g.Go.Objects = 2100*mib, 2100*mib
	if g.run(time.Millisecond, nil); g.Decision.Room.Heap != 875*mib {
		t.Errorf("beside a ballast: %+v", g.Decision.Room)
	}
	g.Go.Mapped, g.Go.Objects, g.Demand.InFlight = 2600*mib, 2600*mib, true
	if g.run(2*time.Second, nil); g.Decision.Room.Heap > 400*mib {
		t.Errorf("beside work in flight: %+v", g.Decision.Room)
	}
}

func TestWaitingWorkGetsCollectionsButNoSpin(t *testing.T) {
	g := newScript(400)
	g.Demand = Demand{Waiting: true, Short: true, Unused: true}
	if g.run(time.Millisecond, nil); g.Decision.Action != Release {
		t.Errorf("%+v", g.Decision)
	}
	if n := g.run(10*time.Second, nil); n < 4 || n > 12 {
		t.Errorf("%d collections in 10 s in which nothing changed", n)
	}
	g.Demand.Ended++
	if n := g.run(time.Millisecond, nil); n != 1 {
		t.Error("no collection follows a release")
	}
	g.Demand.Short = false
	if n := g.run(10*time.Second, func() { g.Demand.Ended++ }); n > 0 {
		t.Errorf("%d collections that cannot help", n)
	}
}

func TestOnlyAHeapThatTheGatesHoldLosesItsMargin(t *testing.T) {
	for name, c := range map[string]struct {
		granted, ungated, inFlight int64
		collector                  time.Duration
		held                       bool
	}{
		"gated, and dear to collect":  {10 * mib, 0, 0, 100 * time.Millisecond, true},
		"gated, and cheap to collect": {10 * mib, 0, 0, time.Millisecond, false},
		"half gated":                  {5 * mib, 0, 0, 100 * time.Millisecond, false},
		"more is reserved than taken": {100 * mib, 5 * mib, 0, 100 * time.Millisecond, false},
		"gated in large steps":        {10 * mib, 0, 100 * mib, 100 * time.Millisecond, false},
	} {
		g, ticks := newScript(850), 0
		g.Demand.Held = c.inFlight
		g.run(5*time.Second, func() {
			// The gates are open for 100 ms, and then shut for a collection.
			ticks++
			g.Demand.Waiting = ticks%20 >= 10
			if g.Demand.InFlight = !g.Demand.Waiting; g.Demand.InFlight {
				g.Go.Allocated, g.Demand.Granted = g.Go.Allocated+10*mib, g.Demand.Granted+c.granted
			}
			if g.Go.Allocated += c.ungated; ticks%20 == 0 {
				g.Go.Cycles, g.Go.CollectorCPU, g.Go.ProgramCPU = g.Go.Cycles+1, g.Go.CollectorCPU+c.collector, g.Now/2
			}
		})
		if limit := g.Decision.Settings.MemoryLimit; limit > 975*mib != c.held {
			t.Errorf("%s: GOMEMLIMIT is %d MiB", name, limit/mib)
		}
	}
}

func TestGapsServeOnlyReservationsThatGoToTheHeap(t *testing.T) {
	for taken, unused := range map[int64]int64{0: 10, mib: 60} {
		g := newScript(975)
		g.Go.Live, g.Go.Objects, g.Go.Unused = 800*mib, 800*mib, 0
		g.run(time.Second, nil)
		g.Go.Unused = 50 * mib
		g.run(time.Second, func() { g.Go.Allocated, g.Demand.Granted = g.Go.Allocated+taken, g.Demand.Granted+mib })
		if room := g.Decision.Room; room.Unused != unused*mib || room.Heap != 60*mib {
			t.Errorf("taking %d: %+v", taken, room)
		}
	}
}

func TestWhatCountsAsStuck(t *testing.T) {
	work := func(g *script, granted int64) {
		g.Go.Allocated, g.Demand.Granted = g.Go.Allocated+10*mib, g.Demand.Granted+granted
	}
	for name, c := range map[string]struct {
		live  int64
		each  func(*script)
		stuck bool
	}{
		"critical, and a trickle goes through the gate": {930, func(g *script) { work(g, mib) }, true},
		"critical, and paced by the gate":               {930, func(g *script) { work(g, 10*mib) }, false},
		"critical, and held by work in flight":          {930, func(g *script) { g.Demand.Held = 500 * mib }, false},
		"critical, and little is in flight":             {930, func(g *script) { g.Demand.Held = 50 * mib }, true},
		"short of critical, and no request is served":   {700, func(g *script) { g.Demand.Starved = g.Now >= StuckAfter }, true},
	} {
		g := newScript(c.live)
		if g.run(StuckAfter-time.Second, func() { c.each(g) }); g.Decision.Stuck {
			t.Errorf("%s: stuck too soon", name)
		}
		if g.run(time.Minute, func() { c.each(g) }); g.Decision.Stuck != c.stuck || g.Decision.Room.Bounded == c.stuck {
			t.Errorf("%s: %+v", name, g.Decision)
		}
	}
}
