package policy

import (
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

// Fewer collections delay finalizers and cleanups, and with them whatever they free: descriptors, C memory, handles of
// any kind. A program that leans on them by mistake works under Go's default, and must go on working.

const (
	// maxDelayedFinalizers is how many more of them a raised GOGC may keep waiting.
	maxDelayedFinalizers = 32
	// finalizerWindow is how slowly their highest rate is forgotten, since such work often comes in batches.
	finalizerWindow = 10 * time.Minute
	// sentinelsPerCycle do no more than mark a collection: ours, and one of some library.
	sentinelsPerCycle = 2

	// The first batch comes with no warning, so descriptors are also watched directly.
	descriptorRate   = 200_000 // opened in a second, at most
	leastDescriptors = 8192    // a lower limit can be used up between two ticks
)

// finalizerState estimates how many finalizers and cleanups come due for each byte allocated.
type finalizerState struct {
	queued, allocated int64 // since the collection before
	peakRate          float64
}

func (f *finalizerState) update(previous, now Sample, elapsed time.Duration) {
	f.peakRate *= 1 - weight(elapsed, finalizerWindow)
	f.queued = min(f.queued+increase(previous.Go.Finalizers, now.Go.Finalizers), bytesize.Max)
	f.allocated = min(f.allocated+increase(previous.Go.Allocated, now.Go.Allocated), bytesize.Max)
	if cycles := increase(previous.Go.Cycles, now.Go.Cycles); cycles > 0 {
		// The sweep queues them after a cycle has ended, so one more cycle's sentinels may be among them.
		rate := float64(f.queued-sentinelsPerCycle*(cycles+1)) / float64(max(f.allocated, heapMinimum))
		*f = finalizerState{peakRate: max(f.peakRate, rate)}
	}
}

// extraHeap returns the extra runway that would delay maxDelayedFinalizers.
func (f *finalizerState) extraHeap() int64 {
	return int64(maxDelayedFinalizers / max(f.peakRate, maxDelayedFinalizers/float64(bytesize.Max)))
}

// Descriptors are this process's file descriptors. A Limit of 0 is none, or unknown.
type Descriptors struct {
	Slots int64 // in the kernel's table: no fewer than were ever open at once
	Limit int64
}

func (d Descriptors) plentiful() bool {
	return d.Limit <= 0 || d.Limit >= leastDescriptors && d.Slots <= d.Limit/4
}

// safeWait returns the time in which half of plentiful descriptors could be opened.
func (d Descriptors) safeWait() time.Duration {
	if d.Limit <= 0 {
		return maxWait
	}
	return timeToFill(d.Limit/2, descriptorRate)
}
