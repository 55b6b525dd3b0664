package bufpool

import (
	"context"
	"sync"
	"testing"

	"github.com/headroom/headroom"
)

const (
	SweepInterval     = sweepInterval
	StallTime         = stallTime
	KeptUnderPressure = keptUnderPressure
	LoanSize          = loanSize
	Tags              = tags
)

// A Maker returns a pool that is closed with the test, and the governor that it hears from.
type Maker func(*testing.T, Options) (*Pool, *FakeGovernor)

// EachMemory runs a test on heap memory and on mapped memory, whichever the build would choose.
func EachMemory(t *testing.T, test func(*testing.T, Maker)) {
	for _, memory := range []string{"heap", "mapped"} {
		t.Run(memory, func(t *testing.T) {
			if memory == "mapped" && !canMap {
				t.Skip("only Linux maps memory")
			}
			test(t, func(t *testing.T, opts Options) (*Pool, *FakeGovernor) {
				g := &FakeGovernor{changed: make(chan struct{})}
				g.pool = newPool(opts, g, memory == "mapped")
				t.Cleanup(func() { g.pool.Close() })
				return g.pool, g
			})
		})
	}
}

func (p *Pool) SetBudget(budget int64) {
	p.mu.Lock()
	defer p.unlock()
	p.budget = budget
	p.trim()
	p.wakeAll()
}

func (p *Pool) Sweeping() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sweeper != nil
}

// A FakeGovernor grants as many bytes as the test has given it. Kept tickets use them up.
type FakeGovernor struct {
	pool     *Pool
	pressure func(headroom.State)

	mu      sync.Mutex
	state   headroom.State
	room    int64
	refusal error // for the next one who waits
	tickets int
	changed chan struct{}
}

func (g *FakeGovernor) change(f func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f()
	close(g.changed)
	g.changed = make(chan struct{})
}

func (g *FakeGovernor) SetLimit(limit int64) {
	g.change(func() { g.state = headroom.State{Running: true, Limit: limit} })
}
func (g *FakeGovernor) SetUse(use int64)         { g.change(func() { g.state.Use.Total = use }) }
func (g *FakeGovernor) SetRoom(room int64)       { g.change(func() { g.room = room }) }
func (g *FakeGovernor) Refuse(err error)         { g.change(func() { g.refusal = err }) }
func (g *FakeGovernor) Publish(s headroom.State) { g.pressure(s) }

// Figures returns the room that is left, and how many tickets have not been ended.
func (g *FakeGovernor) Figures() (room int64, tickets int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.room, g.tickets
}

func (g *FakeGovernor) current() headroom.State {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.state
}

func (g *FakeGovernor) onPressure(f func(headroom.State)) func() {
	g.pressure = f
	return func() {}
}

func (g *FakeGovernor) warnIfAbsent(*sync.Once) {}

func (g *FakeGovernor) tryAcquire(_ context.Context, bytes int64) (ticket, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if bytes > g.room {
		return nil, headroom.ErrNoRoom
	}
	g.room -= bytes
	g.tickets++
	return fakeTicket{g, bytes}, nil
}

func (g *FakeGovernor) acquire(ctx context.Context, bytes int64) (ticket, error) {
	for {
		g.mu.Lock()
		changed, refusal := g.changed, g.refusal
		g.refusal = nil
		g.mu.Unlock()
		if refusal != nil {
			return nil, refusal
		}
		if t, err := g.tryAcquire(ctx, bytes); err == nil {
			return t, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

type fakeTicket struct {
	g     *FakeGovernor
	bytes int64
}

func (t fakeTicket) Keep()    { t.g.change(func() { t.g.tickets-- }) }
func (t fakeTicket) Release() { t.g.change(func() { t.g.tickets--; t.g.room += t.bytes }) }
