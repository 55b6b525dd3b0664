package headroom

import (
	"runtime"
	"runtime/debug"

	"github.com/headroom/headroom/internal/policy"
)

// A collector starts collections, and tells when any has ended. It is under the governor's lock.
type collector struct {
	ended    chan *sentinel // after a collection, ours or the runtime's
	finished chan struct{}  // after one of ours, with its memory returned
	busy     bool
	started  int64
	finalize func(*sentinel)
}

// A sentinel is garbage whose finalizer marks a collection. It is reused, so nothing is allocated.
// The pointer keeps it from being batched with other tiny objects.
type sentinel struct{ _ *byte }

func newCollector() *collector {
	ended := make(chan *sentinel, 1)
	c := &collector{ended: ended, finished: make(chan struct{}, 1), finalize: func(s *sentinel) { ended <- s }}
	c.watch(new(sentinel))
	return c
}

// watch has s sent on c.ended after the next collection.
func (c *collector) watch(s *sentinel) { runtime.SetFinalizer(s, c.finalize) }

// start carries out an action beside the ticks, which must go on while it lasts. It does one at a time.
func (c *collector) start(action policy.Action) {
	if action == policy.Nothing || c.busy {
		return
	}
	c.busy = true
	c.started++
	go func() {
		if action == policy.Release {
			debug.FreeOSMemory()
		} else {
			runtime.GC()
		}
		c.finished <- struct{}{}
	}()
}

func (c *collector) wait() {
	if c.busy {
		<-c.finished
		c.busy = false
	}
}
