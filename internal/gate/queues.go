package gate

import (
	"container/list"
	"time"
)

// A queueKind names a queue. Each is first in, first out, and they are listed by priority.
type queueKind int

const (
	nested        queueKind = iota // reservations under a request, which holds memory while it waits
	smallRequests                  // which large ones do not hold up
	largeRequests
	reservations // which can wait longest
	queueCount
)

func (k queueKind) ofRequests() bool { return k == smallRequests || k == largeRequests }

// maxYield is how long the first reservation yields to requests, before they yield to it. This aging prevents starvation.
const maxYield = time.Second

type waiter struct {
	claim
	place  *list.Element // nil once it has left its queue
	joined time.Duration
	short  shortage // as last judged

	done   chan struct{} // closed once the rest is set
	ticket Ticket
	err    error
}

type queues struct {
	each    [queueCount]list.List
	served  [queueCount]time.Duration // when each last had a waiter granted
	waiting int

	cyclesWhenServed int64         // the runtime's count of collections, when the nested queue last moved
	deadlockedUntil  time.Duration // a deadlock was broken shortly before this, so another is likely
	parked           int           // requests in flight that have a nested waiter
}

func (l *queues) len() int { return l.waiting }

func (l *queues) first(kind queueKind) *waiter {
	if front := l.each[kind].Front(); front != nil {
		return front.Value.(*waiter)
	}
	return nil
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
func (g *Gate) ahead(kind queueKind) bool {
	return g.queues.waiting > 0 && (g.queues.each[kind].Len() > 0 || g.yields(kind, g.now()))
}

// yields reports whether a queue must wait for another. Requests do so for a reservation only while their ending
// could help it, since it may be waiting for something that takes hours.
func (g *Gate) yields(kind queueKind, now time.Duration) bool {
	queues, l := &g.queues, &g.ledger
	switch {
	case kind == nested:
		return false
	case kind == smallRequests:
		return queues.overdue(now) && l.ofRequests()-l.admitted.bytes > l.room.Capacity/10
	case queues.each[nested].Len() > 0:
		return true
	case kind == largeRequests:
		return queues.overdue(now) && !l.negligible(l.ofRequests())
	}
	return !queues.overdue(now) && queues.each[largeRequests].Len() > 0
}

func (l *queues) add(w *waiter) {
	w.place = l.each[w.queue].PushBack(w)
	l.waiting++
	if w.queue == nested {
		if w.request.waiters++; w.request.waiters == 1 && !w.request.ended {
			l.parked++
		}
	}
}

func (l *queues) remove(w *waiter) {
	l.each[w.queue].Remove(w.place)
	w.place = nil
	l.waiting--
	if w.queue == nested {
		if w.request.waiters--; w.request.waiters == 0 && !w.request.ended {
			l.parked--
		}
	}
}
