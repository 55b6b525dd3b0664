package recorder

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/headroom/headroom/internal/recording"
)

// maxBetweenSamples bounds what a collector that runs back to back adds to the timeline.
const maxBetweenSamples = 16

// A gcWatcher notes the end of each GC. That costs a read of four metrics; a whole sample is asked for only where the
// live heap has jumped, which is the first sign of a burst.
type gcWatcher struct {
	started time.Time
	wake    func()

	mu       sync.Mutex
	stopped  bool
	metrics  [4]metrics.Sample
	pending  []recording.Collection
	drained  []recording.Collection
	number   int64
	forced   uint64
	wakeFrom int64 // the live heap that is worth a sample
}

// A sentinel is garbage whose finalizer marks a GC. The pointer keeps it from being batched with tiny objects.
type sentinel struct{ _ *byte }

func watchGC(started time.Time, wake func()) *gcWatcher {
	c := &gcWatcher{started: started, wake: wake, metrics: [...]metrics.Sample{
		{Name: "/gc/cycles/total:gc-cycles"}, {Name: "/gc/cycles/forced:gc-cycles"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/goal:bytes"},
	}}
	var ended func(*sentinel)
	ended = func(s *sentinel) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.stopped {
			runtime.SetFinalizer(s, ended)
			c.note()
		}
	}
	runtime.SetFinalizer(new(sentinel), ended)
	return c
}

func (c *gcWatcher) note() {
	metrics.Read(c.metrics[:])
	var values [len(c.metrics)]uint64
	for i, m := range c.metrics {
		if m.Value.Kind() == metrics.KindUint64 {
			values[i] = m.Value.Uint64()
		}
	}
	ended := recording.Collection{
		Time: time.Since(c.started), Number: int64(values[0]), Forced: values[1] > c.forced, Live: int64(values[2]), Goal: int64(values[3]),
	}
	if ended.Number == c.number {
		return
	}
	c.number, c.forced = ended.Number, values[1]
	c.pending = append(c.pending[:min(len(c.pending), maxBetweenSamples-1)], ended)
	if ended.Live >= c.wakeFrom {
		c.wake()
	}
}

// drain appends the GCs up to sample s. They are valid until the next call.
func (c *gcWatcher) drain(records []recording.Record, s recording.Sample) []recording.Record {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.Cycles > c.number { // finalizers are late, or one of the program's blocks them
		c.note()
	}
	c.wakeFrom = s.Live + max(min(s.Live/4, s.Limit/16), 4<<20)
	c.pending, c.drained = c.drained[:0], c.pending
	for i := range c.drained {
		records = append(records, &c.drained[i])
	}
	return records
}

func (c *gcWatcher) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = true
}
