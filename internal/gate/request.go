package gate

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// readAllocatedEvery bounds how often requests read the runtime's allocation counter.
	readAllocatedEvery = 100 * time.Microsecond

	// Once a request has timed out, there is a standing queue, as CoDel calls it. A long wait then gains nothing and
	// holds a connection's memory, so the timeout is divided until refusals have stopped for a while.
	overloadedWaitDivisor = 10
	overloadLasts         = time.Second

	// Slow start: a server that knows little of its requests admits a burst in steps, and sheds none of it meanwhile.
	slowStartLasts, slowStartReview = 3 * time.Second, 50 * time.Millisecond
)

// A Request is work that a server has admitted. Reservations under its context draw on its promise.
type Request struct {
	gate      *Gate
	cost      Cost
	allocated int64 // by the process, when it began

	undrawn   int64 // of its promise
	isReading bool
	reading   int64 // promised beside its cost until its body has been read
	read      atomic.Int64
	reviewed  int64 // how much had been read at the last review
	review    *time.Timer
	waiters   int
	ended     bool
}

// requestKey is a context's key for the Request at a gate.
type requestKey struct{ gate *Gate }

// UnderRequest reports whether ctx belongs to an admitted request.
func (g *Gate) UnderRequest(ctx context.Context) bool { return ctx.Value(requestKey{g}) != nil }

// A Cost is what a request is said to need.
type Cost struct {
	Bytes   int64
	AtLeast bool // it may need more, so the gate goes by what requests have allocated lately too
	Body    bool // Bytes is the length of a body, or 0 if that is unknown, and [Request.Read] will be called
}

// Admit waits for room for a request, for at most wait. It fails with [ErrNoRoom], [ErrTooLarge] or the context's
// error. It returns a nil Request, which is safe to use, if there is nothing to count. It takes the place of a
// Request that ctx already has.
func (g *Gate) Admit(ctx context.Context, cost Cost, wait time.Duration) (*Request, error) {
	if !g.attached.Load() {
		return nil, nil
	}
	outer, _ := ctx.Value(requestKey{g}).(*Request)
	request := &Request{gate: g, cost: cost, undrawn: cost.Bytes}
	w, wait, err := g.askToBegin(request, outer, wait)
	if w != nil {
		err = g.await(ctx, w, wait)
	}
	if err != nil {
		return nil, err
	}
	return request, nil
}

func (g *Gate) askToBegin(request, outer *Request, wait time.Duration) (*waiter, time.Duration, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := checkSize(request.undrawn); err != nil {
		if g.counts.Refused++; !g.observing {
			return nil, 0, err
		}
		request.cost.Bytes, request.undrawn = 0, 0
	}
	g.refresh(max(request.undrawn, int64(g.ledger.backlog.latest)))
	now := g.readAllocatedIfDue()
	if outer != nil {
		g.finish(outer) // one request behind two gates would count twice, and wait for itself
	}
	c := claim{queue: smallRequests, bytes: request.undrawn, request: request}
	if c.bytes+g.ledger.bodies.forReading(request.cost, g.ledger.room.Capacity) > Negligible {
		c.queue = largeRequests
	}
	if now < g.refusals.overloadedUntil {
		wait /= overloadedWaitDivisor
	}
	how := waits
	if wait <= 0 {
		how = givesUp
	}
	mustWait, err := g.decide(c, how)
	if mustWait {
		return g.join(c), wait, nil
	}
	if err == nil {
		g.grant(c)
	}
	return nil, 0, err
}

func (g *Gate) readAllocatedIfDue() (now time.Duration) {
	if now = g.now(); now-g.allocatedRead >= readAllocatedEvery {
		g.readAllocated()
	}
	return now
}

func (g *Gate) await(ctx context.Context, w *waiter, wait time.Duration) error {
	timer := time.NewTimer(wait)
	defer timer.Stop()
	for {
		select {
		case <-w.done:
			return w.err
		case <-timer.C:
			if g.shed(w) {
				return ErrNoRoom
			}
			timer.Reset(slowStartReview)
		case <-ctx.Done():
			if g.leave(w) {
				return ctx.Err()
			}
			return w.err
		}
	}
}

// shed refuses a request whose wait is over, unless it has had its answer or may wait on.
func (g *Gate) shed(w *waiter) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := g.now()
	if w.place == nil || now-w.joined < slowStartLasts && g.inSlowStart(w.claim) {
		return false
	}
	g.queues.remove(w)
	g.refuse(w.claim, w.short)
	g.refusals.overloadedUntil = now + overloadLasts
	g.dispatch()
	return true
}

func (g *Gate) begin(r *Request) {
	l := &g.ledger
	l.promise(&l.admitted, r.undrawn)
	g.beginReading(r)
	l.holders++
	if r.cost.AtLeast {
		r.allocated = l.backlog.begin()
	}
	g.refusals.starving, g.refusals.largestAdmitted = false, max(g.refusals.largestAdmitted, r.cost.Bytes)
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
	r.gate.mu.Lock()
	defer r.gate.mu.Unlock()
	r.gate.finish(r)
}

func (g *Gate) finish(r *Request) {
	l := &g.ledger
	if r.ended {
		return
	}
	g.endReading(r)
	l.giveBack(&l.admitted, r.undrawn, &l.released)
	l.holders--
	if r.waiters > 0 {
		g.queues.parked--
	}
	if r.cost.AtLeast {
		g.readAllocatedIfDue()
		l.backlog.end(r.allocated, l.room.Capacity)
	}
	r.ended, r.undrawn, g.refusals.starving = true, 0, false
	g.afterRelease()
}
