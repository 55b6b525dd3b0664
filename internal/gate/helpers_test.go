package gate

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom/headroom/internal/policy"
)

const mib = 1 << 20

// A machine stands in for a governed process. Its sizes are in MiB. With the limit of 1,000 that it starts with, 950
// can ever fit, the gates close at a use of 975, and a need of 890 is calm.
type machine struct {
	*Gate
	t testing.TB

	limit, live, garbage, free int64
	need, cycles               int64 // as of the last collection
	critical                   bool
	allocated                  atomic.Int64
	demand                     policy.Demand
	counts                     Counts
}

func newMachine(t testing.TB) *machine {
	m := &machine{Gate: New(), t: t, limit: 1000}
	m.Attach(m, false)
	m.tick()
	return m
}

// inBubble runs a test on a machine whose time is made up.
func inBubble(t *testing.T, test func(m *machine)) {
	synctest.Test(t, func(t *testing.T) {
		m := newMachine(t)
		defer m.Detach()
		test(m)
	})
}

func (m *machine) Measure()         {}
func (m *machine) Wake()            {}
func (m *machine) Allocated() int64 { return m.allocated.Load() }

func (m *machine) room() policy.Room {
	unused := m.limit*975/1000 - m.live - m.garbage - m.free
	return policy.Room{
		Bounded: true, Capacity: m.limit * 95 / 100 * mib, Unused: unused * mib, Heap: (unused + m.free) * mib,
		Most:           (m.limit*975/1000 - m.need) * mib,
		BeforeCritical: (m.limit*89/100 - m.need) * mib, Need: m.need * mib, Fresh: (m.live + m.garbage - m.need) * mib, Critical: m.critical,
	}
}

func (m *machine) tick() {
	var mark Mark
	mark, m.demand = m.Begin()
	m.counts = m.Update(mark, Measurement{Room: m.room(), Go: policy.Runtime{Allocated: m.Allocated(), Cycles: m.cycles}})
}

// pass lets time go by, with a tick at its end.
func (m *machine) pass(d time.Duration) {
	time.Sleep(d)
	m.tick()
	synctest.Wait()
}

func (m *machine) allocate(size int64) {
	m.live, m.free = m.live+size, max(m.free-size, 0)
	m.allocated.Add(size * mib)
}

func (m *machine) drop(size int64) { m.live, m.garbage = m.live-size, m.garbage+size }

// collect leaves the garbage's pages with the heap.
func (m *machine) collect() {
	m.need, m.free, m.garbage = m.live, m.free+m.garbage, 0
	m.cycles++
	m.tick()
}

func (m *machine) release() {
	m.garbage, m.free = 0, 0
	m.collect()
}

// fill adds memory that nobody reserved, and lets a collection see it.
func (m *machine) fill(size int64) {
	m.allocate(size)
	m.collect()
}

func (m *machine) mustTake(ctx context.Context, size int64) Ticket {
	m.t.Helper()
	ticket, err := m.TryAcquire(ctx, size*mib)
	if err != nil {
		m.t.Fatalf("%d MiB: %v; the ledger is %+v", size, err, m.ledger)
	}
	return ticket
}

func (m *machine) mustNotFit(size int64) {
	m.t.Helper()
	if _, err := m.TryAcquire(m.t.Context(), size*mib); !errors.Is(err, ErrNoRoom) {
		m.t.Fatalf("%d MiB: %v, want no room; the ledger is %+v", size, err, m.ledger)
	}
}

// declared is a request of so many MiB, on the one route that most tests need.
func (m *machine) declared(size int64, wait time.Duration) Ask {
	return Ask{Route: m.Route("declared"), Declared: true, Bytes: size * mib, Wait: wait}
}

func (m *machine) admit(ctx context.Context, ask Ask) (*Request, error) {
	request := new(Request)
	return request, m.Admit(ctx, request, ask)
}

func (m *machine) mustAdmit(size int64) (*Request, context.Context) {
	m.t.Helper()
	request, err := m.admit(m.t.Context(), m.declared(size, 0))
	if err != nil {
		m.t.Fatalf("a request of %d MiB: %v; the ledger is %+v", size, err, m.ledger)
	}
	return request, request
}

// admitAll admits requests until one is refused, up to a thousand.
func (m *machine) admitAll(size int64) (admitted []*Request) {
	for range 1000 {
		request, err := m.admit(m.t.Context(), m.declared(size, 0))
		if err != nil {
			break
		}
		admitted = append(admitted, request)
	}
	return admitted
}

// A call is one that may be waiting.
type call struct {
	t      testing.TB
	cancel func()
	done   chan struct{}
	end    func()
	err    error
}

func (m *machine) call(ctx context.Context, f func(context.Context) (func(), error)) *call {
	ctx, cancel := context.WithCancel(ctx)
	c := &call{t: m.t, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.end, c.err = f(ctx)
	}()
	synctest.Wait()
	return c
}

func (m *machine) reserve(ctx context.Context, size int64) *call {
	return m.call(ctx, func(ctx context.Context) (func(), error) {
		ticket, err := m.Acquire(ctx, size*mib)
		return ticket.Release, err
	})
}

func (m *machine) request(size int64, wait time.Duration) *call { return m.ask(m.declared(size, wait)) }

func (m *machine) ask(ask Ask) *call {
	return m.call(m.t.Context(), func(ctx context.Context) (func(), error) {
		request, err := m.admit(ctx, ask)
		return request.End, err
	})
}

func (c *call) answered() bool {
	synctest.Wait()
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *call) mustWait() *call {
	c.t.Helper()
	if c.answered() {
		c.t.Fatalf("the call has returned %v, and should be waiting", c.err)
	}
	return c
}

func (c *call) mustReturn(want error) *call {
	c.t.Helper()
	if !c.answered() {
		c.t.Fatalf("the call is waiting, and should have returned %v", want)
	}
	if !errors.Is(c.err, want) {
		c.t.Fatalf("the call returned %v, want %v", c.err, want)
	}
	return c
}
