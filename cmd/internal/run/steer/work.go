package steer

import (
	"cmp"
	"time"

	"github.com/headroom/headroom/cmd/internal/inspect"
)

// leastRateWindow is the least time over which the allocation rate is averaged.
const leastRateWindow = 50 * time.Millisecond

// A moment is one sample of a program.
type moment struct {
	inspect.Figures
	cpu    time.Duration // by the kernel
	at     time.Duration
	frozen time.Duration // by pauses for evidence, so far
}

// work follows what a program and its collector do. The runtime's times move only when a collection ends, and go by the
// clock.
type work struct {
	now, collected moment // the last sample, and the first after the last collection

	// Running counts, as of the last collection.
	collector, program time.Duration // CPU time
	paused             time.Duration
	stopped            int64         // collections that stopped the world
	cycleStops         bool          // the one under way does
	cycleFrozen        time.Duration // how long that one has been paused for evidence

	rate     float64       // bytes that it allocates in a second, when no collection holds it back
	markTime time.Duration // of the last collection, had every processor marked
	survival float64       // the share of new objects that the last collection added to the live heap
}

// update takes a sample. stops is whether the runtime has been told to stop the world since the last.
func (w *work) update(now moment, stops bool) {
	if now.cpu = max(now.cpu, w.now.cpu); !w.now.Marking {
		w.cycleStops = stops
	}
	if now.Marking || w.now.Marking {
		w.cycleFrozen += now.frozen - w.now.frozen
	}
	switch {
	case w.now.at == 0: // what came before has no time, and counts only as CPU
		w.collected.at = now.at
		fallthrough
	case now.Collections > w.collected.Collections:
		w.addCollections(w.collected, now, stops)
		w.collected, w.cycleFrozen = now, 0
	case !now.Marking && !w.now.Marking && now.at > w.now.at:
		// A burst that is shorter than a collection counts in part.
		elapsed := now.at - w.now.at
		rate := float64(now.Allocated-w.now.Allocated) / elapsed.Seconds()
		w.rate += (rate - w.rate) * min(elapsed.Seconds()/max(w.markTime, leastRateWindow).Seconds(), 1)
	}
	w.now = now
}

func (w *work) addCollections(then, now moment, stops bool) {
	cycles, processors := now.Collections-then.Collections, time.Duration(max(now.Processors, 1))
	all := max(now.Times.Collector-then.Times.Collector-w.cycleFrozen*processors, 0)
	busy, elapsed := max(all-(now.Times.IdleMark-then.Times.IdleMark), 0), max(now.at-then.at-(now.frozen-then.frozen), 0)
	if w.collector += all; now.Times.Program > 0 {
		w.program = now.Times.Program
	} else {
		// The kernel's time leaves out waiting for the CPU. The program ran at least while the collector did not.
		used := now.cpu - then.cpu
		w.program += max(used-all, min(used, elapsed-all/processors), 0)
	}

	stopped := int64(0)
	if stops {
		stopped = max(cycles-1, 0)
	}
	if w.cycleStops {
		stopped++
	}
	held, paused := min(busy/processors, elapsed), now.Paused-then.Paused
	if paused >= w.cycleFrozen { // it may have come while the world was stopped
		paused -= w.cycleFrozen
	}
	if stopped > 0 { // the runtime does not count that as a pause
		paused = max(paused, held*time.Duration(stopped)/time.Duration(cycles))
	}
	w.stopped, w.paused, w.cycleStops = w.stopped+stopped, w.paused+paused, stops

	if allocated := float64(now.Allocated - then.Allocated); cycles > 0 && allocated > 0 {
		w.markTime = cmp.Or(all/processors/time.Duration(cycles), w.markTime)
		// A sample comes some time after the collection's end, and what is newer has not been judged.
		judged := allocated - float64(now.Heap-now.Live) + float64(then.Heap-then.Live)
		w.survival = min(max(float64(now.Live-then.Live)/max(judged, 1), 0), 1)
		if elapsed > 0 {
			w.rate = max(w.rate/2, allocated/max(elapsed-held, elapsed/8).Seconds())
		}
	}
}

// marksConcurrently reports a collection under way that no setting can make stop the world any more.
func (w *work) marksConcurrently() bool { return w.now.Marking && !w.cycleStops }

// nextCollection returns what the next collection is expected to add to the live heap, and what the program would
// allocate during it if it were concurrent and the runtime's limiter had stopped the assists.
func (w *work) nextCollection() (growth, allocated int64) {
	f := w.now.Figures
	// A collection starts at seven tenths of the way to the goal, or later.
	grown := w.survival * max(0.7*float64(f.Goal-f.Live), float64(f.Heap-f.Live), 0)
	longer := 1 + min(grown/float64(max(f.Live, 1)), 1)
	// A program that has been filling its heap is slowed by page faults, and speeds up once it is full.
	faster := 1 + w.survival
	return int64(grown), int64(min(w.rate*faster*w.markTime.Seconds()*longer, 1<<50))
}
