package policy

import (
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

// Room is how much new work fits, under every limit that is held to. Sizes are in bytes, and a room is negative once
// it has been overdrawn.
type Room struct {
	Bounded  bool  // false if there is no such limit, and the rooms mean nothing
	Capacity int64 // more than this can never fit; 0 if there is no telling

	Unused         int64 // memory that nothing occupies, so that anyone can have it
	Heap           int64 // what Go can allocate without a collection, which includes its free pages and gaps
	Most           int64 // what a collection could make of Unused, at best
	BeforeCritical int64 // by how much Need may grow and stay clear of Critical pressure

	Need     int64 // the program's use that would be left after a collection
	Fresh    int64 // allocated since the last collection, and not in Need
	Critical bool  // pressure is Critical, and not only by hysteresis
}

// Demand is what the gate reports of the work that it has admitted or queued.
type Demand struct {
	Waiting  bool  // some waits, or was just refused
	Short    bool  // a collection might make room for it
	Unused   bool  // that room must be returned to the system
	Wanted   int64 // the most that is asked for at the head of a queue
	Held     int64 // the part of the need that is taken to be promised, and so to be given back
	Owed     int64 // what is reserved and not yet seen in use, which garbage must keep clear of
	InFlight bool  // some was let through and has not ended
	Starved  bool  // for at least StuckAfter the requests of a route have been refused, and none has begun or ended
	Serving  bool  // the last request was let in, and no reservation waits

	Granted, Ended int64 // running counts: of bytes, and of pieces of work
}

func (t *tick) measureRoom(all bounds, h heap) Room {
	aboutToTouch := t.aboutToTouch(h)
	reusable := max(t.sample.Go.Free+h.openGaps-(h.untouched-aboutToTouch), 0)
	room := Room{Fresh: h.allocated}
	for _, b := range all {
		if b.limit == 0 || b.unenforced {
			continue
		}
		if capacity := b.limit - b.reserve; room.Capacity == 0 || capacity < room.Capacity {
			room.Capacity = capacity
		}
		room.Need = max(room.Need, b.need-b.others)
		if b.stuck {
			continue
		}
		unused, most, calm := t.ceiling(b)-b.use, t.ceiling(b)-b.need, b.threshold(Critical)-b.depth(Critical)-b.need
		if room.Bounded {
			unused, most, calm = min(unused, room.Unused), min(most, room.Most), min(calm, room.BeforeCritical)
		}
		room.Bounded, room.Unused, room.Most, room.BeforeCritical = true, unused, most, calm
		room.Critical = room.Critical || b.critical
	}
	room.Heap = room.Unused + reusable - aboutToTouch
	// Gaps cannot be returned, so work that has been turning into Go's objects would wait for them for ever.
	if t.flow.goesToTheHeap() && !all[foundBound].unsteady && !all[declaredBound].unsteady {
		room.Unused += min(h.openGaps, room.Capacity/16)
	}
	untouchedLive := min(aboutToTouch, h.live)
	room.Most, room.BeforeCritical, room.Need = room.Most-untouchedLive, room.BeforeCritical-untouchedLive, room.Need+untouchedLive
	return room
}

// aboutToTouch returns the pages that work in flight has allocated and is about to touch. Only then does the kernel count
// them, and on a busy machine that is seconds later.
func (t *tick) aboutToTouch(h heap) int64 {
	if !t.sample.Demand.InFlight {
		t.idlePages = h.untouched
	}
	t.idlePages = min(t.idlePages, h.untouched)
	t.idlePages += share(h.untouched-t.idlePages, weight(t.elapsed, time.Minute))
	return h.untouched - t.idlePages
}

// ceiling is the use at which the gate closes. It lies inside the reserve, since a healthy heap fills all that is
// under that before every collection. Like the default reserve, its margin shrinks as the live heap grows.
func (t *tick) ceiling(b bound) int64 {
	margin := b.reserve / 2
	if !t.config.Reserve.Set {
		margin = min(margin, max(share(b.limit-b.need, reserveOfSlack/2), 2*b.noise()))
	}
	return b.limit - margin
}

// gateBoundsHeap reports a heap that is short of room and expensive to collect, and that grows only through the gate and
// in small steps. The gate stops it at the ceiling, so it needs no margin. And since what is allocated during a GC
// survives it, a GC that waits for the gate to close frees twice as much.
func (t *tick) gateBoundsHeap(b bound) bool {
	demand := t.sample.Demand
	ungated := int64(min(t.flow.ungatedRate()*t.activity.cycleCost.Seconds(), bytesize.Max))
	return b.pressure != Normal && b.kind != Shared && t.activity.collectorShare >= 0.2 &&
		t.flow.gatedShare() >= 0.9 && demand.Held+demand.Owed <= b.reserve && ungated <= (b.limit-t.ceiling(b))/2
}
