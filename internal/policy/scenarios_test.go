package policy

import (
	"testing"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

const (
	pointerFree  = 5 * time.Microsecond
	pointerHeavy = 400 * time.Microsecond
)

func container(limit float64, programs ...program) *world {
	w := &world{limit: flat(limit)}
	for _, p := range programs {
		w.programs = append(w.programs, &p)
	}
	return w
}

func (w *world) ungoverned() *world {
	for _, p := range w.programs {
		p.ungoverned = true
	}
	return w
}

func (w *world) beside(others curve) *world { w.others = others; return w }

func (w *world) mustSurvive(t *testing.T) *program {
	t.Helper()
	if w.killedAt != 0 {
		t.Fatalf("killed after %v, with %+v", w.killedAt, w.programs[0].decision)
	}
	return w.programs[0]
}

func smallBusyHeap() program {
	return program{live: flat(20), allocation: flat(500), markCost: pointerHeavy}
}

func TestSavesWhatTheDefaultLoses(t *testing.T) {
	busy := func(live curve) program { return program{live: live, allocation: flat(600), markCost: pointerFree} }
	for name, build := range map[string]func() *world{
		"import to 70% live": func() *world { return container(512, busy(ramp(0, 360, 0, 10))) },
		"cgo grows to 45%": func() *world {
			p := busy(flat(160))
			p.native = ramp(0, 230, 2, 4)
			return container(512, p)
		},
		"a child takes 45% at a GiB a second": func() *world { return container(512, busy(flat(160))).beside(ramp(0, 230, 3, 3.23)) },
		"a child beside a program at rest": func() *world {
			p := busy(flat(160))
			p.allocation = ramp(600, 0, 2, 2.001)
			return container(512, p).beside(ramp(0, 300, 8, 8.3))
		},
		"the limit shrinks": func() *world {
			w := container(0, busy(ramp(50, 180, 2, 6)))
			w.limit = ramp(1024, 256, 2.5, 2.501)
			return w
		},
		"two processes, 35% live each": func() *world {
			return container(512, busy(ramp(10, 180, 0, 3)), busy(ramp(10, 180, 2, 5)))
		},
		"untouched pages beside mmap, touched later": func() *world {
			p := busy(flat(200))
			p.untouched, p.native = ramp(200, 0, 8, 8.1), ramp(0, 150, 1, 2)
			return container(440, p)
		},
		"untouched pages beside mmap and costly marking, touched at once": func() *world {
			p := program{live: flat(220), allocation: flat(600), markCost: pointerHeavy}
			p.untouched, p.native = ramp(200, 0, 8, 8.001), ramp(0, 150, 1, 2)
			return container(480, p)
		},
	} {
		t.Run(name, func(t *testing.T) {
			if build().ungoverned().run(20*time.Second).killedAt == 0 {
				t.Fatal("the default survives this, so it shows nothing")
			}
			if p := build().run(20 * time.Second).mustSurvive(t); p.worstPressure() == Critical {
				t.Error("pressure was Critical with room to spare")
			}
		})
	}
}

func TestDoesNoHarm(t *testing.T) {
	for name, build := range map[string]func() *world{
		"a sudden child takes 78%": func() *world { return container(512, smallBusyHeap()).beside(ramp(0, 400, 5, 5.2)) },
		"six small busy heaps": func() *world {
			p := smallBusyHeap()
			return container(512, p, p, p, p, p, p)
		},
		"a small heap beside 80% of tmpfs": func() *world { return container(512, smallBusyHeap()).beside(flat(410)) },
		"a ballast that is never touched": func() *world {
			return container(512, program{live: flat(420), untouched: flat(400), allocation: flat(500), markCost: pointerFree})
		},
		"the live heap jumps while GOGC is raised": func() *world {
			p := smallBusyHeap()
			p.live = ramp(20, 200, 5, 5.4)
			return container(512, p)
		},
	} {
		t.Run(name, func(t *testing.T) {
			plain := build().ungoverned().run(20 * time.Second).mustSurvive(t)
			governed := build().run(20 * time.Second).mustSurvive(t)
			if governed.worstPressure() == Critical {
				t.Error("pressure was Critical")
			}
			cpu := func(p *program) float64 { return (20*time.Second + p.runtime.CollectorCPU).Seconds() }
			if ratio := cpu(governed) / cpu(plain); ratio > 1.05 {
				t.Errorf("it takes %.2f times the default's CPU", ratio)
			}
		})
	}
}

func TestABallastLendsItsRoomOnceItIsDormant(t *testing.T) {
	w := container(512, program{live: flat(420), untouched: flat(400), allocation: flat(500), markCost: pointerHeavy})
	p := w.run(dormantAfter).mustSurvive(t)
	if limit := p.decision.Settings.MemoryLimit; limit > 600*mib {
		t.Errorf("it counts on untouched pages too soon: %s", bytesize.Format(limit))
	}
	if limit := w.run(2 * dormantAfter).mustSurvive(t).decision.Settings.MemoryLimit; limit < 700*mib {
		t.Errorf("it never counts on them: %s", bytesize.Format(limit))
	}
}

func TestALeakMeetsHighThenCriticalThenTheKernel(t *testing.T) {
	w := container(512, program{live: ramp(0, 600, 0, 60), allocation: flat(100), markCost: pointerFree}).run(time.Minute)
	p := w.programs[0]
	high := p.first(func(m moment) bool { return m.Pressure == High })
	critical := p.first(func(m moment) bool { return m.Pressure == Critical })
	if high < 35*time.Second || critical < high+2*time.Second || w.killedAt < critical+time.Second {
		t.Errorf("High after %v, Critical after %v, killed after %v", high, critical, w.killedAt)
	}
}

func TestGivesWayWhenStuck(t *testing.T) {
	w := container(512, program{live: ramp(300, 478, 0, 2), allocation: flat(100), markCost: pointerFree}).run(time.Minute)
	p := w.programs[0]
	critical := p.first(func(m moment) bool { return m.Pressure == Critical })
	stuck := p.first(func(m moment) bool { return m.Stuck && m.Settings.MemoryLimit == NoMemoryLimit })
	if waited := stuck - critical; critical < 0 || waited < StuckAfter || waited > StuckAfter+time.Second || w.killedAt == 0 {
		t.Errorf("Critical after %v, lifted after %v, killed after %v", critical, stuck, w.killedAt)
	}

	// A program that waits for the pressure to fall survives the lifting, and is governed again when it does.
	w = container(512, program{live: sum(flat(478), ramp(0, -300, 40, 40.1))}).run(39 * time.Second)
	if p = w.mustSurvive(t); !p.decision.Stuck || p.decision.Pressure != High {
		t.Fatalf("not stuck: %+v", p.decision)
	}
	if w.run(10 * time.Second); p.decision.Stuck || p.decision.Pressure != Normal || p.decision.Settings.MemoryLimit > 512*mib {
		t.Errorf("not governed again: %+v", p.decision)
	}
}

func TestPressureFallsForAProgramThatHasStoppedAllocating(t *testing.T) {
	w := container(512, program{live: ramp(430, 100, 0.5, 0.501)}).run(2 * time.Second)
	if p := w.mustSurvive(t); p.worstPressure() != High || p.decision.Pressure != Normal {
		t.Errorf("the worst was %d, and it is now %d", p.worstPressure(), p.decision.Pressure)
	}
	// While it does not fall, the collections that look for that grow rare.
	if p := container(512, program{live: flat(430), markCost: pointerHeavy}).run(10 * time.Minute).mustSurvive(t); p.actions > 12 {
		t.Errorf("%d collections in ten idle minutes", p.actions)
	}
	// Where no collection could ease it, there are none.
	if p := container(512, program{live: flat(5)}).beside(flat(480)).run(time.Minute).mustSurvive(t); p.actions > 0 {
		t.Errorf("%d collections for memory that is not Go's", p.actions)
	}
}

func TestALimitThatIsNotEnforcedIsNotChased(t *testing.T) {
	for _, percent := range []int{0, -1} {
		load := program{live: sum(ramp(50, 300, 0, 1), ramp(0, -250, 10, 10.1)), allocation: flat(300), markCost: pointerHeavy,
			config: Config{Limit: bytesize.Size(200 * mib)}, users: Settings{GCPercent: percent}}
		w := container(8192, load).run(10 * time.Second)
		p := w.mustSurvive(t)
		plain := container(8192, program{live: load.live, allocation: load.allocation, markCost: load.markCost}).ungoverned().run(10 * time.Second)
		if got, without := p.runtime.CollectorCPU, plain.programs[0].runtime.CollectorCPU; !p.decision.Unenforced || got > 2*without || w.peak > 2*plain.peak {
			t.Errorf("GOGC %d: collection took %v against %v, in %s: %+v", percent, got, without, bytesize.Format(w.peak), p.decision)
		}
		if w.run(10 * time.Second); p.decision.Unenforced || p.decision.Settings.MemoryLimit > 200*mib {
			t.Errorf("GOGC %d: the limit is not taken up again once it can be met: %+v", percent, p.decision)
		}
	}
}

func TestTheKernelsLimitHoldsBesideTheUsers(t *testing.T) {
	p := program{live: flat(160), allocation: flat(600), markCost: pointerFree, config: Config{Limit: bytesize.Size(400 * mib)}}
	if d := container(512, p).beside(ramp(0, 250, 1, 2)).run(5 * time.Second).mustSurvive(t).decision; d.Declared {
		t.Errorf("the kernel's limit has less room, but the decision is %+v", d)
	}
	p.config.Limit = bytesize.Amount{Set: true, Share: 0.8}
	if w := container(512, p).beside(flat(150)).run(5 * time.Second); w.peak > 410*mib || w.peak < 370*mib {
		t.Errorf("under 80%% of 512 MiB, the container's use peaks at %s", bytesize.Format(w.peak))
	}
}

func TestOnSharedMemoryOthersNeverSqueezeTheHeap(t *testing.T) {
	p := program{live: flat(100), allocation: flat(300), markCost: pointerHeavy}
	w := container(4096, p).beside(ramp(500, 3800, 1, 2))
	w.kind = Shared
	governed := w.run(5 * time.Second).mustSurvive(t)
	if at := governed.first(func(m moment) bool { return m.Settings.MemoryLimit < 210*mib }); at >= 0 {
		t.Errorf("the goal was under twice the live heap after %v", at)
	}

	// Its own growth still is held to the machine's size.
	w = container(512, program{live: ramp(0, 330, 0, 5), allocation: flat(300), markCost: pointerFree}).beside(flat(20))
	w.kind = Shared
	w.run(10 * time.Second).mustSurvive(t)
}

func TestMakesRoomForFilesThatAreReadBack(t *testing.T) {
	build := func(files float64, cost time.Duration) *world {
		w := container(512, program{live: flat(150), allocation: flat(200), markCost: cost})
		w.hotFiles = flat(files)
		return w
	}
	plain, governed := build(280, pointerFree).ungoverned().run(time.Minute), build(280, pointerFree).run(time.Minute)
	if governed.refaulted > plain.refaulted/10 || governed.mustSurvive(t).worstPressure() != Normal {
		t.Errorf("%d MiB read back, against %d by default", governed.refaulted/mib, plain.refaulted/mib)
	}
	// Files that will never fit must not buy a thrashing collector.
	futile := build(5000, pointerHeavy/2).run(time.Minute).mustSurvive(t)
	if cost := futile.runtime.CollectorCPU; cost > 8*time.Second {
		t.Errorf("collection took %v of a minute", cost)
	}
}

func TestRoomIsKeptForAChildThatComesAgain(t *testing.T) {
	// The first takes its memory slowly enough to be seen. The later ones take theirs at once.
	children := func(s float64) float64 {
		if int(s)%4 == 3 {
			return ramp(0, 250, 3, 3.5)(s)
		}
		return 0
	}
	container(512, program{live: flat(160), allocation: flat(600), markCost: pointerFree}).beside(children).run(time.Minute).mustSurvive(t)
}

func TestNoiseChangesNothing(t *testing.T) {
	p := container(512, program{live: flat(300), allocation: flat(300), markCost: pointerFree}).beside(noisy(flat(50), 2)).run(time.Minute).mustSurvive(t)
	if changes := p.changesSince(5 * time.Second); changes > 0 {
		t.Errorf("%d changes", changes)
	}
}

func TestAHeapThatIsSlowToMarkGetsAWiderMargin(t *testing.T) {
	settled := func(cost time.Duration) int64 {
		p := container(512, program{live: flat(280), allocation: flat(200), markCost: cost}).run(10 * time.Second).mustSurvive(t)
		return p.state.steadyLimit
	}
	if quick, slow := settled(pointerFree), settled(pointerHeavy); quick < 480*mib || slow > 470*mib || slow < 460*mib {
		t.Errorf("GOMEMLIMIT is %d MiB where marking is quick, and %d where it is slow", quick/mib, slow/mib)
	}
}

// step feeds the policy a made-up sample of a Go process that is alone under 256 MiB.
func (s *State) step(now time.Duration, g Runtime) (d Decision) {
	g.Mapped, g.Settings = g.Objects+g.Unused+g.Free, s.decision.Settings
	*s, d = Step(*s, Config{}, Sample{Now: now, Limit: 256 * mib, Use: g.Mapped, Own: g.Mapped, GoResident: g.Mapped, Go: g})
	return d
}

func TestALateCollectionGetsAMargin(t *testing.T) {
	var state State
	g := Runtime{Live: 150 * mib, Objects: 160 * mib}
	var onTime Decision
	for range 20 {
		g.Cycles, g.Allocated, g.CollectorCPU = g.Cycles+1, g.Allocated+50*mib, g.CollectorCPU+200*time.Millisecond
		onTime = state.step(time.Duration(g.Cycles)*250*time.Millisecond, g)
	}
	g.Objects, g.Allocated = 245*mib, g.Allocated+85*mib
	late := state.step(5200*time.Millisecond, g)
	g.Cycles, g.Objects = g.Cycles+1, 160*mib
	after := state.step(5210*time.Millisecond, g)
	if limit := onTime.Settings.MemoryLimit; late.Settings.MemoryLimit > limit-limit/10 || after.Settings.MemoryLimit < limit-2*mib || after.Thrashing {
		t.Errorf("on time %+v\nlate %+v\nafterwards %+v", onTime, late, after)
	}
}

// A cache that replaces its entries at random frees no whole page: after each sweep its garbage is gaps.
func TestGapsThatAreFilledAgainAreNoPressure(t *testing.T) {
	var state State
	g := Runtime{Live: 130 * mib}
	for i := range int64(500) {
		g.Cycles, g.Allocated = i/10, g.Allocated+10*mib
		g.Objects, g.Unused = g.Live+i%10*10*mib, (10-i%10)*10*mib
		if d := state.step(time.Duration(i)*100*time.Millisecond, g); d.Pressure != Normal {
			t.Fatalf("at sample %d: %+v", i, d)
		}
	}
}

func TestGivingWayOnOneLimitKeepsTheOther(t *testing.T) {
	load := program{live: flat(150), allocation: flat(100), markCost: pointerFree, config: Config{Limit: bytesize.Size(100 * mib)}}
	if p := container(256, load).run(time.Minute).mustSurvive(t); !p.decision.Stuck {
		t.Errorf("not stuck on the user's limit: %+v", p.decision)
	}

	load.live = flat(20)
	w := container(4096, load).beside(flat(3900))
	w.kind = Shared
	if d := w.run(time.Minute).mustSurvive(t).decision; !d.Stuck || d.Declared || d.Settings.MemoryLimit > 100*mib {
		t.Errorf("stuck on the host's RAM: %+v", d)
	}
}

func TestGibibytesFreeOnALargeHostAreNoPressure(t *testing.T) {
	w := container(64<<10, smallBusyHeap()).beside(flat(60 << 10))
	w.kind = Shared
	if p := w.run(5 * time.Second).mustSurvive(t); p.worstPressure() != Normal {
		t.Errorf("%+v", p.decision)
	}
}

// Collection also shrinks the stacks of idle goroutines.
func TestPressureFromStacksStartsACollection(t *testing.T) {
	var state State
	for now := time.Duration(0); now < time.Second; now += 100 * time.Millisecond {
		var d Decision
		state, d = Step(state, Config{}, Sample{Now: now, Limit: 256 * mib, Use: 240 * mib, Own: 240 * mib, GoResident: 240 * mib,
			Go: Runtime{Mapped: 240 * mib, Objects: mib, Live: mib}})
		if d.Action == Collect {
			return
		}
	}
	t.Error("no collection")
}
