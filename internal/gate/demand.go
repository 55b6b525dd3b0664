package gate

import (
	"time"

	"github.com/headroom/headroom/internal/policy"
)

// A caller that is refused may well come back, so its demand stands for this long.
const refusalLasts = 100 * time.Millisecond

// refusals is what a gate remembers of those that it turned away.
type refusals struct {
	until time.Duration
	short shortage
	bytes int64

	serving  bool          // a request has begun or ended since one was last refused
	turnover time.Duration // when a request that held much last ended
	starved  *lane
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

func (g *Gate) countRefusal(c claim) {
	if g.counts.Refused++; c.queue.ofRequests() {
		c.request.lane.refused++
	}
}

func (g *Gate) refuse(c claim, short shortage) {
	g.countRefusal(c)
	if c.queue == learntRequests {
		if !c.request.lane.Blamed() { // or one refusal for a doubt would bring on the next
			g.ledger.routes.Refused()
		}
		_, c.bytes = g.ledger.verdict(c)
		short = max(short, g.judge(c, false))
	}
	g.noteWant(c, short)
	if c.queue.ofRequests() {
		g.noteStarvation(c)
	}
}

func (g *Gate) demand() policy.Demand {
	l, r, now := &g.ledger, &g.refusals, g.now()
	d := policy.Demand{
		InFlight: l.holders > g.queues.parked, Held: l.found(), Owed: l.reserved.owed(), Granted: l.granted, Ended: l.ended,
		Starved: g.starved(now), Serving: r.serving && g.queues.each[reservations].Len() == 0,
	}
	short := fits
	if now < r.until {
		short, d.Wanted = r.short, r.bytes
	}
	for w := range g.queues.firsts {
		short, d.Wanted = max(short, w.short), max(d.Wanted, w.bytes)
	}
	d.Waiting, d.Short, d.Unused = short != fits, short >= ofHeap, short == ofUnused
	return d
}
