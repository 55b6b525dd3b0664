package steer

import "time"

// GOMEMLIMIT is soft: once collection takes half of the CPU, the runtime lets the program allocate on, past any limit.
// A collection that stops the world has no such overshoot. The runtime chooses as a collection starts, so the switch must
// come before the one that would lose.

const (
	// The world stops when a concurrent collection would take this share of the slack.
	losingShare = 0.75

	// It goes on again under this share. What is allocated during a concurrent collection survives it, so each needs twice
	// its own room.
	safeShare = losingShare / 2

	// safeAfter is how long the danger must have been over, once a collection has stopped the world.
	safeAfter = time.Second
)

// A danger is one program's standing under the limit that kills. Sizes are in bytes.
type danger struct {
	kills     bool  // there is such a limit
	slack     int64 // the room under it beside what the next collection will find alive
	allocated int64 // during that collection, if it is concurrent
}

func (d danger) exceeds(share float64) bool {
	return d.kills && d.allocated > 0 && float64(d.allocated) > share*float64(d.slack)
}

// A hardLimit says when collections are to stop the world.
type hardLimit struct {
	on         bool
	before     int64 // the count of those that had, when it was switched on
	lastDanger time.Duration
}

// update takes the count of the collections that have stopped the world.
func (h *hardLimit) update(d danger, stopped int64, now time.Duration) {
	if !h.on {
		h.before = stopped
	}
	used := stopped > h.before
	if d.exceeds(losingShare) || used && d.exceeds(safeShare) {
		h.on, h.lastDanger = true, now
	} else if !used || now-h.lastDanger >= safeAfter {
		h.on = false
	}
}
