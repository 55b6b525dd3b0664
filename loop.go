package headroom

import "time"

// pace is when the last tick was, and how long the next waits: as a rule, after a collection, and for waiting work.
type pace struct {
	ticked                time.Time
	wait, afterGC, urgent time.Duration
}

// A cause is a reason to tick early.
type cause int

const (
	noCause cause = iota
	collectionEnded
	workWaits
)

func (p pace) next(why cause) time.Time {
	return p.ticked.Add([...]time.Duration{noCause: p.wait, collectionEnded: p.afterGC, workWaits: p.urgent}[why])
}

func (g *governor) loop() {
	defer close(g.done)
	timer := time.NewTimer(0)
	defer timer.Stop()
	var returned *sentinel
	for why := noCause; ; {
		timer.Reset(g.untilTick(why))
		woken := g.woken
		if why == workWaits {
			woken = nil // so that further calls of Wake cost next to nothing
		}
		select {
		case <-g.quit:
			return
		case <-woken:
			why = workWaits
			continue
		case returned = <-g.collector.ended:
			why = max(why, collectionEnded)
			continue
		case <-g.collector.finished:
			g.mu.Lock()
			g.collector.busy = false
			g.mu.Unlock()
		case <-timer.C:
			if g.untilTick(why) > 0 { // another goroutine has ticked meanwhile
				continue
			}
		}
		if returned != nil {
			g.collector.watch(returned)
		}
		returned, why = nil, noCause
		g.tick()
	}
}

func (g *governor) untilTick(why cause) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Until(g.pace.next(why))
}

// Measure ticks on the caller's goroutine, for the gate.
func (g *governor) Measure() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped || time.Now().Before(g.pace.next(workWaits)) {
		return
	}
	planned := g.pace.next(noCause)
	if g.step(); g.pace.next(noCause).Before(planned) {
		g.Wake() // the loop's timer is now too late
	}
}

// Wake asks for a tick soon, for the gate.
func (g *governor) Wake() {
	select {
	case g.woken <- struct{}{}:
	default:
	}
}

// Allocated returns the runtime's running count of bytes, for the gate.
func (g *governor) Allocated() int64 { return g.allocation.Read() }
