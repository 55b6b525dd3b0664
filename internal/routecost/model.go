// Package routecost learns what the requests of each route cost in memory, and judges whether one more fits.
// It has no lock, no clock and no goroutine.
//
// The runtime cannot attribute an allocation to a request, so a cost is inferred from two figures of the whole process:
//
//   - What it allocated while a route ran bounds a request's peak, however late that comes. See allocation.
//   - What collections found alive tells memory that is held from garbage. See holding.
//
// A route is charged what it was seen to hold for as many requests as it has lately run at once, and the bound for each
// beyond those. It starts slowly, as TCP does, so that its cost shows before a burst is let in. See window.
//
// Routes that run together are told apart by how the figures move as their loads grow, and else by a pause of one. See hush.
//
// Those estimates can err either way, and each way has a remedy that goes by measured memory. A request that has waited
// for Patience is let in unless it is proved not to fit; see [Model.Calm]. Requests that take far more than they were let in
// for are named for cancelling; see [Model.Overrun].
package routecost

import (
	"slices"
	"time"
)

// Overhead is what a request takes before any handler runs: a goroutine, and a connection with its buffers.
const Overhead = 32 << 10

// trustInOthers is how much of what is usual for other routes is taken to be theirs, for a bound on what one may hold.
const trustInOthers = 0.85

// A Model holds what routes share. The zero Model is ready for use. Sizes are in bytes.
type Model struct {
	active    []*Route // those with requests in flight, or a round to finish
	untried   int      // requests in flight on routes that have shown nothing yet
	committed float64  // the sum over all routes
	expected  float64  // the sum of what each request was let in for
	owed      float64  // the part of that which may be yet to be allocated

	base  float64 // live memory that belongs to no request, as of the last collection
	found float64 // and that of the requests
	since float64 // that of the requests that wait, and what has grown outside the heap since

	pooled   pooled
	recent   recentPeak
	trend    trend
	calmFrom time.Duration
	hush     hush

	allocated  int64 // the process's running count
	read       time.Duration
	ofWaiters  float64 // bytes of it that are still to be put down to requests that wait
	background background
}

// Begin counts a request as in flight. Its weight is its size beside the route's others, and 1 if there is no telling.
// trusted tells that its verdict was [Trusted].
func (m *Model) Begin(run *Run, r *Route, weight float64, trusted bool, now time.Duration) {
	if !r.active {
		r.active, r.holding.round = true, round{began: now}
		m.active = append(m.active, r)
	}
	before := r.committed
	*run = Run{route: r, weight: weight, began: now, allocated: m.allocated, trusted: trusted, untried: !r.Tried() && !r.Declared}
	if run.untried {
		m.untried++
	}
	r.begin(run, now)
	m.recount(r)
	added := max(r.committed-before, 0)
	if run.expected = added; !trusted {
		run.expected = max(added, weight*r.held())
	}
	m.owed, m.expected = m.owed+added, m.expected+run.expected
	m.trend.since = max(m.trend.since, m.expected)
}

// End counts a request as finished. queued tells that others of its route are waiting.
func (m *Model) End(run *Run, queued bool, now time.Duration) {
	r := run.route
	m.show(run, queued, now)
	r.largest = max(r.largest, part(float64(m.allocated-run.allocated), run.weight))
	r.end(run, now)
	m.expected -= run.expected
	m.pooled.note(r, run.weight*r.held())
	m.recount(r)
}

// show takes a request as evidence of its route's cost, once.
func (m *Model) show(run *Run, queued bool, now time.Duration) {
	if !run.route.Tried() && now-run.began < leastStreamAge {
		m.acquit(run.route)
	}
	if run.untried {
		m.untried--
	}
	if run.untried = false; !run.stream {
		m.clear(run, now)
		run.route.show(run, queued, now)
	}
}

func (m *Model) recount(r *Route) {
	before := r.committed
	r.committed = r.charge(r.load, r.allocation.likely())
	m.committed = max(m.committed+r.committed-before, 0)
	m.owed = min(m.owed, m.committed)
}

// Delay tells of a request that has to wait behind others of its route.
func (m *Model) Delay(r *Route, behind int, ceiling int64) {
	m.discountConnection()
	if r.Settled() && float64(behind)*r.least() > overloadFactor*m.forRequests(ceiling) {
		m.calmFrom = max(m.calmFrom, m.read+calmAfter)
	}
	// Little's law: a line gathers for up to Patience, and those who came within one duration would be in flight together.
	if together := float64(behind) * min(r.allocation.duration().Seconds()/Patience.Seconds(), 1); together*r.least() > m.forRequests(ceiling) {
		r.swampedUntil = m.read + Patience
	}
	m.askForHush(r, ceiling)
}

// discountConnection keeps what a connection allocated from counting as a cost of the requests in flight.
func (m *Model) discountConnection() { m.ofWaiters = min(m.ofWaiters+Overhead, 16*Overhead) }

// Allocated takes the process's running count of bytes. It should come just before a request begins or ends.
func (m *Model) Allocated(total int64, now time.Duration) {
	bytes, elapsed := float64(max(total-m.allocated, 0)), max(now-m.read, 0)
	m.allocated, m.read = max(total, m.allocated), now

	var all claim
	for _, r := range m.active {
		r.claim = r.claimOnAllocation(now)
		all = all.plus(r.claim)
	}
	ofWaiters := min(m.ofWaiters, bytes)
	bytes, m.ofWaiters = bytes-ofWaiters, m.ofWaiters-ofWaiters
	bytes = m.background.deduct(bytes, elapsed, all.weight == 0)
	m.owed = max(m.owed-bytes, 0)
	m.hush.hear(bytes, now)
	for _, r := range m.active {
		if r.running > 0 {
			usual, more := r.claim.share(bytes, all)
			r.allocate(usual, more, bytes, elapsed, now)
		}
	}
	m.active = slices.DeleteFunc(m.active, func(r *Route) bool {
		for run := r.overdue(now); run != nil; run = r.overdue(now) {
			m.show(run, true, now)
			r.becomeStream(run)
		}
		r.advance(now)
		m.recount(r)
		r.active = r.running > 0 || r.holding.round.most > 0
		return !r.active
	})
}

// Measured takes the memory that would be left after a collection, less what is promised elsewhere.
// collected tells that a collection has ended since the last call.
func (m *Model) Measured(need int64, waiting int, collected bool) {
	live := float64(need)
	m.recent.age(min(m.found, m.committed), m.read)
	if !collected {
		m.since = max(live-m.base-m.found, 0)
		return
	}
	var all claim
	for _, r := range m.active {
		r.claim = r.claimOnLive(m.read)
		all = all.plus(r.claim)
	}
	m.since = clamp(live-m.base, 0, float64(waiting)*Overhead)
	m.base = clamp(m.base, live-m.since-all.weight, live-m.since)
	m.found = live - m.since - m.base
	m.recent.current = max(m.recent.current, m.found)
	m.trend.collected(live, float64(m.allocated), m.expected, m.read)
	m.prove()
	for _, r := range m.active {
		usual, more := r.claim.share(m.found, all)
		r.holding.collected(usual+more, max(m.found-trustInOthers*(all.known-r.claim.known), usual+more), r.load)
		m.recount(r)
	}
	m.owed = max(m.committed-m.found, 0)
}

// InUse returns how many routes have had requests lately.
func (m *Model) InUse() int { return len(m.active) }

// Committed returns what the requests in flight are expected to hold at their peak.
func (m *Model) Committed() int64 { return int64(m.committed) }

// Owed returns the part of Committed that they may have yet to allocate.
func (m *Model) Owed() int64 { return int64(m.owed) }

// Held returns the part of Committed that the last collection found.
func (m *Model) Held() int64 { return int64(min(m.found, m.committed)) }

// clamp keeps an estimate unless the evidence contradicts it, and then moves it no further than it must.
func clamp(estimate, least, most float64) float64 { return max(min(estimate, most), least) }

func part(of, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return of / whole
}
