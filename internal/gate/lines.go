package gate

import (
	"container/list"
	"time"
)

// A lineKind names a line. Each is served in order, and they are served in this order.
type lineKind int

const (
	nested        lineKind = iota // reservations under a request, which holds memory while it waits
	smallRequests                 // which nothing but each other holds up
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
	parked  int // requests in flight that have a nested waiter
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

// ahead reports whether a newcomer to a line has anyone to wait for.
func (l *lines) ahead(kind lineKind, now func() time.Duration) bool {
	return l.waiting > 0 && (l.each[kind].Len() > 0 || l.givesWay(kind, now()))
}

// givesWay reports whether a line must wait for another.
func (l *lines) givesWay(kind lineKind, now time.Duration) bool {
	if kind == nested || kind == smallRequests {
		return false
	}
	if l.each[nested].Len() > 0 {
		return true
	}
	reservation := l.first(reservations)
	senior := reservation != nil && l.stalled(reservation, now) >= seniority
	if kind == largeRequests {
		return senior
	}
	return !senior && l.each[largeRequests].Len() > 0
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
