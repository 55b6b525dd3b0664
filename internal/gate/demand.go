package gate

import (
	"time"

	"github.com/headroom/headroom/internal/policy"
)

const (
	// A caller that is refused may well come back, so its demand stands for this long.
	refusalLasts = 100 * time.Millisecond

	// Requests are starved only for as long as they keep coming.
	starvationLasts = 10 * time.Second
	// Where the requests in flight declared the memory that is in use, they are more likely slow than hung.
	slowWork = 5 * time.Minute
)

// refusals is what a gate remembers of those that it turned away.
type refusals struct {
	until time.Duration
	short shortage
	bytes int64

	// Of requests, since one last began or ended.
	starving    bool
	first, last time.Duration

	largestAdmitted int64
	overloadedUntil time.Duration
}

// noteWant has the governor make room for a caller that does not wait in the queue.
func (g *Gate) noteWant(c claim, short shortage) {
	r, now := &g.refusals, g.now()
	if now >= r.until {
		r.short, r.bytes = fits, 0
		g.wake()
	}
	r.until, r.short, r.bytes = now+refusalLasts, max(r.short, short), c.bytes
}

func (g *Gate) refuse(c claim, short shortage) {
	g.counts.Refused++
	g.noteWant(c, short)
	// A request far larger than any that was served says nothing of a leak, and must not open the gate for itself.
	if r, now := &g.refusals, g.now(); c.queue.ofRequests() && c.bytes <= max(r.largestAdmitted+r.largestAdmitted/4, Negligible) {
		if !r.starving || now-r.last > starvationLasts {
			r.starving, r.first = true, now
		}
		r.last = now
	}
}

func (g *Gate) demand() policy.Demand {
	l, r := &g.ledger, &g.refusals
	d := policy.Demand{InFlight: l.holders > g.queues.parked, Held: l.reserved.credit + l.admitted.credit, Owed: l.reserved.owed(), Granted: l.granted, Ended: l.ended}
	now, short := g.now(), fits
	if now < r.until {
		short, d.Wanted = r.short, r.bytes
	}
	for kind := range queueCount {
		if w := g.queues.first(kind); w != nil {
			short, d.Wanted = max(short, w.short), max(d.Wanted, w.bytes)
		}
	}
	d.Waiting, d.Short, d.Unused = short != fits, short >= ofHeap, short == ofUnused
	enough := policy.StuckAfter
	if l.promised() >= l.room.Need/2 {
		enough = slowWork
	}
	d.Starved = r.starving && now-r.last <= starvationLasts && r.last-r.first >= enough
	return d
}
