package gate

import (
	"time"

	"github.com/headroom/headroom/internal/policy"
	"github.com/headroom/headroom/internal/routecost"
)

const (
	// Requests are starved only for as long as they keep coming.
	starvationLasts = 10 * time.Second
	// Where the work in flight holds the memory that is in use, it is more likely slow than hung.
	slowWork = 5 * time.Minute
	// Before a lane is called starved its cost is learnt anew, since that may be what is wrong.
	relearnAfter = policy.StuckAfter - 5*time.Second
)

// starvation is a lane's refusals since it last made progress.
type starvation struct {
	starving, relearnt bool
	first, last        time.Duration
}

func (g *Gate) noteProgress(l *lane) {
	// The first requests of a lane that is learnt anew get in on trust, and may be all that do.
	if g.refusals.serving = true; !l.starvation.relearnt || l.Settled() {
		l.starvation = starvation{}
	}
}

func (g *Gate) noteStarvation(c claim) {
	l, lane, now := &g.ledger, c.request.lane, g.now()
	// A request far larger than any that was served says nothing of a leak, and must not open the gate for itself.
	if lane.Declared && c.bytes > max(lane.mostBytes+lane.mostBytes/4, Negligible) {
		return
	}
	g.refusals.serving = false
	s := &lane.starvation
	if !s.starving || now-s.last > starvationLasts {
		*s = starvation{starving: true, first: now}
	}
	s.last = now
	hopeless := l.cannotFit(c.bytes)
	if !lane.Declared {
		verdict, _ := l.verdict(c)
		hopeless = verdict == routecost.Hopeless || l.negligible(l.inFlight())
	}
	if !hopeless { // it is only overload while others take turns with the memory
		s.first = max(s.first, g.refusals.turnover)
	}
	if now-s.first >= relearnAfter && !s.relearnt && !lane.Declared && lane.Running() == 0 && l.negligible(l.inFlight()) {
		s.relearnt = true
		lane.Forget()
	}
	if now-s.first >= g.starvedAfter() {
		g.refusals.starved = lane
	}
}

func (g *Gate) starvedAfter() time.Duration {
	if l := &g.ledger; l.inFlight() >= l.room.Need/2 {
		return slowWork
	}
	return policy.StuckAfter
}

// starved reports a lane that has been refused for long, whatever the others do.
func (g *Gate) starved(now time.Duration) bool {
	if g.refusals.starved == nil {
		return false
	}
	s := g.refusals.starved.starvation
	return s.starving && now-s.last <= starvationLasts && s.last-s.first >= g.starvedAfter()
}
