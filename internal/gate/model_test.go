package gate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A model is a semaphore that serves in order. On a machine where nothing is allocated, a gate must act just like it.
type model struct {
	limit         int64
	held, waiting []*modelled
}

type modelled struct {
	*call
	size int64
}

func (s *model) settle() {
	for len(s.waiting) > 0 {
		first, promised := s.waiting[0], int64(0)
		for _, holder := range s.held {
			promised += holder.size
		}
		capacity := s.limit * 95 / 100
		switch {
		case first.size > capacity:
			first.mustReturn(ErrTooLarge)
		case promised+first.size <= s.limit*89/100 || 100*promised <= capacity && promised+first.size <= s.limit*975/1000:
			first.mustReturn(nil)
			s.held = append(s.held, first)
		default:
			for _, waiter := range s.waiting {
				waiter.mustWait()
			}
			return
		}
		s.waiting = s.waiting[1:]
	}
}

func takeAny(random *rand.Rand, from *[]*modelled) *modelled {
	i := random.IntN(len(*from))
	taken := (*from)[i]
	*from = slices.Delete(*from, i, i+1)
	return taken
}

func TestAGateActsLikeItsModel(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			inBubble(t, func(m *machine) {
				random, s := rand.New(rand.NewPCG(seed, 0)), model{limit: m.limit}
				for step := 0; step < 150 || len(s.held) > 0; step++ {
					switch choice := random.IntN(10); {
					case choice < 4 && step < 150:
						size := 1 + random.Int64N(1<<random.IntN(11))
						if c := m.reserve(m.t.Context(), size); size > s.limit*95/100 {
							c.mustReturn(ErrTooLarge)
						} else {
							s.waiting = append(s.waiting, &modelled{c, size})
						}
					case choice < 8 && len(s.held) > 0:
						holder := takeAny(random, &s.held)
						holder.end()
						holder.end()
					case choice == 8 && len(s.waiting) > 0:
						waiter := takeAny(random, &s.waiting)
						waiter.cancel()
						waiter.mustReturn(context.Canceled)
					case choice == 9:
						s.limit = 200 * (1 + random.Int64N(8))
						m.limit = s.limit
						m.tick()
					}
					s.settle()
				}
				if m.tick(); m.counts.Promised != 0 || m.counts.Waiting != 0 {
					t.Errorf("left over: %+v", m.counts)
				}
			})
		})
	}
}

// Here calls really race: with each other, with their cancellation and with changes of the limit.
// A lost wake-up or a starved waiter hangs the test.
func TestRacingCallersStayInsideTheLimitAndAllFinish(t *testing.T) {
	m := newMachine(t)
	var inUse, finished atomic.Int64
	hold := func(size int64) {
		if now := inUse.Add(size); now > 975 {
			t.Errorf("%d MiB is in use", now)
		}
		runtime.Gosched()
		inUse.Add(-size)
		finished.Add(1)
	}
	var callers sync.WaitGroup
	for seed := range uint64(32) {
		callers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 1))
			for range 200 {
				ctx, cancel := context.WithCancel(m.t.Context())
				patient := random.IntN(3) > 0
				if !patient {
					go cancel()
				}
				if err := racingCall(ctx, m.Gate, random, hold); err != nil && patient {
					t.Error(err)
				}
				cancel()
			}
		})
	}
	done := make(chan struct{})
	go func() { callers.Wait(); close(done) }()
	for random := rand.New(rand.NewPCG(0, 2)); ; {
		select {
		case <-time.After(time.Millisecond):
			m.limit = 600 + 200*random.Int64N(3)
			m.tick()
		case <-done:
			if m.tick(); m.counts.Promised != 0 || m.counts.Waiting != 0 || m.ledger.holders != 0 || m.queues.parked != 0 || finished.Load() < 4000 {
				t.Errorf("%d finished, and %+v is left, with %+v", finished.Load(), m.counts, m.ledger)
			}
			return
		}
	}
}

func racingCall(ctx context.Context, g *Gate, random *rand.Rand, hold func(size int64)) error {
	if random.IntN(2) == 0 {
		request, ask := new(Request), Ask{Route: g.Route(fmt.Sprint(random.IntN(3))), Wait: time.Hour}
		if ask.Declared = random.IntN(2) == 0; ask.Declared {
			ask.Bytes = random.Int64N(200) * mib
		}
		if err := g.Admit(ctx, request, ask); err != nil {
			return err
		}
		defer request.End()
		ctx = request
	}
	size := 1 + random.Int64N(300)
	ticket, err := g.Acquire(ctx, size*mib)
	if err == nil {
		hold(size)
	}
	ticket.Release()
	return err
}
