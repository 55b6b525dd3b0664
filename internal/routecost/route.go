package routecost

import "time"

const (
	// A request that has run for twice as long as is usual on its route, within these bounds, is a stream: what it has
	// taken so far is taken for its cost. The lower bound is under Patience, so that those waiting for it get in.
	leastStreamAge, mostStreamAge = 2400 * time.Millisecond, 30 * time.Second

	// leastCost keeps a route that seemed free from escaping all blame for what is allocated.
	leastCost = 1 << 10

	// A settled route is charged at least this share of what it was proved to hold, which is a peak and not a mean.
	provedShare = 0.8

	// A route's requests are taken to differ in size by up to this share.
	sizeSpread = 0.25
)

// A Route is a kind of request. The zero Route has shown nothing. Its costs are in bytes for each unit of weight.
type Route struct {
	// Declared marks a route whose cost is counted elsewhere. It is followed so that no other is blamed for it.
	Declared bool

	running        int
	load           float64 // the weight of those
	streams        float64 // the part of load that is streams
	trusted        float64 // and the part that was let in on trust
	oldest, newest *Run    // a list of the others
	young          int     // and its length

	window           window
	allocation       allocation
	holding          holding
	claim            claim
	due              float64 // bytes that its requests are expected to allocate yet
	committed        float64
	largest          float64       // the most that the process has allocated while one request ran, for each unit of its weight
	swampedUntil     time.Duration // till then its line holds requests that are proved not to fit
	active, anyEnded bool
	hadHush          bool // see [Model.askForHush]
	draining         bool // see [Model.TakenBack]
}

// A Run is one request's stay on a route.
type Run struct {
	route                    *Route
	weight                   float64
	together                 float64 // the weight that began with it, or just before
	expected                 float64 // bytes that it was let in for
	began                    time.Duration
	allocated                int64 // the process's count then
	older, newer             *Run
	untried, stream, trusted bool
}

// Stream reports a request that has run for so long that it is not expected to take more.
func (run *Run) Stream() bool { return run.stream }

// Tried reports whether any request of the route has shown its cost.
func (r *Route) Tried() bool { return r.window.shown > 0 }

// Running returns how many of its requests are in flight.
func (r *Route) Running() int { return r.running }

// Cost returns the bytes that a request is expected to hold at its peak.
func (r *Route) Cost(weight float64) int64 { return int64(weight * r.held()) }

// Growth returns the bytes that a request is expected to add, each time that it is let in.
func (r *Route) Growth(weight float64) int64 {
	return int64(weight * min(r.held(), r.allocation.likely()))
}

// Found returns the most bytes that a collection has lately found of the route's.
func (r *Route) Found() int64 { return int64(max(r.holding.round.live, r.holding.last.live)) }

// Unseen counts brief requests that ran without Begin and End, so that the others are not blamed for them.
func (r *Route) Unseen(requests int64) {
	r.allocation.finishLikeTheLast(float64(requests))
}

// Forget has a route learnt anew. It may have nothing in flight but streams.
func (r *Route) Forget() {
	r.window, r.allocation, r.holding = window{}, allocation{}, holding{round: round{began: r.holding.round.began}}
}

// held returns what a request holds, among as many as the route has lately run.
func (r *Route) held() float64 { return r.holding.each(r.allocation.likely()) }

// charge returns the bytes that a load is expected to hold at its peak, given what a request allocates.
func (r *Route) charge(load, allocates float64) float64 {
	if r.Declared {
		return 0
	}
	h, held := &r.holding, r.held()
	if r.Settled() {
		held = max(held, provedShare*r.least())
	}
	// The load has three parts: as much as has lately run to the end, what was let in on trust, and the rest.
	usual := min(load, h.level)
	trusted := min(load-usual, r.trusted)
	rest := load - usual - trusted
	bound := max(held, min(allocates, h.mostInStep()))
	if r.Tried() {
		bound *= 1 + sizeSpread // the estimate may still be that of the first few requests
	}
	return usual*held + trusted*max(r.least(), part(h.round.live, h.round.most)) + rest*bound + h.margin(load-trusted)
}

// inDoubt reports a request in flight that is unlike all that have finished.
func (r *Route) inDoubt(now time.Duration) bool {
	return !r.Tried() || r.oldest != nil && r.window.unlike(now-r.oldest.began)
}

// claimOnAllocation returns the route's claim on what has just been allocated. What no route is due to allocate goes
// mostly to those whose cost is least certain.
func (r *Route) claimOnAllocation(now time.Duration) claim {
	if r.running == 0 {
		return claim{}
	}
	a := &r.allocation
	uncertain := max(a.peak()-a.likely()*trustInOthers, leastCost)
	if r.inDoubt(now) {
		uncertain = fearedCost
	}
	c := claim{usual: r.due, weight: r.load * uncertain / max(a.duration(), leastRound).Seconds()}
	if a.unclear() {
		c.usual, c.growth = 0, r.due
	}
	return c
}

// claimOnLive returns the route's claim on what a collection found. Its weight is the most that can be the route's.
func (r *Route) claimOnLive(now time.Duration) claim {
	if r.Declared {
		return claim{}
	}
	h := &r.holding
	proven, mean := min(h.sinceGC, h.level), h.mean
	if r.streams == 0 { // or a route that was once blamed would keep its part of another's memory for good
		mean = min(mean, accountsFor*r.allocation.likely())
	}
	c := claim{usual: proven * mean, growth: (h.sinceGC - proven) * r.allocation.likely()}
	c.weight = max(2*h.sinceGC*r.mostEach(now), c.usual+c.growth) // a sum of few requests can be twice its mean
	if c.known = c.usual; r.Settled() {
		c.known = max(c.usual, r.load*min(h.mean, r.allocation.likely()))
	}
	return c
}

// mostEach returns the most that a request in flight can have allocated.
func (r *Route) mostEach(now time.Duration) float64 {
	if r.inDoubt(now) {
		return part(r.allocation.all, r.load)
	}
	return r.allocation.peak()
}

func (r *Route) begin(run *Run, now time.Duration) {
	r.running, r.load, r.young = r.running+1, r.load+run.weight, r.young+1
	if run.older, r.newest = r.newest, run; run.older == nil {
		r.oldest = run
	} else {
		run.older.newer = run
	}
	if r.Tried() {
		r.due += run.weight * r.allocation.likely() / r.allocation.bias()
	}
	if run.trusted {
		r.trusted += run.weight
	}
	run.together = r.holding.begin(run.weight, r.load, now)
}

func (r *Route) show(run *Run, queued bool, now time.Duration) {
	if took := now - run.began; took > max(4*r.allocation.duration(), leastRound/2) {
		r.holding.distrust() // the rounds so far were too short to see what such a request holds
	}
	if took := now - run.began; !r.Tried() && took >= leastRound && r.allocation.rose-r.newest.began < took/8 {
		r.allocation.cameAtOnce(r.load)
		r.window.widen(mostInitial)
	}
	r.window.open(now-run.began, queued)
	r.allocation.finish(run.weight, now-run.began)
	// One that was much quicker than those that fill the route says little of them.
	like := min(part(2*float64(now-run.began), float64(r.allocation.duration())), 1)
	r.holding.finish(run.weight*like, run.together*like/r.allocation.bias(), r.load-r.streams)

	if r.young--; run.older == nil {
		r.oldest = run.newer
	} else {
		run.older.newer = run.newer
	}
	if run.newer == nil {
		r.newest = run.older
	} else {
		run.newer.older = run.older
	}
	run.older, run.newer = nil, nil
}

func (r *Route) becomeStream(run *Run) { run.stream, r.streams = true, r.streams+run.weight }

func (r *Route) end(run *Run, now time.Duration) {
	r.anyEnded = true
	r.holding.end(part(run.weight, r.load), r.running == 1)
	if r.running, r.load = r.running-1, r.load-run.weight; run.stream {
		r.streams -= run.weight
		r.allocation.lasted(min(now-run.began, mostStreamAge))
	}
	if run.trusted {
		r.trusted -= run.weight
	}
	r.advance(now)
	if r.running == 0 {
		// The next requests may all come at once, and so peak together where these did not.
		r.load, r.streams, r.trusted, r.holding.level, r.due = 0, 0, 0, 0, 0
	}
}

func (r *Route) streamAge() time.Duration {
	return min(max(2*r.allocation.duration(), leastStreamAge), mostStreamAge)
}

// overdue returns a request that has just become a stream, or nil.
func (r *Route) overdue(now time.Duration) *Run {
	if r.oldest != nil && now-r.oldest.began >= r.streamAge() {
		return r.oldest
	}
	return nil
}

// allocate takes the route's share of what the process allocated, and all of it.
func (r *Route) allocate(usual, more, all float64, elapsed, now time.Duration) {
	renewed := r.streams * elapsed.Seconds() / r.streamAge().Seconds()
	r.due = clamp(r.due-usual-more+renewed*r.allocation.likely(), 0, r.load*r.allocation.likely())
	r.allocation.add(all, usual+more, renewed, now)
	r.holding.allocate(usual + more)
}

// advance brings the estimates up to date.
func (r *Route) advance(now time.Duration) {
	if r.draining && r.young == 0 {
		r.draining = false
		r.Forget()
	}
	r.allocation.update(r.load - r.streams)
	r.allocation.test(r.holding.level)
	if r.holding.round.over(now, r.allocation.duration(), r.streamAge()) {
		r.allocation.endRound(r.streams, r.load-r.streams)
		r.holding.endRound(now, r.allocation.likely(), r.load, r.streams)
	}
}
