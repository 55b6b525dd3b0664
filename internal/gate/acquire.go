package gate

import (
	"context"
	"time"
)

// Acquire waits until bytes fit, and promises them. Under a request it draws on the request's promise first.
// It fails with the context's error, [ErrTooLarge], or [ErrNoRoom] once waiting cannot help.
func (g *Gate) Acquire(ctx context.Context, bytes int64) (Ticket, error) {
	ticket, w, err := g.ask(ctx, bytes, waits)
	if w == nil {
		return ticket, err
	}
	select {
	case <-w.done:
		return w.ticket, w.err
	case <-ctx.Done():
		if !g.leave(w) {
			w.ticket.Release() // granted meanwhile, and the next in the queue can have it
		}
		return Ticket{}, ctx.Err()
	}
}

// TryAcquire is Acquire that fails with [ErrNoRoom] where that would wait.
func (g *Gate) TryAcquire(ctx context.Context, bytes int64) (Ticket, error) {
	ticket, _, err := g.ask(ctx, bytes, givesUp)
	return ticket, err
}

// Probe is TryAcquire for a caller that has an alternative, so that a failure does not count as a refusal.
func (g *Gate) Probe(ctx context.Context, bytes int64) (Ticket, error) {
	ticket, _, err := g.ask(ctx, bytes, probes)
	return ticket, err
}

// An onFull is what a caller does when there is no room.
type onFull int

const (
	waits onFull = iota
	givesUp
	probes
)

// ask returns a waiter, which is queued, if the answer is not known yet.
func (g *Gate) ask(ctx context.Context, bytes int64, how onFull) (Ticket, *waiter, error) {
	if err := checkSize(bytes); err != nil {
		return Ticket{}, nil, err
	}
	if err := ctx.Err(); err != nil || bytes == 0 || !g.attached.Load() {
		return Ticket{}, nil, err
	}
	request, _ := ctx.Value(requestKey{g}).(*Request)

	g.mu.Lock()
	defer g.mu.Unlock()
	g.refresh(bytes)
	c := claim{queue: reservations, bytes: bytes}
	if request != nil && !request.ended {
		c.queue, c.request, request.lane.reserves = nested, &request.stay, true
	}
	wait, err := g.decide(c, how)
	switch {
	case err != nil:
		return Ticket{}, nil, err
	case wait:
		return Ticket{}, g.join(c), nil
	}
	return g.grant(c), nil, nil
}

// decide answers a new claim, and counts the answer. A claim that neither waits nor fails is to be granted.
func (g *Gate) decide(c claim, how onFull) (wait bool, err error) {
	if c.queue == nested && c.beyondRequest() == 0 {
		return false, nil
	}
	if err := g.checkCapacity(c); err != nil {
		if g.countRefusal(c); g.observing {
			return false, nil
		}
		return false, err
	}
	short := ofPromises
	if !g.ahead(c) {
		if short = g.judge(c, false); short == fits {
			return false, nil
		}
	}
	switch {
	case g.observing && (how == givesUp || g.ledger.room.Critical):
		g.countRefusal(c)
	case g.observing:
		g.counts.Delayed++
	case how == waits || g.patient(c, g.now()):
		g.counts.Delayed++
		return true, nil
	case how == probes:
		g.noteWant(c, short)
		return false, ErrNoRoom
	default:
		g.refuse(c, short)
		return false, ErrNoRoom
	}
	return false, nil
}

func (g *Gate) checkCapacity(c claim) error {
	if capacity := g.ledger.room.Capacity; capacity > 0 && c.bytes > capacity && c.queue != learntRequests {
		return tooLarge(c.bytes, capacity)
	}
	return nil
}

// judge finds what keeps a claim from fitting.
func (g *Gate) judge(c claim, stalled bool) shortage {
	short := c.shortageIn(&g.ledger, stalled)
	if short == ofHeap && g.ledger.released.pending() > 0 {
		g.readAllocated() // what was released may never have been allocated
		short = c.shortageIn(&g.ledger, stalled)
	}
	return short
}

func (g *Gate) grant(c claim) Ticket {
	if c.queue.ofRequests() {
		g.begin(c.request, g.now())
		return Ticket{}
	}
	own := c.beyondRequest()
	return g.issue(own, c.bytes-own, c.request)
}

// A claim asks for bytes, for a reservation or a request.
type claim struct {
	queue   queueKind
	bytes   int64
	request *stay // that is to be admitted, or that makes a nested claim
	waited  time.Duration
}

// beyondRequest returns the part of a reservation that it cannot draw on its request.
func (c claim) beyondRequest() int64 {
	if c.request == nil {
		return c.bytes
	}
	return max(c.bytes-c.request.undrawn, 0)
}

func (c claim) shortageIn(l *ledger, stalled bool) shortage {
	switch c.queue {
	case learntRequests:
		return l.forLearnt(c)
	case smallRequests, largeRequests:
		return l.forDeclared(c.bytes)
	}
	if bytes := c.beyondRequest(); bytes > 0 {
		return l.forReservation(bytes, stalled)
	}
	return fits
}
