package gate

import (
	"context"
	"fmt"
)

// errTakenBack is the cause of a request's context that the gate has cancelled.
var errTakenBack = fmt.Errorf("%w: the request was cancelled, since those in flight were about to outgrow it", ErrNoRoom)

// A cancellable is the context that a request of learnt cost turns into once its work asks whether to go on. Work that
// never asks pays nothing, and is never taken back.
type cancellable struct {
	context.Context
	cancel context.CancelCauseFunc
}

// Done implements [context.Context].
func (r *Request) Done() <-chan struct{} { return r.heed().Done() }

// Err implements [context.Context].
func (r *Request) Err() error { return r.heed().Err() }

func (r *Request) heed() context.Context {
	if r.ask.Declared {
		return r.Context
	}
	if r.heeded.Load() == nil {
		ctx, cancel := context.WithCancelCause(r.Context)
		if !r.heeded.CompareAndSwap(nil, &cancellable{ctx, cancel}) || r.over.Load() {
			cancel(nil)
		}
	}
	return r.heeded.Load().Context
}

// TakenBack reports a request that was cancelled to save the process. What its work answered cannot be relied on.
func (r *Request) TakenBack() bool { return r.takenBack.Load() }

// takeBack is the last resort. It cancels the newer half of the requests of a route that is about to outgrow the memory,
// and does so again for as long as the process goes on allocating.
func (g *Gate) takeBack() {
	l := &g.ledger
	if !l.room.Bounded || g.observing || l.allocated < g.takeBackFrom {
		return
	}
	route := l.routes.Overrun(l.ceiling(), l.room.Fresh)
	if route == nil {
		return
	}
	var heeding []*stay
	for s := g.newest; s != nil; s = s.older {
		if &s.lane.Route == route && s.heeded.Load() != nil && !s.takenBack.Load() {
			heeding = append(heeding, s)
		}
	}
	for _, s := range heeding[:(len(heeding)+1)/2] {
		s.takenBack.Store(true)
		s.heeded.Load().cancel(errTakenBack)
		g.countRefusal(s.claim())
	}
	if len(heeding) > 0 {
		l.routes.TakenBack(route)
	}
	g.takeBackFrom = l.allocated + l.room.Capacity/32
}

// link adds a request to the list of those in flight.
func (g *Gate) link(s *stay) {
	if s.older, g.newest = g.newest, s; s.older != nil {
		s.older.newer = s
	}
}

func (g *Gate) unlink(s *stay) {
	if s.older != nil {
		s.older.newer = s.newer
	}
	if s.newer != nil {
		s.newer.older = s.older
	} else {
		g.newest = s.older
	}
	s.older, s.newer = nil, nil
}
