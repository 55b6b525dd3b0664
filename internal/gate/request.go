package gate

import (
	"context"
	"time"
)

const (
	// glimpseEvery bounds what requests pay for seeing each other's allocations.
	glimpseEvery = 100 * time.Microsecond

	// Once a request has waited in vain, the line is standing rather than passing. A long wait then buys nothing and
	// holds a connection's memory, so it is cut to a part until refusals have ceased for a while.
	overloadedWaitDivisor = 10
	overloadLasts         = time.Second
)

// A Request is work that a server has admitted. Reservations under its context draw on its promise.
type Request struct {
	gate      *Gate
	estimated bool

	bytes, undrawn int64
	waiters        int
	ended          bool
}

// requestKey is a context's key for the Request at a gate.
type requestKey struct{ gate *Gate }

// A Cost is what a request is said to need.
type Cost struct {
	Bytes   int64
	AtLeast bool // it may need more, so the gate goes by what requests have allocated lately too
}

// Admit waits for room for a request, for at most wait. It fails with [ErrNoRoom], [ErrTooLarge] or the context's
// error. It returns a nil Request, which is safe to use, if there is nothing to count.
func (g *Gate) Admit(ctx context.Context, cost Cost, wait time.Duration) (*Request, error) {
	if !g.attached.Load() {
		return nil, nil
	}
	if err := checkSize(cost.Bytes); err != nil {
		return nil, err
	}
	request := &Request{gate: g, estimated: cost.AtLeast, bytes: cost.Bytes, undrawn: cost.Bytes}
	w, wait, err := g.askToBegin(request, wait)
	if w != nil {
		err = g.await(ctx, w, wait)
	}
	if err != nil {
		return nil, err
	}
	return request, nil
}

// Admitted reports whether ctx is that of a request in flight.
func (g *Gate) Admitted(ctx context.Context) bool {
	request, ok := ctx.Value(requestKey{g}).(*Request)
	if !ok {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return !request.ended
}

func (g *Gate) askToBegin(request *Request, wait time.Duration) (*waiter, time.Duration, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.freshen(request.bytes)
	now := g.now()
	if now-g.glimpsed >= glimpseEvery {
		g.glimpse()
	}
	c := claim{line: smallRequests, bytes: request.bytes, request: request}
	if c.bytes > negligible {
		c.line = largeRequests
	}
	if now < g.refusals.overloadedUntil {
		wait /= overloadedWaitDivisor
	}
	mustWait, err := g.decide(c, wait > 0)
	if mustWait {
		return g.join(c), wait, nil
	}
	if err == nil {
		g.grant(c)
	}
	return nil, 0, err
}

func (g *Gate) await(ctx context.Context, w *waiter, wait time.Duration) error {
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case <-w.done:
	case <-timer.C:
		if g.leave(w) {
			g.timedOut(w)
			return ErrNoRoom
		}
	case <-ctx.Done():
		if g.leave(w) {
			return ctx.Err()
		}
	}
	return w.err
}

func (g *Gate) timedOut(w *waiter) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.governor != nil {
		g.refuse(w.claim, w.short)
		g.refusals.overloadedUntil = g.now() + overloadLasts
	}
}

func (g *Gate) begin(r *Request) {
	l := &g.ledger
	l.promise(&l.admitted, r.bytes)
	l.holders++
	if r.estimated {
		l.estimate.begin()
	}
	g.refusals.starving = false
}

// Context returns a context through which reservations draw on r.
func (r *Request) Context(parent context.Context) context.Context {
	if r == nil {
		return parent
	}
	return context.WithValue(parent, requestKey{r.gate}, r)
}

// End gives back what no reservation has drawn. The rest follows as those are released.
func (r *Request) End() {
	if r == nil {
		return
	}
	g, l := r.gate, &r.gate.ledger
	g.mu.Lock()
	defer g.mu.Unlock()
	if r.ended {
		return
	}
	l.giveBack(&l.admitted, r.undrawn, &l.released)
	l.holders--
	if r.estimated {
		l.estimate.end()
	}
	r.ended, r.undrawn, g.refusals.starving = true, 0, false
	g.afterRelease()
}
