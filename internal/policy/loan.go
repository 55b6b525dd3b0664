package policy

import "time"

// workingGrace is the least time that a program at work gets to meet a lower setting by itself.
const workingGrace = 20 * time.Millisecond

// loanState follows the spare memory that the heap holds, to tell when it should go back to the system.
type loanState struct {
	lent        int64 // the most extra heap since memory was last returned
	lately      bool  // some was lent since the program was last quiet
	tidied      bool  // memory has been returned in this quiet spell
	overLimit   streak
	lendingLess streak
}

func (m *loanState) note(extra int64, quiet bool) {
	m.lent, m.lately, m.tidied = max(m.lent, extra), m.lately || extra > 0, m.tidied && quiet
}

// extraHeap returns the runway that our GOGC adds.
func (t *tick) extraHeap(h heap, d Decision) int64 {
	if t.sample.UsersGCPercent {
		return 0
	}
	return h.runwayAt(d.Settings.GCPercent) - h.baseRunway()
}

// leastWorth returns the least memory that is worth a collection.
func (m *loanState) leastWorth(tightest bound) int64 {
	if m.lately {
		return min(2*tightest.noise(), heapMinimum) // what we took goes back under a limit of any size
	}
	return 2 * tightest.noise()
}

// mustGiveBack reports a heap that stays above its memory limit, or holds a loan that it should no longer have.
func (t *tick) mustGiveBack(all bounds, h heap, d Decision, extra int64) bool {
	m, tightest := &t.loan, all[all.tightest()]
	worth := m.leastWorth(tightest)
	m.overLimit.update(!t.sample.UsersMemoryLimit && t.sample.Go.Mapped-2*tightest.noise() > d.Settings.MemoryLimit, t.elapsed)

	// A program at work meets a lower setting by itself, within a collection or two, and its spare may be all live.
	surelySpare, grace := h.spare, time.Duration(0)
	if !t.activity.resting.holds {
		surelySpare, grace = t.sample.Go.Free, max(urgentPause*t.activity.cycleCost, workingGrace)
	}
	// What was lent goes back at once if something else wants it, and otherwise once the need has stayed lower.
	m.lendingLess.update(m.lent > 0 && extra <= m.lent/2, t.elapsed)
	wanted := d.Pressure != Normal || t.cache.thrashing || tightest.use > tightest.limit/2 || all[foundBound].rising || all[declaredBound].rising
	overLent := (m.lendingLess.lasted(quietAfter) || m.lendingLess.holds && wanted) && surelySpare > h.baseRunway()+extra+worth/2
	return h.spare > worth && (m.overLimit.lasted(grace) || overLent)
}

// mayTidy reports a program that has gone quiet with spare memory that we lent it, or that crowds its limit.
func (t *tick) mayTidy(tightest bound, h heap) bool {
	crowded := tightest.kind != Shared && tightest.use > tightest.limit/2
	return h.spare > t.loan.leastWorth(tightest) && t.activity.quiet() && !t.loan.tidied && (t.loan.lately || crowded)
}
