package routecost

import "time"

const (
	// Patience is how long a request may wait because its route's cost is in doubt.
	Patience = 2800 * time.Millisecond

	// Until a route has shown its cost, a request is feared to take this much, or twice its body.
	fearedCost                  = 64 << 20
	leastInitial, mostInitial   = 2, 32
	untriedWindows, untriedOnes = 2, 16 // all such routes together: in initial windows, and in first requests

	// A slow route has few rounds in which to open, so a request that took s seconds opens it by 1 + slowGain × s².
	slowGain = 5
	// Requests that nobody waited for came at their own pace, so they are a wider sample than one burst is.
	unhurriedGain = 4

	// A later stage that has opened so far is no longer checked, which takes a walk.
	wideOpen = 64
)

// stages are the ages from which a request is unlike those that finished sooner. It may be waiting to allocate.
var stages = [...]time.Duration{0, 20 * time.Millisecond, 80 * time.Millisecond, 320 * time.Millisecond, 1280 * time.Millisecond}

func stageOf(age time.Duration) (stage int) {
	for stage < len(stages)-1 && age >= stages[stage+1] {
		stage++
	}
	return stage
}

// A window is how many more requests than at first a route may have in flight at each stage or beyond, streams aside.
// Each that shows its cost opens the stages that it reached, so the window at least doubles in a round.
type window struct {
	shown  int64
	opened [len(stages)]float64
}

func (w *window) open(took time.Duration, queued bool) {
	gain := 1 + slowGain*took.Seconds()*took.Seconds()
	if !queued {
		gain *= unhurriedGain
	}
	w.shown++
	for stage := range stageOf(2*took) + 1 { // one that is a little slower is no different
		w.opened[stage] += gain
	}
}

// widen lets so many more run at once, whatever their age.
func (w *window) widen(requests float64) {
	for stage := range w.opened {
		w.opened[stage] += requests
	}
}

// unlike reports an age that no request has come near.
func (w *window) unlike(age time.Duration) bool {
	return age >= stages[2] && w.opened[stageOf(age)] == 0
}

// windowOpen reports whether slow start allows one more request, given the bytes that are free and the length of its body.
func (m *Model) windowOpen(r *Route, free float64, length int64) bool {
	initial := int(max(min(clamp(free/fearedCost, leastInitial, mostInitial), free/float64(2*length)), 1))
	switch {
	case !r.Tried() && r.running == 0:
		return m.untried < untriedWindows*initial+untriedOnes
	case !r.Tried():
		return r.running < initial && m.untried < untriedWindows*initial+1
	case r.young == 0:
		return true
	}
	// Once a route is seen to take much, any of its requests may turn out to be like the slowest.
	stage := 0
	if r.holding.possible() > free*keptForLight {
		stage = stageOf(max(m.read-r.oldest.began, r.allocation.duration()))
	}
	if float64(r.young) >= float64(initial)+r.window.opened[stage] {
		return false
	}
	older := 0
	for run := r.oldest; run != nil; run = run.newer {
		opened := r.window.opened[stageOf(m.read-run.began)]
		if older++; opened >= wideOpen || older >= initial+int(opened) {
			return opened >= wideOpen
		}
	}
	return true
}
