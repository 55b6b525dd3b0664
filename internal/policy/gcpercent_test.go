package policy

import (
	"testing"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

func withTarget(p program) program {
	p.config.Target = bytesize.Amount{Set: true, Share: 0.5}
	return p
}

func tinyBusyHeap() program {
	return program{live: flat(4), allocation: flat(1000), markCost: pointerHeavy}
}

func isRaised(m moment) bool { return m.Settings.GCPercent > DefaultGCPercent }

// raisedShare returns the share of the time since start in which GOGC was raised.
func (p *program) raisedShare(start time.Duration) float64 {
	var raised time.Duration
	for i, m := range p.history[1:] {
		if m.at > start && isRaised(p.history[i]) {
			raised += m.at - p.history[i].at
		}
	}
	return raised.Seconds() / (p.ticked - start).Seconds()
}

func TestByDefaultABurstThatLeavesTheReserveNeedsNoAnswer(t *testing.T) {
	for _, limit := range []float64{128, 256, 1024, 4096} {
		for _, processes := range []int{1, 4} {
			build := func() *world {
				w := container(limit)
				for range processes {
					w.programs = append(w.programs, new(tinyBusyHeap()))
				}
				return w
			}
			plain, governed := build().ungoverned().run(3*time.Second), build().run(3*time.Second)
			if extra := governed.peak - plain.peak; extra > int64(0.05*limit*mib) {
				t.Errorf("%d processes in %v MiB hold %s more than by default", processes, limit, bytesize.Format(extra))
			}
			if limit >= 512*float64(processes) && governed.programs[0].first(isRaised) < 0 {
				t.Errorf("%d processes in %v MiB spend nothing", processes, limit)
			}
		}
	}
}

func TestByDefaultALiveHeapThatJumpsBetweenTicksTakesNoMoreThanTheReserve(t *testing.T) {
	p := container(1024, tinyBusyHeap()).run(500 * time.Millisecond).programs[0]
	worst := func(percent int) int64 { return 4 * mib * int64(100+percent) * int64(100+percent) / 10_000 }
	if percent := p.decision.Settings.GCPercent; percent == 100 || worst(percent)-worst(100) > 51*mib {
		t.Errorf("GOGC is %d", percent)
	}
}

func TestByDefaultNothingIsSpentOnALiveHeapThatKeepsJumping(t *testing.T) {
	p := tinyBusyHeap()
	p.live = func(s float64) float64 { return 4 + 36*float64(1-min(int(10*s)%5, 1)) }
	if raised := container(1024, p).run(5 * time.Second).programs[0].raisedShare(time.Second); raised > 0 {
		t.Errorf("GOGC is raised %.0f%% of the time", 100*raised)
	}
}

func TestAReserveOfTheUsersBoundsTheSpendingButDoesNotWidenIt(t *testing.T) {
	plain := container(1024, tinyBusyHeap()).ungoverned().run(2 * time.Second).peak
	for reserve, most := range map[int64]int64{10 * mib: 10 * mib, 400 * mib: 51 * mib} {
		p := tinyBusyHeap()
		p.config.Reserve = bytesize.Size(reserve)
		if extra := container(1024, p).run(2*time.Second).peak - plain; extra > most {
			t.Errorf("with a reserve of %d MiB it spends %d", reserve/mib, extra/mib)
		}
	}
}

func TestByDefaultNothingIsSpentWhileMemoryOutsideGoComesAndGoes(t *testing.T) {
	p := tinyBusyHeap()
	p.native = sum(ramp(0, 100, 1, 1.1), ramp(0, -100, 1.2, 1.3))
	if raised := container(1024, p).run(5 * time.Second).programs[0].raisedShare(1500 * time.Millisecond); raised > 0 {
		t.Errorf("GOGC is raised %.0f%% of the time", 100*raised)
	}
}

func TestARaiseThatSavesNothingIsWithdrawn(t *testing.T) {
	for _, p := range []program{tinyBusyHeap(), withTarget(tinyBusyHeap())} {
		if raised := container(2048, p).run(2 * time.Minute).programs[0].raisedShare(0); raised < 0.98 {
			t.Errorf("%+v: a raise that pays holds only %.0f%% of the time", p.config, 100*raised)
		}
		p.missCost = time.Millisecond
		w := container(2048, p).run(10 * time.Second)
		if w.use() > 20*mib {
			t.Errorf("%+v: it keeps %s that buy nothing", p.config, bytesize.Format(w.use()))
		}
		if raised := w.run(4 * time.Minute).programs[0].raisedShare(10 * time.Second); raised > 0.025 || raised == 0 {
			t.Errorf("%+v: it is tried again %.1f%% of the time", p.config, 100*raised)
		}
	}
}

func TestOneLostTrialDoesNotWithdrawTheRaise(t *testing.T) {
	p := withTarget(tinyBusyHeap())
	p.missCost = time.Millisecond
	w := container(2048, p).run(firstTrial + 500*time.Millisecond)
	w.programs[0].missCost = 0
	if raised := w.run(20 * time.Second).programs[0].raisedShare(3 * time.Second); raised < 0.9 {
		t.Errorf("GOGC is raised only %.0f%% of the time", 100*raised)
	}
}

func TestByDefaultFinalizersAreNotKeptWaiting(t *testing.T) {
	p := tinyBusyHeap()
	p.finalizers = sum(ramp(0, 32, 1, 1.001), ramp(0, -32, 2, 2.001))
	governed := container(4096, p).run(time.Minute).programs[0]
	if raised := governed.raisedShare(1500 * time.Millisecond); raised > 0 || governed.first(isRaised) < 0 {
		t.Errorf("after a batch, GOGC is raised %.0f%% of the time", 100*raised)
	}
}

func TestDescriptorsAreWatchedCloselyWhileGOGCIsRaised(t *testing.T) {
	p := tinyBusyHeap()
	p.descriptors = Descriptors{64, leastDescriptors}
	governed := container(16<<10, p).run(2 * time.Second).programs[0]
	if at := governed.first(func(m moment) bool { return isRaised(m) && m.Wait > 21*time.Millisecond }); at >= 0 || governed.first(isRaised) < 0 {
		t.Errorf("a long wait after %v", at)
	}
}

func TestSpendsMemoryOnlyWhileThatBuysCPU(t *testing.T) {
	busy := withTarget(smallBusyHeap())
	busy.allocation = ramp(500, 0, 10, 10.001)
	plain := container(512, busy).ungoverned().run(10 * time.Second)
	w := container(512, busy).run(10 * time.Second)
	p := w.mustSurvive(t)
	if got, without := p.runtime.Cycles, plain.programs[0].runtime.Cycles; got > without/4 {
		t.Errorf("%d collections, against %d by default", got, without)
	}
	if extra := w.peak - plain.peak; extra > 128*mib {
		t.Errorf("the extra heap is %s, over a quarter of the limit", bytesize.Format(extra))
	}
	if w.run(3 * time.Second); w.use() > 30*mib || p.decision.Settings.GCPercent != DefaultGCPercent {
		t.Errorf("at rest it keeps %s, with %+v", bytesize.Format(w.use()), p.decision.Settings)
	}
	actions, ticks := p.actions, len(p.history)
	if w.run(time.Minute); p.actions != actions || len(p.history) > ticks+65 {
		t.Errorf("in an idle minute it collected %d times and ticked %d times", p.actions-actions, len(p.history)-ticks)
	}

	if huge := container(64<<10, busy).run(14 * time.Second); huge.peak > plain.peak+256*mib || huge.use() > 30*mib {
		t.Errorf("in 64 GiB it takes %s, and keeps %s", bytesize.Format(huge.peak), bytesize.Format(huge.use()))
	}
}

func TestLeavesGOGCAlone(t *testing.T) {
	with := func(change func(*world, *program)) *world {
		w := container(512, withTarget(smallBusyHeap()))
		change(w, w.programs[0])
		return w
	}
	for name, w := range map[string]*world{
		"collection is cheap":     with(func(_ *world, p *program) { p.markCost = pointerFree }),
		"little is allocated":     with(func(_ *world, p *program) { p.allocation = flat(10) }),
		"the memory is shared":    with(func(w *world, _ *program) { w.kind = Shared }),
		"the target is 0":         with(func(_ *world, p *program) { p.config.Target = bytesize.Size(0) }),
		"use is over the target":  with(func(_ *world, p *program) { p.config.Target = bytesize.Size(45 * mib) }),
		"there is one processor":  with(func(_ *world, p *program) { p.runtime.Processors = 1 }),
		"descriptors are few":     with(func(_ *world, p *program) { p.descriptors = Descriptors{64, 1024} }),
		"many are open":           with(func(_ *world, p *program) { p.descriptors = Descriptors{32768, 65535} }),
		"it would save 2% of CPU": with(func(_ *world, p *program) { p.allocation = flat(90) }),
		"half is taken":           with(func(w *world, _ *program) { w.others = flat(230) }),
	} {
		p := w.run(5 * time.Second).mustSurvive(t)
		if at := p.first(func(m moment) bool { return m.Settings.GCPercent != DefaultGCPercent }); at >= 0 {
			t.Errorf("%s: GOGC was changed after %v", name, at)
		}
	}
}

// spending is a script with a target, whose GC is so costly that it would take all the extra heap there is.
func spending(live, target int64) (*script, func()) {
	g := newScript(live)
	g.Config.Target = bytesize.Size(target * mib)
	return g, g.working(live*10, 100*time.Millisecond, 30*time.Millisecond)
}

func TestGOGCRestsWhileTheLiveHeapWavers(t *testing.T) {
	g, work := spending(100, 800)
	g.run(2*time.Second, work)
	settled := g.Decision.Settings.GCPercent
	for _, change := range []int64{3, -6} {
		g.with(&g.Go.Objects, change)
		g.Go.Live += change * mib
		if g.run(time.Second, work); g.Decision.Settings.GCPercent != settled || settled == DefaultGCPercent {
			t.Errorf("GOGC goes from %d to %d", settled, g.Decision.Settings.GCPercent)
		}
	}
}

func TestWhatKeepsGOGCDownUnderATarget(t *testing.T) {
	for name, change := range map[string]func(*script){
		"pressure":                    func(g *script) { g.Demand.Wanted = 950 * mib },
		"reservations":                func(g *script) { g.Demand.Owed = 600 * mib },
		"room for only a little more": func(g *script) { g.Config.Target = bytesize.Size(260 * mib) },
	} {
		g, work := spending(100, 800)
		change(g)
		if g.run(2*time.Second, work); g.Decision.Settings.GCPercent != DefaultGCPercent {
			t.Errorf("%s: %+v", name, g.Decision)
		}
	}
}
