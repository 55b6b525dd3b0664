package gate

import (
	"context"
	"time"

	"github.com/headroom/headroom/internal/routecost"
)

const (
	// DefaultWait is how long a request waits for room, unless the program says otherwise.
	DefaultWait = 500 * time.Millisecond

	// Once a request has timed out, there is a standing queue, as CoDel calls it. A long wait then gains nothing and
	// holds a connection's memory, so the timeout is divided until refusals have stopped for a while.
	overloadedWaitDivisor = 10
	overloadLasts         = time.Second

	// patienceReview is how often a request that waits beyond its timeout asks whether it still should.
	patienceReview = 50 * time.Millisecond
)

// overload is when a lane's refusals began, and until when they count.
type overload struct{ since, until time.Duration }

func (o *overload) note(now time.Duration) {
	if !o.recent(now) {
		o.since = now
	}
	o.until = now + overloadLasts
}

func (o overload) lasts(now time.Duration) bool { return now < o.until }

func (o overload) recent(now time.Duration) bool {
	return o.until > 0 && now < o.until+routecost.Patience
}

// proved reports refusals that have gone on for too long to be put down to a slow start.
func (o overload) proved(now time.Duration) bool {
	return o.recent(now) && now-o.since >= routecost.Patience
}

// crowded reports a line whose connections take memory that its route's requests could use. Once memory is short, the more
// those have been found to hold, the fewer may wait.
func (g *Gate) crowded(c claim) bool {
	if c.queue != learntRequests || c.request.counted {
		return false
	}
	lane, capacity := c.request.lane, g.ledger.room.Capacity
	most := capacity / 3
	if !g.ledger.calm() {
		most = max(most-2*lane.Found(), capacity/64)
	}
	return lane.line.Len() > 0 && int64(lane.line.Len())*routecost.Overhead > most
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
			timer.Reset(patienceReview)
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
	overdue := now-w.joined >= routecost.Patience
	if w.place != nil && overdue {
		g.dispatch()
	}
	if w.place == nil || !overdue && g.patient(w.claim, now) {
		return false
	}
	g.queues.remove(w)
	g.refuse(w.claim, max(w.short, ofPromises))
	w.request.lane.overload.note(now)
	g.dispatch()
	return true
}

// patient reports a request that should wait beyond its timeout, since it is not known that its route is overloaded.
func (g *Gate) patient(c claim, now time.Duration) bool {
	if c.queue != learntRequests || g.crowded(c) {
		return false
	}
	s := c.request
	switch verdict, _ := g.ledger.verdict(c); {
	case s.counted || verdict == routecost.SlowStart || verdict == routecost.Full && s.lane.Running() == 0:
		return true
	case verdict == routecost.Full:
		return s.lane.backlog && !s.lane.overload.recent(now)
	case verdict == routecost.Doubtful || verdict == routecost.Fits:
		return !s.lane.overload.proved(now) || g.ledger.calm() || s.lane.Blamed()
	}
	return false
}
