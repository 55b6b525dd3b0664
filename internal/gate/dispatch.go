package gate

import (
	"container/list"
	"time"

	"github.com/headroom/headroom/internal/routecost"
)

const (
	// StallTimeout is how long a queue may stall before its first waiter is judged by measured memory, and is refused
	// if waiting cannot help.
	StallTimeout = 10 * time.Second

	// deadlockTimeout leaves time for a collection when all the work in flight is waiting for more.
	deadlockTimeout = 2 * time.Second
)

func (g *Gate) join(c claim) *waiter {
	w := &waiter{claim: c, joined: g.now(), short: ofPromises, done: make(chan struct{})}
	g.queues.add(w)
	g.dispatch()
	if firstIn(g.queues.lineOf(c)) == w {
		g.wakeIfWaiting()
	}
	return w
}

// leave takes w out of its queue. It reports false if w has had its answer.
func (g *Gate) leave(w *waiter) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if w.place == nil {
		return false
	}
	g.queues.remove(w)
	g.dispatch()
	return true
}

func (g *Gate) wakeIfWaiting() {
	if g.queues.len() > 0 {
		g.wake()
	}
}

func (g *Gate) wake() {
	if g.governor != nil {
		g.governor.Wake()
	}
}

// dispatch answers every waiter that can be answered.
func (g *Gate) dispatch() {
	if g.queues.len() == 0 {
		return
	}
	now := g.now()
	// Serving one queue may unblock another that yields to it.
	for before := -1; before != g.queues.len(); {
		before = g.queues.len()
		if g.queues.overdue(now) {
			g.serve(&g.queues.each[reservations], now)
		}
		for kind := range queueCount {
			if kind == learntRequests {
				g.serveLanes(now)
			}
			g.serve(&g.queues.each[kind], now)
		}
	}
}

func (g *Gate) serve(line *list.List, now time.Duration) {
	for g.serveFirst(line, now) {
	}
}

// serveLanes gives each lane one turn.
func (g *Gate) serveLanes(now time.Duration) {
	for i := len(g.queues.lanes) - 1; i >= 0; i-- { // backwards, since a lane leaves the list with its last waiter
		g.serveFirst(&g.queues.lanes[i].line, now)
	}
}

func (g *Gate) serveFirst(line *list.List, now time.Duration) bool {
	w := firstIn(line)
	if w != nil {
		w.waited = now - w.joined
	}
	return w != nil && !g.yields(w.claim, now) && g.answer(w, now)
}

// answer grants or refuses the first of a queue, or reports false.
func (g *Gate) answer(w *waiter, now time.Duration) bool {
	if w.queue == learntRequests {
		w.verdict, w.bytes = g.ledger.verdict(w.claim)
		w.request.lane.backlog = w.request.lane.backlog || w.verdict == routecost.SlowStart
		w.request.trusted = w.verdict == routecost.Trusted
	}
	if w.err = g.checkCapacity(w.claim); w.err == nil && !g.observing {
		var keepWaiting bool
		if keepWaiting, w.err = g.review(w, g.queues.stalled(w, now)); keepWaiting {
			return false
		}
	}
	g.queues.remove(w)
	if w.err == nil {
		w.ticket = g.grant(w.claim)
	} else {
		g.countRefusal(w.claim)
	}
	if w.err == nil || w.queue == nested { // a refused request gives back what the next may need
		g.queues.served[w.queue] = now
	}
	if w.queue == nested {
		g.queues.cyclesWhenServed = g.ledger.cycles
	}
	close(w.done)
	return true
}

// deadlocked gives the first of many deadlocks time, and the others only the collections that might end them.
func (g *Gate) deadlocked(stalled time.Duration) bool {
	queues, now := &g.queues, g.now()
	again := now < queues.deadlockedUntil && g.ledger.cycles-queues.cyclesWhenServed >= 2
	if stalled < deadlockTimeout && !again {
		return false
	}
	queues.deadlockedUntil = now + deadlockTimeout
	return true
}

func (g *Gate) review(w *waiter, stalled time.Duration) (keepWaiting bool, err error) {
	l := &g.ledger
	if w.short = g.judge(w.claim, stalled >= StallTimeout); w.short == fits {
		return false, nil
	}
	giveUp := false
	switch {
	case w.queue == nested && g.queues.parked == l.holders:
		// No request can take what it was promised until it is granted, so they can go one at a time.
		g.readAllocated()
		wanted := l.reserved.bytes + w.beyondRequest()
		if w.short = l.inMemory(wanted+w.request.undrawn, wanted); w.short == fits {
			return false, nil
		}
		// One of their other goroutines may yet release a reservation.
		giveUp = stalled >= StallTimeout || l.reserved.bytes == 0 && g.deadlocked(stalled)
	case w.queue == nested:
		giveUp = stalled >= StallTimeout
	case w.queue == reservations:
		giveUp = stalled >= StallTimeout && l.cannotFit(w.bytes)
	}
	if giveUp {
		return false, noRoom(w.bytes, l)
	}
	return true, nil
}
