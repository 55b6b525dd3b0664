package gate

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/internal/routecost"
)

const (
	// readAllocatedEvery bounds how often requests read the runtime's allocation counter, for each 8 routes in use.
	readAllocatedEvery = 100 * time.Microsecond
)

// An Ask is what is known of a request before it begins.
type Ask struct {
	Route  *Route
	Length int64 // of its body; negative if that is unknown
	Wait   time.Duration

	Declared bool // Bytes is its cost, which is otherwise learnt
	Bytes    int64
}

// A Request is work that a server has admitted. It is the context of that work, through which reservations draw on its promise.
type Request struct {
	context.Context
	gate *Gate

	stay
}

// A stay is what the gate counts of a request. It is under the gate's lock.
type stay struct {
	ask    Ask
	lane   *lane
	weight float64
	run    routecost.Run

	counted, running, ended bool  // it is among the holders; run has begun; it is over
	undrawn                 int64 // of its promise
	covered                 int64 // the length of body that it was let in for
	trusted                 bool  // it is let in for being overdue
	waiters                 int
	older, newer            *stay // among the requests in flight

	// These need no lock.
	heeded          atomic.Pointer[cancellable]
	over, takenBack atomic.Bool
}

// requestKey is a context's key for the Request at a gate.
type requestKey struct{ gate *Gate }

// Value implements [context.Context].
func (r *Request) Value(key any) any {
	if key == (requestKey{r.gate}) {
		return r
	}
	if c := r.heeded.Load(); c != nil {
		return c.Value(key)
	}
	return r.Context.Value(key)
}

// UnderRequest reports whether ctx belongs to an admitted request.
func (g *Gate) UnderRequest(ctx context.Context) bool { return ctx.Value(requestKey{g}) != nil }

// Admit waits for room for a request, and fills in r, which must then be ended. It fails with [ErrNoRoom], [ErrTooLarge]
// or the context's error. It takes the place of a Request that ctx already has.
func (g *Gate) Admit(ctx context.Context, r *Request, ask Ask) error {
	r.Context, r.gate, r.stay = ctx, g, stay{ask: ask, undrawn: ask.Bytes, covered: max(ask.Length, Negligible)}
	outer, _ := ctx.Value(requestKey{g}).(*Request)
	w, wait, err := g.askToBegin(&r.stay, outer)
	if w != nil {
		return g.await(ctx, w, wait)
	}
	return err
}

func (g *Gate) askToBegin(s *stay, outer *Request) (*waiter, time.Duration, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	s.chooseLane()
	if err := checkSize(s.undrawn); err != nil {
		if g.countRefusal(s.claim()); !g.observing {
			return nil, 0, err
		}
		s.ask.Bytes, s.undrawn = 0, 0
	}
	g.refresh(max(s.undrawn, s.lane.Cost(s.weight), g.ledger.unmeasured()))
	now := g.readAllocatedIfDue()
	if outer != nil {
		g.finish(&outer.stay) // one request behind two gates would count twice, and wait for itself
	}
	c, wait, how := s.claim(), s.ask.Wait, waits
	if s.lane.overload.lasts(now) {
		wait /= overloadedWaitDivisor
	}
	if g.crowded(c) {
		s.lane.overload.note(now)
		wait = 0
	}
	if wait <= 0 {
		how = givesUp
	}
	mustWait, err := g.decide(c, how)
	if mustWait {
		g.ledger.routes.Delay(&s.lane.Route, s.lane.line.Len(), g.ledger.ceiling())
		return g.join(c), wait, nil
	}
	if err == nil {
		g.begin(s, now)
	}
	return nil, 0, err
}

func (s *stay) chooseLane() {
	lane, weight := declaredLane, 1.0
	switch {
	case s.ask.Declared:
	case s.ask.Length < 0:
		lane, weight = laneFor(chunkedLanes, s.covered)
	default:
		lane, weight = laneFor(lengthLanes, s.ask.Length)
	}
	s.lane, s.weight = s.ask.Route.lane(lane), weight
}

func (s *stay) claim() claim {
	c := claim{queue: learntRequests, bytes: s.ask.Bytes, request: s}
	if s.ask.Declared {
		if c.queue = smallRequests; c.bytes > Negligible {
			c.queue = largeRequests
		}
	}
	return c
}

func (g *Gate) readAllocatedIfDue() (now time.Duration) {
	if now = g.now(); now-g.allocatedRead >= readAllocatedEvery*time.Duration(1+g.ledger.routes.InUse()/8) {
		g.readAllocated()
	}
	return now
}

func (g *Gate) begin(s *stay, now time.Duration) {
	if s.ended {
		return
	}
	l, lane := &g.ledger, s.lane
	if !s.counted {
		l.promise(&l.admitted, s.undrawn)
		l.holders++
		g.link(s)
		lane.admitted++
	}
	s.counted, s.running = true, true
	l.routes.Begin(&s.run, &lane.Route, s.weight, s.trusted, now)
	lane.weight, lane.mostWeight = s.weight, max(lane.mostWeight, s.weight)
	lane.bytes, lane.mostBytes = s.ask.Bytes, max(lane.mostBytes, s.ask.Bytes)
	g.noteProgress(lane)
}

// endRun stops the learning from a request.
func (g *Gate) endRun(s *stay) (now time.Duration) {
	now = g.readAllocatedIfDue()
	if s.running {
		s.running = false
		g.ledger.routes.End(&s.run, s.lane.line.Len() > 0, now)
	}
	return now
}

// End gives back what no reservation has drawn. The rest follows as those are released. It ends the context of a
// request of learnt cost.
func (r *Request) End() {
	r.gate.mu.Lock()
	r.gate.finish(&r.stay)
	r.gate.mu.Unlock()
	r.over.Store(true)
	if c := r.heeded.Load(); c != nil {
		c.cancel(nil)
	}
}

func (g *Gate) finish(s *stay) {
	l := &g.ledger
	if s.ended || !s.counted {
		return
	}
	l.giveBack(&l.admitted, s.undrawn, &l.released)
	l.holders--
	g.unlink(s)
	if s.waiters > 0 {
		g.queues.parked--
	}
	lane, now := s.lane, g.endRun(s)
	g.noteProgress(lane)
	if !l.negligible(max(lane.Committed()+lane.Cost(s.weight), l.admitted.bytes+s.ask.Bytes)) {
		g.refusals.turnover = now
	}
	if lane == s.ask.Route.lanes[smallLane].Load() {
		g.offerPasses(lane, now)
	}
	lane.ended = now
	s.ended, s.undrawn = true, 0
	g.afterRelease()
}
