package policy

import "time"

const (
	// A collection that we start is followed by a pause of this many times its cost.
	urgentPause = 4
	calmPause   = 20

	workingGrace = 20 * time.Millisecond

	// Under pressure the live heap is measured again after a pause that doubles while nothing changes. At Critical it
	// stays short; otherwise it grows until the cost is next to nothing.
	firstRecheck    = 100 * time.Millisecond
	criticalRecheck = 2 * time.Second
	highRecheck     = 5 * time.Second
	idlePause       = 2000
)

type actionMemory struct {
	sinceAction time.Duration
	acted       bool
	overLimit   streak
	lendingLess streak
	lent        int64 // the most extra heap since memory was last returned
	lentLately  bool  // some was lent since the program was last quiet
	tidied      bool  // memory has been returned in this quiet spell
	recheck     time.Duration
}

// chooseAction starts the collections that settings cannot: a lower limit starts none, so a program that has stopped
// allocating keeps its garbage, and its last figure for the live heap, for minutes.
func (t *tick) chooseAction(all bounds, h heap, d Decision) Action {
	m, tightest := &t.actions, all[all.tightest()]
	m.sinceAction = min(m.sinceAction+t.elapsed, time.Hour)
	extra := t.extraHeap(h, d)
	m.lent, m.lentLately = max(m.lent, extra), m.lentLately || extra > 0
	m.tidied = m.tidied && t.activity.quiet()
	if d.Pressure != t.decision.Pressure || !t.activity.resting.holds {
		m.recheck = firstRecheck
	}
	if tightest.limit == 0 || t.sample.UsersMemoryLimit && t.collectsByLimitAlone() {
		return Nothing
	}

	worth := 2 * tightest.noise()
	if m.lentLately {
		worth = min(worth, heapMinimum) // what we took goes back under a limit of any size
	}
	worthReleasing := h.spare > worth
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
	crowded := tightest.kind != Shared && tightest.use > tightest.limit/2

	action := Nothing
	switch {
	case worthReleasing && (m.overLimit.lasted(grace) || overLent) && t.paused(urgentPause):
		action, m.lent = Release, extra
	case worthReleasing && t.activity.quiet() && !m.tidied && (m.lentLately || crowded) && t.paused(calmPause):
		action, m.lent, m.lentLately, m.tidied = Release, extra, false, true
	case d.Pressure != Normal && tightest.outside < tightest.threshold(d.Pressure) && t.liveHeapIsStale(d):
		action, m.recheck = Collect, min(2*m.recheck, time.Hour)
	}
	if action != Nothing {
		m.sinceAction, m.acted = 0, true
	}
	return action
}

// extraHeap returns the runway that our GOGC adds.
func (t *tick) extraHeap(h heap, d Decision) int64 {
	if t.sample.UsersGCPercent {
		return 0
	}
	return h.runwayAt(d.Settings.GCPercent) - h.baseRunway()
}

func (t *tick) paused(times time.Duration) bool {
	return !t.actions.acted || t.actions.sinceAction >= max(times*t.activity.cycleCost, 2*minWait)
}

// liveHeapIsStale reports whether pressure may rest on a live heap that is long gone.
func (t *tick) liveHeapIsStale(d Decision) bool {
	recheck, cost := t.actions.recheck, t.activity.cycleCost
	after := clamp(recheck, calmPause*cost, max(highRecheck, idlePause*cost))
	switch working := !t.activity.resting.holds; {
	case working && (d.Stuck || d.Unenforced):
		return false // collecting for it would be the limit again, by other means
	case d.Pressure == Critical:
		after = max(min(recheck, criticalRecheck), urgentPause*cost)
	case working:
		after = max(after, highRecheck) // it will soon collect by itself
	}
	return t.activity.sinceCycle >= after && t.paused(urgentPause)
}
