package policy

import "time"

// workingGrace is the least time that a program at work gets to meet a lower setting by itself.
const workingGrace = 20 * time.Millisecond

// extraHeapState tracks the extra heap that a raised GOGC has added, to tell when it should go back to the OS.
type extraHeapState struct {
	peak      int64 // the most extra heap since memory was last returned
	lately    bool  // there was some since the program was last idle
	released  bool  // memory has been returned in this idle period
	overLimit streak
	shrinking streak
}

func (m *extraHeapState) note(extra int64, quiet bool) {
	m.peak, m.lately, m.released = max(m.peak, extra), m.lately || extra > 0, m.released && quiet
}

// extraHeap returns the runway that our GOGC adds.
func (t *tick) extraHeap(h heap, d Decision) int64 {
	if t.sample.UsersGCPercent {
		return 0
	}
	return h.runwayAt(d.Settings.GCPercent) - h.baseRunway()
}

// minRelease returns the least memory that is worth a collection.
func (m *extraHeapState) minRelease(tightest bound) int64 {
	if m.lately {
		return min(2*tightest.noise(), heapMinimum) // what we took goes back under a limit of any size
	}
	return 2 * tightest.noise()
}

// mustRelease reports a heap that stays above its memory limit, or keeps extra heap that GOGC no longer allows.
func (t *tick) mustRelease(all bounds, h heap, d Decision, extra int64) bool {
	m, tightest := &t.extra, all[all.tightest()]
	worth := m.minRelease(tightest)
	m.overLimit.update(!t.sample.UsersMemoryLimit && t.sample.Go.Mapped-2*tightest.noise() > d.Settings.MemoryLimit, t.elapsed)

	// A program at work meets a lower setting by itself, within a collection or two, and its spare may be all live.
	surelySpare, grace := h.spare, time.Duration(0)
	if !t.activity.resting.holds {
		surelySpare, grace = t.sample.Go.Free, max(urgentPause*t.activity.cycleCost, workingGrace)
	}
	// Extra heap goes back at once if something else wants it, and otherwise once the need has stayed lower.
	m.shrinking.update(m.peak > 0 && extra <= m.peak/2, t.elapsed)
	wanted := d.Pressure != Normal || t.cache.thrashing || tightest.use > tightest.limit/2 || all[foundBound].rising || all[declaredBound].rising
	excess := (m.shrinking.lasted(quietAfter) || m.shrinking.holds && wanted) && surelySpare > h.baseRunway()+extra+worth/2
	return h.spare > worth && (m.overLimit.lasted(grace) || excess)
}

// mayReleaseIdle reports a program that has gone idle with extra heap, or with over half of its limit in use.
func (t *tick) mayReleaseIdle(tightest bound, h heap) bool {
	crowded := tightest.kind != Shared && tightest.use > tightest.limit/2
	return h.spare > t.extra.minRelease(tightest) && t.activity.quiet() && !t.extra.released && (t.extra.lately || crowded)
}
