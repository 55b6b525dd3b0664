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
	survival        float64 // the share of the bytes allocated between them by which live memory grew
}

func (t *trend) collected(live, allocated float64, now time.Duration) {
	*t = trend{live, allocated, now, clamp(part(live-t.live, allocated-t.allocated), 0, 1)}
}

// Overrun returns the route whose requests in flight are about to outgrow the memory, or nil.
func (m *Model) Overrun(ceiling int64) *Route {
	t, all := m.trend, m.forRequests(ceiling)
	grown := t.survival * (float64(m.allocated) - t.allocated)
	soon := m.found + grown + min(part(grown*float64(lookahead), float64(m.read-t.at)), all/4)
	misjudged := m.found > m.expected*misjudgedFactor || m.committed > all*overcommittedFactor
	full := m.found > all*fullShare
	if t.survival == 0 || !full && !(misjudged && soon > all*nearShare) {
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
func (m *Model) TakenBack(r *Route) {
	r.window.opened, m.calmFrom = [len(stages)]float64{}, m.read+Patience
}
