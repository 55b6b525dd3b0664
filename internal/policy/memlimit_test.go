package policy

import (
	"testing"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

func TestWhatGOMEMLIMITMakesRoomFor(t *testing.T) {
	for name, c := range map[string]struct {
		live        int64
		steps       func(g *script)
		least, most int64 // MiB
	}{
		"nothing but the reserve":                                {100, func(*script) {}, 950, 950},
		"memory outside Go that is still rising":                 {100, func(g *script) { g.tick(); g.Use += 100 * mib }, 550, 580},
		"the same once it has settled":                           {100, func(g *script) { g.tick(); g.Use += 100 * mib; g.run(2*time.Second, nil) }, 840, 850},
		"reservations that are not yet in use":                   {100, func(g *script) { g.Demand.Owed = 200 * mib }, 750, 750},
		"other processes on a host, down to twice the live heap": {100, func(g *script) { g.Kind, g.Use = Shared, 850*mib }, 225, 240},
		"a short runway beside untouched pages":                  {1500, func(g *script) { g.Use, g.Own, g.GoResident = 100*mib, 100*mib, 100*mib }, 1700, 1750},
		"gaps that stay": {300, func(g *script) {
			g.with(&g.Go.Unused, 300)
			g.run(2*time.Second, g.working(100, 100*time.Millisecond, 0))
			g.Demand.Owed = 900 * mib
		}, 670, 680},
		"gaps that each sweep opens": {300, func(g *script) {
			g.tick()
			g.with(&g.Go.Unused, 300)
			g.Demand.Owed = 900 * mib
		}, 670, 680},
	} {
		g := newScript(c.live)
		c.steps(g)
		if g.tick(); g.limitMiB() < c.least || g.limitMiB() > c.most {
			t.Errorf("%s: %d MiB, want %d to %d", name, g.limitMiB(), c.least, c.most)
		}
	}
}

func slowToMark(live int64) *script {
	g := newScript(live)
	g.run(2*time.Second, g.working(500, 500*time.Millisecond, 200*time.Millisecond))
	return g
}

func TestAGrowingHeapThatIsSlowToMarkIsCollectedEarlier(t *testing.T) {
	g := slowToMark(300)
	steady := g.limitMiB()
	g.with(&g.Go.Objects, 200)
	g.Go.Live += 200 * mib
	g.collect()
	if g.tick(); g.limitMiB() > steady-150 {
		t.Errorf("GOMEMLIMIT goes from %d only to %d MiB", steady, g.limitMiB())
	}
}

func TestASteadyHeapGetsNoLateGCMarginBeforeItEatsIntoTheReserve(t *testing.T) {
	g := slowToMark(600)
	steady := g.limitMiB()
	g.with(&g.Go.Objects, 320)
	g.Go.Allocated += 320 * mib
	if g.tick(); g.limitMiB() != steady {
		t.Errorf("GOMEMLIMIT goes from %d to %d MiB", steady, g.limitMiB())
	}
}

func TestWhenALimitCountsAsNotEnforced(t *testing.T) {
	for name, c := range map[string]struct {
		live, garbage, swapped int64
		kind                   LimitKind
		want                   bool
	}{
		"the live heap is above it":     {1100, 0, 0, Kills, true},
		"it is, with what is swapped":   {900, 0, 200, Kills, true},
		"only garbage is above it":      {500, 600, 0, Kills, false},
		"the kernel throttles above it": {1100, 0, 0, Throttles, false},
	} {
		g := newScript(c.live)
		g.with(&g.Go.Objects, c.garbage)
		g.Kind, g.Swapped = c.kind, c.swapped*mib
		if g.run(time.Second, nil); g.Decision.Unenforced != c.want {
			t.Errorf("%s: %+v", name, g.Decision)
		}
	}
}

func TestTheUsersLimitIsTheOneShownNearATie(t *testing.T) {
	g := newScript(100)
	g.Config.Limit, g.Use = bytesize.Size(990*mib), 120*mib
	if d := g.tick(); !d.Declared {
		t.Errorf("%+v", d)
	}
}

func TestOnlyHeavyRereadingUnderAFullLimitMakesRoomForFiles(t *testing.T) {
	rereading := func(cache, bytesPerTick int64) *script {
		g := newScript(100)
		g.Cache = cache * mib
		g.with(&g.Go.Objects, 400)
		g.run(time.Second, func() { g.Refaulted += bytesPerTick })
		return g
	}
	for name, g := range map[string]*script{"the limit is not full": rereading(100, mib), "a few files are read": rereading(500, mib/100)} {
		if g.Decision.CacheThrashing || g.limitMiB() != 950 {
			t.Errorf("%s: %+v", name, g.Decision)
		}
	}
	g := rereading(450, mib/2)
	if g.limitMiB() > 400 {
		t.Errorf("GOMEMLIMIT is %d MiB, which leaves no room for more files", g.limitMiB())
	}
	if g.run(3*time.Minute, nil); g.limitMiB() < 850 {
		t.Errorf("GOMEMLIMIT is still %d MiB", g.limitMiB())
	}
}

func TestGapsServeNoReservationWhileMemoryOutsideGoMoves(t *testing.T) {
	g := newScript(500)
	g.Use += 100 * mib
	g.tick()
	g.Use -= 100 * mib
	g.with(&g.Go.Unused, 50)
	g.run(time.Second, func() { g.Go.Allocated, g.Demand.Granted = g.Go.Allocated+mib, g.Demand.Granted+mib })
	if unused := g.Decision.Room.Unused / mib; unused != 425 {
		t.Errorf("%d MiB are unused", unused)
	}
}

func TestAHardLimitTakesThePlaceOfTheGrowthMarginButNotOfTheBrake(t *testing.T) {
	g := slowToMark(300)
	steady := g.limitMiB()
	g.with(&g.Go.Objects, 200)
	g.Go.Live, g.Go.MayStopTheWorld = 500*mib, true
	g.collect()
	if g.tick(); g.limitMiB() != steady {
		t.Errorf("GOMEMLIMIT goes from %d to %d MiB", steady, g.limitMiB())
	}
	g.with(&g.Go.Objects, 420)
	g.Go.Allocated += 420 * mib
	if g.tick(); g.limitMiB() >= steady {
		t.Errorf("GOMEMLIMIT stays at %d MiB while a concurrent collection is late", g.limitMiB())
	}
}
