package gate

import (
	"container/list"
	"time"
)

// A lineKind names a line. Each is served in order, and they are served in this order.
type lineKind int

const (
	nested        lineKind = iota // reservations under a request, which holds memory while it waits
	smallRequests                 // which large ones do not hold up
	largeRequests
	reservations // which can wait longest
	lineCount
)

func (k lineKind) ofRequests() bool { return k == smallRequests || k == largeRequests }

// seniority is how long the first reservation gives way to requests, before they give way to it.
const seniority = time.Second

type waiter struct {
	claim
	place  *list.Element // nil once it has left its line
	joined time.Duration
	short  shortage // as last judged

	done   chan struct{} // closed once the rest is set
	ticket Ticket
	err    error
}

type lines struct {
	each    [lineCount]list.List
	served  [lineCount]time.Duration // when each last had a waiter granted
	waiting int

	cyclesWhenServed int64         // the runtime's count of collections, when the nested line last moved
	deadlockedUntil  time.Duration // a deadlock was broken shortly before this, so another is likely
	parked           int           // requests in flight that have a nested waiter
}

func (l *lines) len() int { return l.waiting }

func (l *lines) first(kind lineKind) *waiter {
	if front := l.each[kind].Front(); front != nil {
		return front.Value.(*waiter)
	}
	return nil
}

// stalled returns how long w has waited without its line being served.
func (l *lines) stalled(w *waiter, now time.Duration) time.Duration {
	return now - max(w.joined, l.served[w.line])
}

// senior reports a reservation that has given way for long enough.
func (l *lines) senior(now time.Duration) bool {
	first := l.first(reservations)
	return first != nil && l.stalled(first, now) >= seniority
}

// ahead reports whether a newcomer to a line has anyone to wait for.
func (g *Gate) ahead(kind lineKind) bool {
	return g.lines.waiting > 0 && (g.lines.each[kind].Len() > 0 || g.givesWay(kind, g.now()))
}

// givesWay reports whether a line must wait for another. Requests do so for a reservation only while their ending
// could help it, since it may be waiting for something that takes hours.
func (g *Gate) givesWay(kind lineKind, now time.Duration) bool {
	lines, l := &g.lines, &g.ledger
	switch {
	case kind == nested:
		return false
	case kind == smallRequests:
		return lines.senior(now) && l.ofRequests()-l.admitted.bytes > l.room.Capacity/10
	case lines.each[nested].Len() > 0:
		return true
	case kind == largeRequests:
		return lines.senior(now) && !l.slight(l.ofRequests())
	}
	return !lines.senior(now) && lines.each[largeRequests].Len() > 0
}

func (l *lines) add(w *waiter) {
	w.place = l.each[w.line].PushBack(w)
	l.waiting++
	if w.line == nested {
		if w.request.waiters++; w.request.waiters == 1 && !w.request.ended {
			l.parked++
		}
	}
}

func (l *lines) remove(w *waiter) {
	l.each[w.line].Remove(w.place)
	w.place = nil
	l.waiting--
	if w.line == nested {
		if w.request.waiters--; w.request.waiters == 0 && !w.request.ended {
			l.parked--
		}
	}
}
