package gate

import (
	"container/list"
	"slices"
	"time"

	"github.com/headroom/headroom/internal/routecost"
)

// A queueKind names a queue. Each is first in, first out, and they are listed by priority.
type queueKind int

const (
	nested        queueKind = iota // reservations under a request, which holds memory while it waits
	smallRequests                  // which large ones do not hold up
	largeRequests
	learntRequests // which wait in a line for each lane
	reservations   // which can wait longest
	queueCount
)

func (k queueKind) ofRequests() bool { return k != nested && k != reservations }

// maxYield is how long the first reservation yields to requests, before they yield to it. This aging prevents starvation.
const maxYield = time.Second

type waiter struct {
	claim
	place   *list.Element // nil once it has left its queue
	joined  time.Duration
	short   shortage // as last judged
	verdict routecost.Verdict

	done   chan struct{} // closed once the rest is set
	ticket Ticket
	err    error
}

type queues struct {
	each              [queueCount]list.List
	served            [queueCount]time.Duration // when each last had a waiter granted
	lanes             []*lane                   // those with waiters
	waiting, requests int                       // all waiters, and those that are requests

	cyclesWhenServed int64         // the runtime's count of collections, when the nested queue last moved
	deadlockedUntil  time.Duration // a deadlock was broken shortly before this, so another is likely
	parked           int           // requests in flight that have a nested waiter
}

func (l *queues) len() int { return l.waiting }

func (l *queues) first(kind queueKind) *waiter { return firstIn(&l.each[kind]) }

func firstIn(line *list.List) *waiter {
	if front := line.Front(); front != nil {
		return front.Value.(*waiter)
	}
	return nil
}

// firsts yields the first waiter of each line.
func (l *queues) firsts(yield func(*waiter) bool) {
	for kind := range queueCount {
		if w := l.first(kind); w != nil && !yield(w) {
			return
		}
	}
	for _, lane := range l.lanes {
		if !yield(firstIn(&lane.line)) {
			return
		}
	}
}

func (l *queues) lineOf(c claim) *list.List {
	if c.queue == learntRequests {
		return &c.request.lane.line
	}
	return &l.each[c.queue]
}

// stalled returns how long w has waited without its queue being served.
func (l *queues) stalled(w *waiter, now time.Duration) time.Duration {
	return now - max(w.joined, l.served[w.queue])
}

// overdue reports a reservation that has yielded for long enough.
func (l *queues) overdue(now time.Duration) bool {
	first := l.first(reservations)
	return first != nil && l.stalled(first, now) >= maxYield
}

// ahead reports whether a newcomer to a queue has anyone to wait for.
func (g *Gate) ahead(c claim) bool {
	return g.queues.waiting > 0 && (g.queues.lineOf(c).Len() > 0 || g.yields(c, g.now()))
}

// yields reports whether a claim must wait for another queue. Requests do so for a reservation only while their ending
// could help it, since it may be waiting for something that takes hours.
func (g *Gate) yields(c claim, now time.Duration) bool {
	queues, l := &g.queues, &g.ledger
	switch c.queue {
	case nested, smallRequests:
		return false
	case reservations:
		return !queues.overdue(now) && (queues.each[largeRequests].Len() > 0 || len(queues.lanes) > 0 && !l.negligible(l.routes.Committed())) ||
			queues.each[nested].Len() > 0
	case learntRequests:
		lane := c.request.lane
		if !c.request.counted && lane.overload.recent(now) && l.routes.Hushed(&lane.Route) {
			return true
		}
		if c.request.counted || l.light(lane, lane.Cost(c.request.weight)) {
			return false
		}
		if lane.Committed() > l.room.Capacity/16 && !(c.waited >= routecost.Patience && l.calm()) && g.crowdsOut(lane) {
			return true
		}
	}
	return queues.each[nested].Len() > 0 || queues.overdue(now) && !l.negligible(l.ofRequests())
}

// crowdsOut reports whether a lane must make room for a waiter of another, which holds less or costs much less. While memory is
// calm it does not for a mere doubt, since its own backlog would then fill the memory.
func (g *Gate) crowdsOut(lane *lane) bool {
	for w := range g.queues.firsts {
		if !w.queue.ofRequests() || w.short < ofHeap || w.request.lane == lane {
			continue
		}
		other := w.request.lane
		if w.queue != learntRequests {
			if other.Running() == 0 && !g.ledger.cannotFit(w.bytes) {
				return true
			}
		} else if (w.verdict == routecost.Full || w.verdict == routecost.Doubtful && !g.ledger.calm()) && other.Precedes(&lane.Route) {
			return true
		}
	}
	return false
}

func (l *queues) add(w *waiter) {
	line := l.lineOf(w.claim)
	if w.queue == learntRequests && line.Len() == 0 {
		l.lanes = append(l.lanes, w.request.lane)
	}
	if w.queue == learntRequests && w.request.counted {
		w.place = line.PushFront(w) // it holds memory while it waits
	} else {
		w.place = line.PushBack(w)
	}
	if l.waiting++; w.queue.ofRequests() {
		l.requests++
	}
	if w.queue == nested {
		if w.request.waiters++; w.request.waiters == 1 && !w.request.ended {
			l.parked++
		}
	}
}

func (l *queues) remove(w *waiter) {
	line := l.lineOf(w.claim)
	line.Remove(w.place)
	if w.queue == learntRequests && line.Len() == 0 {
		w.request.lane.backlog = false
		i := slices.Index(l.lanes, w.request.lane)
		l.lanes = slices.Delete(l.lanes, i, i+1)
	}
	w.place = nil
	if l.waiting--; w.queue.ofRequests() {
		l.requests--
	}
	if w.queue == nested {
		if w.request.waiters--; w.request.waiters == 0 && !w.request.ended {
			l.parked--
		}
	}
}
