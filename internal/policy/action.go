package policy

import "time"

const (
	// A collection that we start is followed by a pause of this many times its cost.
	urgentPause      = 4
	idleReleasePause = 20

	// Under pressure the live heap is measured again after a pause that doubles while nothing changes. At Critical it
	// stays short; otherwise it grows until the cost is next to nothing.
	firstRecheck    = 100 * time.Millisecond
	criticalRecheck = 2 * time.Second
	highRecheck     = 5 * time.Second
	idlePause       = 2000
)

type actionState struct {
	sinceAction time.Duration
	acted       bool
	recheck     time.Duration
}

// chooseAction starts the collections that settings cannot: a lower limit starts none, so a program that has stopped
// allocating keeps its garbage, and its last figure for the live heap, for minutes.
func (t *tick) chooseAction(all bounds, h heap, d Decision) Action {
	m, tightest := &t.actions, all[all.tightest()]
	m.sinceAction = min(m.sinceAction+t.elapsed, time.Hour)
	extra := t.extraHeap(h, d)
	t.extra.note(extra, t.activity.quiet())
	if d.Pressure != t.decision.Pressure || !t.activity.resting.holds {
		m.recheck = firstRecheck
	}
	if tightest.limit == 0 || t.sample.UsersMemoryLimit && t.collectsByLimitAlone() {
		return Nothing
	}

	action := Nothing
	switch {
	case t.mustRelease(all, h, d, extra) && t.paused(urgentPause):
		action, t.extra.peak = Release, extra
	case t.mayReleaseIdle(tightest, h) && t.paused(idleReleasePause):
		action, t.extra.peak, t.extra.lately, t.extra.released = Release, extra, false, true
	case d.Pressure != Normal && tightest.outside < tightest.threshold(d.Pressure) && t.liveHeapIsStale(d):
		action, m.recheck = Collect, min(2*m.recheck, time.Hour)
	}
	if action != Nothing {
		m.sinceAction, m.acted = 0, true
	}
	return action
}

func (t *tick) paused(times time.Duration) bool {
	return !t.actions.acted || t.actions.sinceAction >= max(times*t.activity.cycleCost, 2*minWait)
}

// liveHeapIsStale reports whether pressure may rest on a live heap that is long gone.
func (t *tick) liveHeapIsStale(d Decision) bool {
	recheck, cost := t.actions.recheck, t.activity.cycleCost
	after := clamp(recheck, idleReleasePause*cost, max(highRecheck, idlePause*cost))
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
