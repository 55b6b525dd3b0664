package bufpool

import (
	"context"
	"sync"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/gate"
)

// governor is what a pool needs of the process's governor. Tests bring their own.
type governor interface {
	current() headroom.State
	onPressure(func(headroom.State)) (cancel func())
	acquire(ctx context.Context, bytes int64) (ticket, error)
	tryAcquire(ctx context.Context, bytes int64) (ticket, error)
	warnIfAbsent(*sync.Once)
}

// A ticket is a promise of room, which is kept once the memory is resident, or else released.
type ticket interface {
	Keep()
	Release()
}

// share returns how large a following pool should become, or 0 for no bound. The rest of the program needs room too,
// and would not get it from a pool whose waiters take each buffer as it is released.
func share(s headroom.State) int64 {
	if s.Observing || s.Stuck || s.Unenforced {
		return 0
	}
	return s.Limit / 2
}

type process struct{}

func (process) current() headroom.State                  { return headroom.Current() }
func (process) onPressure(f func(headroom.State)) func() { return headroom.OnPressure(f) }

func (process) acquire(ctx context.Context, bytes int64) (ticket, error) {
	return orNoTicket(gate.Process.Acquire(ctx, bytes))
}

func (process) tryAcquire(ctx context.Context, bytes int64) (ticket, error) {
	return orNoTicket(gate.Process.Probe(ctx, bytes))
}

func (process) warnIfAbsent(once *sync.Once) {
	gate.WarnIfUngoverned(once, "a buffer pool with no budget")
}

func orNoTicket(t gate.Ticket, err error) (ticket, error) {
	if err != nil {
		return nil, err
	}
	return &t, nil
}

// An acquisition waits in the governor's queue on a goroutine of its own, so that its waiter can look at each released buffer
// without losing its place there.
type acquisition struct {
	cancel   func()
	answered chan struct{} // closed once the rest is set
	ticket   ticket
	err      error
	admitted bool // it was made under an HTTP request
}

func acquireAsync(ctx context.Context, g governor, bytes int64) *acquisition {
	ctx, cancel := context.WithCancel(ctx)
	a := &acquisition{answered: make(chan struct{}), cancel: cancel, admitted: gate.Process.UnderRequest(ctx)}
	go func() {
		defer close(a.answered)
		defer cancel()
		a.ticket, a.err = g.acquire(ctx, bytes)
	}()
	return a
}

// withdraw leaves the governor's queue, and gives back a ticket that came too late. It waits for that, or the next
// waiter would find the queue still taken.
func (a *acquisition) withdraw() {
	a.cancel()
	if <-a.answered; a.ticket != nil {
		a.ticket.Release()
	}
}
