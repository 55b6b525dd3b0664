package policy

import (
	"testing"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

func TestNothingIsCollectedForAUserWhoSteersBothSettings(t *testing.T) {
	g := newScript(850)
	g.UsersMemoryLimit, g.UsersGCPercent, g.Go.Settings = true, true, Settings{990 * mib, -1}
	if n := g.run(5*time.Second, nil); n > 0 || g.Decision.Pressure != High {
		t.Errorf("%d collections, with %+v", n, g.Decision)
	}
}

func TestTheLiveHeapIsMeasuredAgainAsOftenAsThePressureDeserves(t *testing.T) {
	if n := newScript(930).run(25*time.Second, nil); n < 14 || n > 20 {
		t.Errorf("%d collections in 25 s at Critical", n)
	}
	g := newScript(850)
	g.tick()
	if n := g.run(4*time.Second, g.working(10, never, 0)); n > 0 {
		t.Errorf("%d collections for a program at High that will soon collect by itself", n)
	}
}

func TestAHeapAboveItsLimitGetsTimeAndThenCollectionsWithPauses(t *testing.T) {
	g := newScript(300)
	g.with(&g.Go.Objects, 300)
	work := g.working(100, 500*time.Millisecond, 100*time.Millisecond)
	g.run(time.Second, work)
	g.Use += 370 * mib
	if n := g.run(300*time.Millisecond, work); n > 0 {
		t.Error("a program at work gets no time to meet the limit by itself")
	}
	if n := g.run(2*time.Second, work); n < 2 || n > 7 {
		t.Errorf("%d collections of 100 ms in 2 s", n)
	}
}

func TestAQuietProgramIsTidiedOnceAndSeldomIfThatIsDear(t *testing.T) {
	g := newScript(400)
	g.with(&g.Go.Free, 200)
	if n := g.run(time.Minute, nil); n != 1 {
		t.Errorf("%d collections in one quiet spell", n)
	}
	work, n := g.working(100, scriptTick, 500*time.Millisecond), 0
	for range 20 {
		n += g.run(100*time.Millisecond, work) + g.run(1400*time.Millisecond, nil)
	}
	if n < 2 || n > 4 {
		t.Errorf("%d collections of half a second in 30 s", n)
	}
}

func TestExtraHeapGoesBackAtOnceForAnotherProcess(t *testing.T) {
	g := newScript(20)
	g.Config.Target = bytesize.Size(500 * mib)
	work := g.working(1000, 20*time.Millisecond, 8*time.Millisecond)
	g.run(time.Second, work)
	g.with(&g.Go.Free, 200)
	g.Use += 450 * mib
	if g.run(scriptTick, work); g.Decision.Action != Release || g.Decision.Settings.GCPercent != DefaultGCPercent {
		t.Errorf("%+v", g.Decision)
	}
}

func TestWorkInFlightKeepsTheCPUFromCollectionsForWaitingWork(t *testing.T) {
	g := newScript(400)
	g.run(time.Second, g.working(10, 500*time.Millisecond, 100*time.Millisecond))
	g.Demand = Demand{Waiting: true, Short: true, InFlight: true}
	if n := g.run(3*time.Second, func() { g.Demand.Ended++ }); n < 5 || n > 12 {
		t.Errorf("%d collections of 100 ms in 3 s", n)
	}
}
