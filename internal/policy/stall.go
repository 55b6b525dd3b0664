package policy

import "time"

// A program that nearly fits leaves no page cache for its own code, and then spends its time reading that back. Go's
// default passes that point at speed, and is killed. A heap that we hold back creeps up to it and stays, and lifting the limit
// changes nothing, since the program hardly allocates any more. So what the default would have taken is taken for it.

const (
	// The runtime starts a collection at this share of the way to its goal, or later,
	earliestTrigger = 0.7
	// and after this long in any case.
	forcedPeriod = 2 * time.Minute
)

type stallState struct {
	lasted time.Duration // less the time without
	stuck  bool          // that has reached StuckAfter

	// Since the default's next collection has been beyond the limit, and for forcedPeriod at most.
	window    time.Duration
	allocated int64
	outgrown  bool // the default would have been killed by now
}

// judgeStall returns the decision's Overdue.
func (t *tick) judgeStall(b bound, h heap) (overdue int64) {
	m, elapsed := &t.stall, min(t.elapsed, 2*maxWait)
	if t.sample.UsersMemoryLimit || b.kind != Kills || b.unenforced || b.need+share(h.baseRunway(), earliestTrigger) <= b.limit {
		m.window, m.allocated, m.outgrown = 0, 0, false
	} else if m.window += t.elapsed; m.window > forcedPeriod {
		m.window, m.allocated = 0, 0
	} else {
		// Twice the room, since the default's last collection may have come before the live heap was this large.
		m.allocated = min(m.allocated+increase(t.previous.Go.Allocated, t.sample.Go.Allocated), 4*b.limit)
		m.outgrown = m.outgrown || m.allocated > 2*(b.limit-b.need)
	}

	if !t.sample.Stalled || !t.cache.thrashing {
		m.lasted = max(m.lasted-elapsed, 0)
		m.stuck = m.stuck && m.lasted > 0
		return 0
	}
	if m.lasted += elapsed; m.lasted < StuckAfter {
		return 0
	}
	if m.lasted, m.stuck = StuckAfter/2, true; !m.outgrown {
		return 0
	}
	return max(b.room(), 0) + share(b.limit, reserveShare)
}
