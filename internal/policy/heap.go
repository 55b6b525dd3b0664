package policy

import "github.com/headroom/headroom/internal/bytesize"

// From the runtime's pacer (runtime/mgcpacer.go).
const (
	pacerShare    = 0.97             // of what GOMEMLIMIT leaves for the heap becomes its goal,
	pacerHeadroom = bytesize.MiB     // less at least this much
	heapMinimum   = 4 * bytesize.MiB // the least goal at GOGC=100; it scales with GOGC
)

// heap is Go's memory as the policy sees it. A runway is what can be allocated between two collections.
type heap struct {
	live, roots   int64
	peakLive      int64 // lately
	overhead      int64 // what GOMEMLIMIT counts beside objects: stacks, metadata and gaps that stay
	allocated     int64 // since the last collection
	growing       bool  // that collection found a quarter more alive than the one before
	transientGaps int64 // those that a sweep opens and allocation fills again, at their most
	openGaps      int64 // and as they are now
	spare         int64 // garbage and free pages
	untouched     int64 // mapped but not resident
	dormant       int64 // the part of untouched that has been so for a while
	basePercent   int   // GOGC without us; DefaultGCPercent if it is off
}

// heapState is what measureHeap remembers.
type heapState struct {
	gaps      gapsState
	dormant   dormantState
	allocated int64
	peakLive  int64
	growing   bool
}

func (t *tick) measureHeap() heap {
	g := t.sample.Go
	h := heap{live: g.Live, roots: g.Roots, basePercent: DefaultGCPercent}
	if t.sample.UsersGCPercent && g.Settings.GCPercent >= 0 {
		h.basePercent = g.Settings.GCPercent
	}
	automaticCycles := increase(t.previous.Go.Cycles-t.previous.Go.ForcedCycles, g.Cycles-g.ForcedCycles)
	gaps := t.heap.gaps.update(g.Unused, automaticCycles)
	h.overhead = max(g.Mapped-g.Objects-g.Unused-g.Free, 0) + gaps.least
	h.openGaps, h.transientGaps = max(g.Unused-gaps.least, 0), gaps.most-gaps.least
	h.spare = max(g.Mapped-h.core(), 0)

	if g.Cycles != t.previous.Go.Cycles {
		t.heap.allocated, t.heap.growing = 0, g.Live > t.previous.Go.Live+t.previous.Go.Live/4
	}
	t.heap.allocated = clamp(g.Objects-g.Live, 0, t.heap.allocated+increase(t.previous.Go.Allocated, g.Allocated))
	t.heap.peakLive = max(g.Live, min(share(t.heap.peakLive, 1-weight(t.elapsed, peakFall)), g.Mapped))
	h.allocated, h.peakLive, h.growing = t.heap.allocated, t.heap.peakLive, t.heap.growing

	h.untouched = max(g.Mapped-t.sample.GoResident-t.sample.Swapped, 0)
	h.dormant = t.heap.dormant.update(h.untouched, t.elapsed)
	return h
}

// core is what would be left of Go's memory after a collection.
func (h heap) core() int64 { return h.overhead + h.live }

// runwayAt returns the runway that a value of GOGC gives.
func (h heap) runwayAt(percent int) int64 {
	scale := float64(percent) / 100
	return int64(min(max(float64(h.live+h.roots)*scale, heapMinimum*scale-float64(h.live)), bytesize.Max))
}

// goalAfterTwoCycles returns the heap goal that follows a collection which frees nothing.
func (h heap) goalAfterTwoCycles(percent int) int64 {
	h.live += h.runwayAt(percent)
	return h.live + h.runwayAt(percent)
}

// percentFor is the inverse of runwayAt.
func (h heap) percentFor(runway int64) int {
	scale := min(float64(runway)/float64(max(h.live+h.roots, 1)), float64(h.live+runway)/heapMinimum)
	return int(clamp(100*scale, 0, 1e6))
}

// baseRunway is the runway that the program would have without us.
func (h heap) baseRunway() int64 { return h.runwayAt(h.basePercent) }

// shortRunway is the least runway left when room is made for memory that is only predicted. A heap that is small
// beside the limit would free little, and keeps its whole runway.
func (h heap) shortRunway(limit int64) int64 {
	return max(h.live/8, heapMinimum, min(h.baseRunway(), limit/16))
}

// limitFor returns the GOMEMLIMIT that leaves the given runway.
func (h heap) limitFor(runway int64) int64 {
	return h.overhead + share(h.live+runway, 1/pacerShare) + pacerHeadroom
}

// floorFor returns the GOMEMLIMIT that leaves the given runway even just after a sweep, when the runtime counts the
// most gaps against it.
func (h heap) floorFor(runway int64) int64 { return h.limitFor(runway) + h.transientGaps }

// runwayUnder is the inverse of limitFor.
func (h heap) runwayUnder(memoryLimit int64) int64 {
	return max(share(clamp(memoryLimit, 0, bytesize.Max)-h.overhead-pacerHeadroom, pacerShare)-h.live, 0)
}
