package policy

import "time"

const (
	// The runtime starts a collection at this share of the way to its goal, or later,
	earliestTrigger = 0.7
	// and after this long in any case.
	forcedPeriod = 2 * time.Minute
)

// A defaultRun follows what would have become of the program with no memory limit set. It looks for proof of a kill.
//
// Take a time in which a collection would put the next one beyond the limit. Once garbage has filled the room, that run has
// died or collected. If garbage fills it again before a collection is forced, it has died.
type defaultRun struct {
	window    time.Duration // of that time, up to forcedPeriod
	garbage   int64         // with what no collection has judged yet
	collected bool          // if it lives
	killed    bool
}

func (m *defaultRun) update(previous, now Sample, b bound, h heap, elapsed time.Duration) {
	// That run has no supervisor, and may fill the gaps that stay in this one.
	room := b.limit - b.need + now.Supervisor + (now.Go.Unused - h.openGaps)
	canDie := b.kind == Kills && !b.unenforced && now.Swapped == 0 && share(h.baseRunway(), earliestTrigger) > room
	if now.UsersMemoryLimit || !canDie {
		*m = defaultRun{}
		return
	}
	if m.window += elapsed; m.window > forcedPeriod {
		*m = defaultRun{killed: m.killed}
		return
	}
	m.garbage += increase(previous.Go.Allocated, now.Go.Allocated) - increase(previous.Go.Live, now.Go.Live)
	m.garbage = clamp(m.garbage, 0, 2*b.limit)
	switch {
	case now.Go.ForcedCycles != previous.Go.ForcedCycles: // the program may have asked for it
		m.garbage = 0
	case m.garbage > room:
		m.garbage, m.collected, m.killed = 0, true, m.killed || m.collected
	}
}
