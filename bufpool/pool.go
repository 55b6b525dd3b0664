package bufpool

import (
	"container/list"
	"errors"
	"runtime"
	"sync"
	"time"
	"weak"

	"github.com/headroom/headroom"
)

// ErrClosed is the error of a request to a pool that has been closed.
var ErrClosed = errors.New("bufpool: the pool is closed")

// Options configure a [Pool].
type Options struct {
	// Budget is the most bytes that the pool holds, in use and idle together. A buffer counts as its size rounded up
	// to whole pages or, under a page, to a power of two from 64.
	//
	// A Budget of 0 follows the governor: the pool grows while the process has room, as [headroom.Reserve] judges it, and
	// prefers waiting to taking over half of the limit. With no governor it then has no bound, and warns of that.
	// With a negative budget every request fails.
	Budget int64

	// NoClear saves the time of clearing each buffer, which then may hold what an earlier owner wrote, as one from a
	// [sync.Pool] does. Set it only where every byte is written before it is read or sent.
	NoClear bool

	// Zero clears each buffer, which is the default. It overrides NoClear.
	Zero bool

	// Debug, if set, is told of each second release, write after release and buffer never released, with the lines
	// that got and released the buffer. It may be called from any goroutine. Writes are found by the time of
	// [Pool.Close]; a lost buffer is found by a GC, or by Close. The pool then reuses no memory, and is slow.
	Debug func(misuse error)
}

// A Pool lends buffers. It is made by [New], and is safe for concurrent use.
type Pool struct {
	hints    hints
	zero     bool
	debug    *debugger // nil unless Options.Debug is set
	governor governor
	maps     bool // large buffers are mapped
	unwatch  func()
	warned   sync.Once

	_ [cacheLine]byte // keeps what the fast path reads apart from what the slow path writes

	mu            sync.Mutex
	budget        int64
	size          int64    // all that counts against the budget: blocks, held or idle, and free pages
	freeList      freeList // idle blocks
	freePages     extents  // idle mapped memory that is resident, and belongs to no block
	unused        int64    // the least that freePages has held since the last sweep
	spare         *block   // headers without memory
	scratch       []*block
	queue         list.List // of *waiter
	stalled       bool      // see stallTime
	delayed       int64
	sweeper       *time.Timer // nil while there is nothing to sweep
	underPressure bool
	closed        bool

	slices slicePool
}

// New returns an empty pool. It may be called before the governor starts.
func New(opts Options) *Pool {
	return newPool(opts, process{}, canMap && !raceEnabled)
}

func newPool(opts Options, g governor, maps bool) *Pool {
	p := &Pool{hints: newHints(), budget: opts.Budget, zero: opts.Zero || !opts.NoClear, governor: g, maps: maps}
	p.slices.pool = p
	if opts.Debug != nil {
		p.debug, p.maps = newDebugger(opts.Debug), false
	}
	// The subscription must not keep alive a pool that was dropped without Close.
	self := weak.Make(p)
	p.unwatch = g.onPressure(func(s headroom.State) {
		if p := self.Value(); p != nil {
			p.setPressure(s.Pressure >= headroom.High && !s.Observing)
		}
	})
	runtime.AddCleanup(p, func(unwatch func()) { unwatch() }, p.unwatch)
	return p
}

// Close returns the idle memory to the system, and makes waiting and later requests fail with [ErrClosed]. Buffers
// that are out stay valid, and their memory is returned as they are released. The error is always nil, also for a
// second call. A pool that is dropped without Close returns its memory a few seconds later.
func (p *Pool) Close() error {
	p.unwatch()
	p.mu.Lock()
	defer p.unlock()
	p.closed = true
	p.trim()
	p.dropSpares()
	p.wakeAll()
	if p.sweeper != nil {
		p.sweeper.Stop()
		p.sweeper = nil
	}
	if p.debug != nil {
		p.debug.closing()
	}
	return nil
}

// unlock releases the lock, and only then calls the user's Debug, which may use the pool or panic.
func (p *Pool) unlock() {
	p.mu.Unlock()
	if p.debug != nil {
		p.debug.flush()
	}
}

// Stats describe a pool at one moment. Sizes are in bytes, rounded as the budget counts them.
type Stats struct {
	Budget  int64 // Options.Budget or, for a pool that follows the governor, half of the limit; 0 for no bound
	InUse   int64 // in buffers that have not been released
	Idle    int64 // kept for reuse
	Waiting int   // requests in the queue now
	Delayed int64 // requests that have had to wait, since New
}

// Stats returns the pool's figures. It visits every idle buffer, so call it for a scrape and not for each request.
func (p *Pool) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.freePages.bytes + p.freeList.idleBytes()
	stats := Stats{Budget: p.budget, InUse: p.size - idle, Idle: idle, Waiting: p.queue.Len(), Delayed: p.delayed}
	if p.budget == 0 {
		stats.Budget = share(p.governor.current())
	}
	return stats
}
