package policy

import "time"

// Room is how much new work fits, under every limit that is held to. Sizes are in bytes, and a room is negative once
// it has been overdrawn.
type Room struct {
	Bounded  bool  // false if there is no such limit, and the rooms mean nothing
	Capacity int64 // more than this can never fit; 0 if there is no telling

	Unused int64 // memory that nothing occupies, so that anyone can have it
	Heap   int64 // what Go can allocate without a collection, which includes its free pages and gaps
	Most   int64 // what a collection could make of Unused, at best
	Calm   int64 // by how much Need may grow and stay clear of Critical pressure

	Need     int64 // the program's use that would be left after a collection
	Fresh    int64 // allocated since the last collection, and not in Need
	Critical bool
}

// Demand is what the gates tell of the work that they let through or hold back.
type Demand struct {
	Waiting  bool  // some waits, or was just refused
	Short    bool  // a collection might make room for it
	Unused   bool  // that room must be returned to the system
	Wanted   int64 // the most that is asked for at the head of a line
	Held     int64 // the part of the need that is taken to be promised, and so to be given back
	Owed     int64 // what is reserved and not yet seen in use, which garbage must keep clear of
	InFlight bool  // some was let through and has not ended
	Starved  bool  // requests are refused, and none begins or ends

	Granted, Ended int64 // running counts: of bytes, and of pieces of work
}

func (t *tick) measureRoom(all bounds, h heap) Room {
	g := t.sample.Go
	imminent := t.imminent(h)
	reusable := max(g.Free+max(g.Unused-h.lastingGaps, 0)-(h.untouched-imminent), 0)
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
		unused, most, calm := b.ceiling()-b.use, b.ceiling()-b.need, b.threshold(Critical)-b.depth(Critical)-b.need
		if room.Bounded {
			unused, most, calm = min(unused, room.Unused), min(most, room.Most), min(calm, room.Calm)
		}
		room.Bounded, room.Unused, room.Most, room.Calm = true, unused, most, calm
		room.Critical = room.Critical || b.pressure == Critical
	}
	room.Heap = room.Unused + reusable - imminent
	room.Calm -= min(imminent, h.live)
	return room
}

// imminent returns the pages that work in flight has allocated and is about to touch. Only then does the kernel count
// them, and on a busy machine that is seconds later.
func (t *tick) imminent(h heap) int64 {
	if !t.sample.Demand.InFlight {
		t.idlePages = h.untouched
	}
	t.idlePages = min(t.idlePages, h.untouched)
	t.idlePages += share(h.untouched-t.idlePages, weight(t.elapsed, time.Minute))
	return h.untouched - t.idlePages
}

// ceiling is the use at which the gates close. It lies inside the reserve, since a healthy heap fills all that is
// under it before every collection.
func (b bound) ceiling() int64 { return b.limit - b.reserve/2 }
