package policy

import "time"

// A program that nearly fits leaves no page cache for its own code, and then spends its time reading that back. Go's
// default passes that point at speed, and is killed. A heap that we hold back creeps up to it and stays, and lifting the limit
// changes nothing, since the program hardly allocates any more. So what the default would have taken is taken for it.

type stallState struct {
	lasted    time.Duration // less the time without
	stuck     bool          // that has reached StuckAfter
	byDefault defaultRun
}

// judgeStall returns the decision's Overdue.
func (t *tick) judgeStall(b bound, h heap) (overdue int64) {
	m, elapsed := &t.stall, min(t.elapsed, 2*maxWait)
	m.byDefault.update(t.previous, t.sample, b, h, t.elapsed)
	if !t.sample.Stalled || !t.cache.thrashing {
		m.lasted = max(m.lasted-elapsed, 0)
		m.stuck = m.stuck && m.lasted > 0
		return 0
	}
	if m.lasted += elapsed; m.lasted < StuckAfter {
		return 0
	}
	if m.lasted, m.stuck = StuckAfter/2, true; !m.byDefault.killed {
		return 0
	}
	return max(b.room(), 0) + share(b.limit, reserveShare)
}
