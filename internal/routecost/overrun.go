package routecost

import "time"

const (
	// lookahead is about how long it takes to cancel requests and collect what they held.
	lookahead = 100 * time.Millisecond

	// A kill is near once requests hold the first share of the memory, or after a misjudgement are about to hold the second.
	fullShare, nearShare = 0.97, 0.88
	// Requests were misjudged if they hold this many times what they were let in for, or are now expected to need that
	// many times the memory.
	misjudgedFactor, overcommittedFactor = 1.3, 1.1
)

// A trend is how live memory moved between the last two collections.
type trend struct {
	live, allocated float64 // at the last
	at              time.Duration
	survival, rate  float64 // its growth, as a share of the bytes allocated between them, and in bytes a second

	expected, since float64 // the most that the requests in flight were let in for, between them and since
}

func (t *trend) collected(live, allocated, expected float64, now time.Duration) {
	*t = trend{
		live: live, allocated: allocated, at: now, expected: t.since, since: expected,
		survival: clamp(part(live-t.live, allocated-t.allocated), 0, 1), rate: part(live-t.live, (now - t.at).Seconds()),
	}
}

// Overrun returns the route whose requests in flight are about to outgrow the memory, or nil. fresh is what has been
// allocated since the last collection.
func (m *Model) Overrun(ceiling, fresh int64) *Route {
	t, all := m.trend, m.forRequests(ceiling)
	ended := max(t.expected-m.expected, 0) // the collection also found requests that are gone by now
	held, full := m.found-ended+t.survival*float64(fresh), m.found > all*fullShare
	misjudged := m.found > t.expected*misjudgedFactor
	if misjudged { // they are likely to go on as they began
		held += min(t.rate*lookahead.Seconds(), all/4)
	}
	near := held > all*nearShare && (misjudged || m.committed > all*overcommittedFactor)
	if t.survival == 0 || !full && !near {
		return nil
	}
	var largest *Route
	most := max(all/4, float64(ceiling)/32) // to cancel less would save nothing
	for _, r := range m.active {
		// One request has no trend to speak of.
		if bytes := r.holding.left + t.survival*r.holding.fresh; bytes > most && !r.Declared && (r.running > 1 || full) {
			largest, most = r, bytes
		}
	}
	return largest
}

// TakenBack tells that requests of the route had to be cancelled. It starts slowly again, as TCP does after a loss.
//
// What a settled route has shown is then wrong, and those in flight would mislead further, since a cancelled one ends early
// and looks cheap. So it takes no more until they are gone, and is learnt anew.
func (m *Model) TakenBack(r *Route) {
	r.window.opened, r.draining, m.calmFrom = [len(stages)]float64{}, r.Settled(), m.read+Patience
}
