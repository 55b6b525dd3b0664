// Package gate holds work back until its memory fits. It stands behind headroom.Reserve, httpmem.Admit and a bufpool
// that follows the governor.
//
// It is admission control. To each of the governor's measurements it adds the bytes that it has promised, and those
// that may have been allocated since. Work that waits becomes demand, which the governor answers with GCs.
package gate

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/policy"
)

// Process is the gate of this process.
var Process = New()

// A Governor is what a gate needs of one.
type Governor interface {
	// Measure calls [Gate.Update] before it returns, unless it has only just done so.
	Measure()
	// Wake asks for an update soon, without waiting.
	Wake()
	// Allocated returns the runtime's running count of bytes. It is called under the gate's lock, and must be quick.
	Allocated() int64
}

// A Gate lets work through as memory allows. While no governor is attached it is open, and counts nothing.
type Gate struct {
	attached atomic.Bool
	born     time.Time
	routes   routeTable

	mu        sync.Mutex
	governor  Governor
	observing bool
	ledger    ledger
	queues    queues
	refusals  refusals
	counts    Counts
	spare     []*promise

	newest       *stay // of the requests in flight
	takeBackFrom int64 // the count of allocated bytes from which more may be taken back

	unseen                  int64         // bytes asked for since the figures were last known to be fresh
	measured, allocatedRead time.Duration // when the last update was, and the last reading of Allocated
	minInterval             time.Duration
}

// Counts are a gate's figures for people.
type Counts struct {
	Promised         int64 // bytes
	Waiting          int
	Delayed, Refused int64 // running counts; while observing, of what would have been
}

// Stalled returns how long the first reservation has waited without its queue being served.
func (g *Gate) Stalled() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	if w := g.queues.first(reservations); w != nil {
		return g.queues.stalled(w, g.now())
	}
	return 0
}

// New returns an open gate.
func New() *Gate {
	g := &Gate{born: time.Now()}
	g.routes.seed, g.routes.other.name = maphash.MakeSeed(), "(other)"
	return g
}

func (g *Gate) now() time.Duration { return time.Since(g.born) }

// Attach puts a governor in charge. Promises and waiters carry over from the last one.
// A gate that is observing counts what it would hold back, and lets it through.
func (g *Gate) Attach(governor Governor, observing bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.governor, g.observing = governor, observing
	g.attached.Store(true)
}

// Detach opens the gate.
func (g *Gate) Detach() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.attached.Store(false)
	g.governor, g.ledger.room, g.refusals = nil, policy.Room{}, refusals{}
	g.counts = Counts{}
	g.dispatch()
}

// Governed reports whether a governor is attached.
func (g *Gate) Governed() bool { return g.attached.Load() }

// A Mark is the moment before a measurement. What ends after it may have been missed.
type Mark struct{ kept, released int64 }

// Begin is called before each measurement.
func (g *Gate) Begin() (Mark, policy.Demand) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.ledger.mark(), g.demand()
}

// A Measurement is what the governor found.
type Measurement struct {
	Room        policy.Room
	Go          policy.Runtime
	MinInterval time.Duration // the least time until the next measurement
}

// Update takes a measurement that began at mark, and lets through what now fits.
func (g *Gate) Update(mark Mark, m Measurement) Counts {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.measured, g.minInterval, g.unseen = g.now(), m.MinInterval, 0
	g.ledger.update(mark, m, g.queues.requests, g.measured)
	g.takeBack()
	g.dispatch()
	counts := g.counts
	counts.Promised, counts.Waiting = g.ledger.inFlight(), g.queues.len()
	return counts
}

// refresh measures again before much is granted on old figures. An idle governor's are over a second old, and a busy
// program can keep its goroutine waiting. The lock is let go meanwhile.
func (g *Gate) refresh(bytes int64) {
	if g.unseen += bytes; g.unseen <= max(g.ledger.room.Unused/16, bytesize.MiB/4) {
		return
	}
	g.unseen = 0
	defer g.wake() // and the collector must leave room for what is granted
	if governor := g.governor; governor != nil && g.now()-g.measured >= g.minInterval {
		g.mu.Unlock()
		defer g.mu.Lock()
		governor.Measure()
	}
}

// readAllocated brings the figures up to date with Go's own allocation, at a hundredth of the cost of a measurement.
func (g *Gate) readAllocated() {
	if g.governor != nil {
		g.allocatedRead = g.now()
		g.ledger.readAllocated(g.governor.Allocated(), g.allocatedRead)
	}
}
