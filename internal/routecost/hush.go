package routecost

import "time"

const (
	// A hush is silent from this long after it is called, once those that have just begun have allocated.
	hushSettles = 2 * sameMoment
	// It lasts at most until a place has come free, and a slow request has run in it.
	longestHush = 2 * leastStreamAge
	// Hushes take at most this share of the time, and each counts as lasting at least leastRound.
	hushShare = 0.1
	// A hush fails once the process has allocated this share of what one request is supposed to.
	clearsBelow = 1.0 / 8
)

// A hush is a time in which overloaded routes begin nothing, so that a blamed route can show its own cost. Clearing it by
// growth alone takes many rounds, in which its requests are refused. The hush ends as soon as much is allocated, so it
// costs little if the blame was right.
type hush struct {
	route       *Route
	load        float64 // the route may not grow beyond this, since the room is only lent
	from, until time.Duration
	heard, most float64 // bytes allocated in it, and those that end it
}

// askForHush calls one if r may wait for the blame that it bears, while requests are being refused anyway. Two routes that
// have half of the memory each look alike, so a cost that is unproved is enough for a route's first.
func (m *Model) askForHush(r *Route, ceiling int64) {
	h := &m.hush
	if m.read < h.until || m.read >= m.calmFrom || !r.Tried() || r.committed <= m.forRequests(ceiling)*keptForLight {
		return
	}
	first := !r.hadHush && r.unproved() && m.committed-r.committed > m.forRequests(ceiling)*keptForLight
	rested := h.from + time.Duration(float64(max(h.until-h.from, leastRound))/hushShare)
	if first || m.read >= rested && r.Blamed() {
		r.hadHush = true
		from := m.read + hushSettles
		*h = hush{route: r, load: r.load + 1, from: from, until: from + longestHush, most: clearsBelow * r.allocation.likely()}
	}
}

// Hushed reports that r should begin nothing for now, if it is overloaded.
func (m *Model) Hushed(r *Route) bool { return m.read < m.hush.until && r != m.hush.route }

// holdsBack reports that the hush's own route has to wait.
func (h *hush) holdsBack(r *Route, now time.Duration) bool {
	return r == h.route && now < h.until && (now < h.from || r.load >= h.load)
}

func (h *hush) hear(bytes float64, now time.Duration) {
	if h.from <= now && now < h.until {
		if h.heard += bytes; h.heard > h.most {
			h.until = now
		}
	}
}

// clear drops what a route was blamed for, once a request of usual length has run within its hush.
func (m *Model) clear(run *Run, now time.Duration) {
	h, r := &m.hush, run.route
	if r != h.route || now >= h.until || run.began < h.from || 2*(now-run.began) < r.allocation.duration() {
		return
	}
	r.allocation, r.due, h.until = allocation{all: h.heard, share: h.heard}, 0, now
	r.holding = holding{round: round{began: now, most: r.load}, sinceGC: r.load}
	for _, other := range m.active {
		other.holding.distrust() // part of what it holds had been put down to r
	}
}
