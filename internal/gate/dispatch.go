package gate

import "time"

const (
	// Patience is how long a line may stand still before its first waiter is judged by the evidence, and is refused
	// if waiting cannot help.
	Patience = 10 * time.Second

	// deadlockPatience leaves time for a collection when all the work in flight is waiting for more.
	deadlockPatience = 2 * time.Second
)

func (g *Gate) join(c claim) *waiter {
	w := &waiter{claim: c, joined: g.now(), short: ofPromises, done: make(chan struct{})}
	g.lines.add(w)
	g.dispatch()
	if g.lines.first(c.line) == w {
		g.wakeIfWaiting()
	}
	return w
}

// leave takes w out of its line. It reports false if w has had its answer.
func (g *Gate) leave(w *waiter) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if w.place == nil {
		return false
	}
	g.lines.remove(w)
	g.dispatch()
	return true
}

func (g *Gate) wakeIfWaiting() {
	if g.lines.len() > 0 {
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
	if g.lines.len() == 0 {
		return
	}
	now := g.now()
	// Serving one line may end another's giving way to it.
	for before := -1; before != g.lines.len(); {
		before = g.lines.len()
		if g.lines.senior(now) {
			g.serve(reservations, now)
		}
		for kind := range lineCount {
			g.serve(kind, now)
		}
	}
}

func (g *Gate) serve(kind lineKind, now time.Duration) {
	for w := g.lines.first(kind); w != nil && !g.givesWay(kind, now) && g.answer(w, now); {
		w = g.lines.first(kind)
	}
}

// answer grants or refuses the first of a line, or reports false.
func (g *Gate) answer(w *waiter, now time.Duration) bool {
	if w.err = g.checkCapacity(w.claim); w.err == nil && !g.observing {
		var keepWaiting bool
		if keepWaiting, w.err = g.review(w, g.lines.stalled(w, now)); keepWaiting {
			return false
		}
	}
	g.lines.remove(w)
	if w.err == nil {
		w.ticket = g.grant(w.claim)
	} else {
		g.counts.Refused++
	}
	if w.err == nil || w.line == nested { // a refused request gives back what the next may need
		g.lines.served[w.line] = now
	}
	if w.line == nested {
		g.lines.cyclesWhenServed = g.ledger.cycles
	}
	close(w.done)
	return true
}

// deadlocked gives the first of many deadlocks time, and the others only the collections that might end them.
func (g *Gate) deadlocked(stalled time.Duration) bool {
	lines, now := &g.lines, g.now()
	again := now < lines.deadlockedUntil && g.ledger.cycles-lines.cyclesWhenServed >= 2
	if stalled < deadlockPatience && !again {
		return false
	}
	lines.deadlockedUntil = now + deadlockPatience
	return true
}

func (g *Gate) review(w *waiter, stalled time.Duration) (keepWaiting bool, err error) {
	l := &g.ledger
	if w.short = g.judge(w.claim, stalled >= Patience); w.short == fits {
		return false, nil
	}
	giveUp := false
	switch {
	case w.line == nested && g.lines.parked == l.holders:
		// No request can take what it was promised until it is let on, so they can go one at a time.
		g.glimpse()
		wanted := l.reserved.bytes + w.beyondRequest()
		if w.short = l.inMemory(wanted+w.request.undrawn, wanted); w.short == fits {
			return false, nil
		}
		// One of their other goroutines may yet release a reservation.
		giveUp = stalled >= Patience || l.reserved.bytes == 0 && g.deadlocked(stalled)
	case w.line == nested:
		giveUp = stalled >= Patience
	case w.line == reservations:
		giveUp = stalled >= Patience && l.hopeless(w.bytes)
	}
	if giveUp {
		return false, noRoom(w.bytes, l)
	}
	return true, nil
}
