package bufpool

import (
	"container/list"
	"context"
	"errors"
	"time"

	"github.com/headroom/headroom"
)

// stallTime is how long a request waits at the head of a following pool's queue before the queue counts as stalled.
// Everyone in it then asks the governor, and may take the pool over its share. Otherwise a program that needs more than
// half of its limit at once would hang, as would a request whose own reservation keeps the one before it waiting.
const stallTime = time.Second

// A waiter is a request in the queue. Only the first may take memory, and it serves itself: nothing is ever granted to a
// waiter that has gone, and whoever leaves wakes the next.
type waiter struct {
	place   *list.Element
	wake    chan struct{}
	stall   *time.Timer
	pending *acquisition // the request that is with the governor, or nil
}

func (w *waiter) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (p *Pool) wakeFirst() {
	if first := p.queue.Front(); first != nil {
		first.Value.(*waiter).signal()
	}
}

func (p *Pool) wakeAll() {
	for e := p.queue.Front(); e != nil; e = e.Next() {
		e.Value.(*waiter).signal()
	}
}

// wait joins the queue, and returns once the request is served or has failed. It lets go of the lock meanwhile.
func (p *Pool) wait(ctx context.Context, r *request) error {
	w := &waiter{wake: make(chan struct{}, 1)}
	w.place = p.queue.PushBack(w)
	p.delayed++
	defer p.leave(w)

	for {
		first := p.queue.Front() == w.place
		lack := poolRoom
		if first || r.ticket != nil {
			var err error
			if lack, err = p.take(ctx, r); lack == nothing || err != nil {
				// Memory is going round again if a waiter was served without growth.
				p.stalled = p.stalled && r.ticket != nil
				return err
			}
		}
		if p.budget == 0 && first && w.stall == nil {
			w.stall = time.NewTimer(stallTime)
		}
		if w.pending == nil && (lack == processRoom || p.stalled) {
			w.pending = acquireAsync(ctx, p.governor, r.total)
		}
		if err := p.sleep(ctx, w, r); err != nil {
			return err
		}
		if err := p.measure(r); err != nil {
			return err
		}
	}
}

// sleep waits, without the lock, for a reason to try again.
func (p *Pool) sleep(ctx context.Context, w *waiter, r *request) error {
	var stall <-chan time.Time
	if w.stall != nil {
		stall = w.stall.C
	}
	var answered <-chan struct{}
	if w.pending != nil {
		answered = w.pending.answered
	}

	p.mu.Unlock()
	select {
	case <-ctx.Done():
		p.mu.Lock()
	case <-w.wake:
		p.mu.Lock()
	case <-stall:
		p.mu.Lock()
		p.stalled = true
		p.wakeAll()
	case <-answered:
		p.mu.Lock()
		ask := w.pending
		w.pending, r.ticket = nil, ask.ticket
		// Requests that each hold a buffer and wait for another get on only if one of them fails.
		if ask.err != nil && (ask.admitted || !errors.Is(ask.err, headroom.ErrNoRoom) || !p.releasesCouldServe(r)) {
			return ask.err
		}
	}
	return ctx.Err()
}

// releasesCouldServe reports whether a request that the governor has refused would fit once the pool's buffers are
// back. The governor takes those for memory that stays.
func (p *Pool) releasesCouldServe(r *request) bool {
	s := p.governor.current()
	stays := s.Use.Total - s.Work.Promised - p.size
	margin := s.Limit / 16 // over the governor's default, since an error is better than a wait with no end
	return r.total <= p.size || p.size > 0 && stays+r.total <= s.Limit-margin
}

func (p *Pool) leave(w *waiter) {
	p.queue.Remove(w.place)
	p.wakeFirst()
	if w.stall != nil {
		w.stall.Stop()
	}
	if w.pending != nil {
		w.pending.withdraw()
	}
	if p.underPressure && p.queue.Len() == 0 {
		p.trim() // what was kept for the waiters
	}
}
