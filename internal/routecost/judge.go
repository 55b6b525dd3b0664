package routecost

// A route may hold this many times the memory that it leaves free, or under Critical pressure as much. These are the dynamic
// thresholds of Choudhury and Hahne: the more a route holds, the sooner it is stopped, so there is room for cheap ones.
const timesFree, timesFreeIfCritical = 10, 1

// A route that holds under this share of the memory goes by what is in use, whatever others are expected to take.
const keptForLight = 1.0 / 32

// Memory is known to be short once requests are found to hold this share of what other routes leave, and that of it all.
const busyShare, leastBusyShare = 0.6, 0.2

// A Request is one that asks to begin.
type Request struct {
	Route   *Route
	Weight  float64
	Length  int64 // of its body, if that is known
	Overdue bool  // it has waited for Patience
}

// Room is the memory that there is.
type Room struct {
	Ceiling  int64 // what the figure that is given to [Model.Measured] may grow to
	Critical bool
}

// A Verdict says whether a request may begin.
type Verdict int

// The verdicts.
const (
	Fits      Verdict = iota
	SlowStart         // it waits for others of its route to show their cost
	Doubtful          // it does not fit by the estimates, though its route has not been seen to hold much
	Full              // it fits once other requests have ended
	Hopeless          // it would not fit if they all had
)

// Judge returns the verdict on a request, and the bytes that it is expected to add.
func (m *Model) Judge(request Request, room Room) (Verdict, int64) {
	r, load := request.Route, request.Route.load+request.Weight
	all := float64(room.Ceiling) - m.base - m.since
	left := all - (m.committed - r.committed) // by the other routes
	cost := r.charge(load, r.allocation.likely()) - r.committed
	// Other routes go by what this one is likely to hold. It goes by the most that it may.
	most := r.charge(load, r.allocation.peak())
	times := float64(timesFree)
	if room.Critical {
		times = timesFreeIfCritical
	}
	overhead := float64(r.running) * Overhead

	verdict := Fits
	switch {
	case most+overhead <= min(all-m.found, all*keptForLight):
	case r.running == 0:
		// Only a request can put a wrong estimate right. And a route's first may have filled a cache, as no other will.
		if cost = min(cost, request.Weight*r.held()); r.window.shown < 2 {
			cost = min(cost, max(all/2, 0))
		}
		if cost > all {
			verdict = Hopeless
		} else if cost > left {
			verdict = Full
		}
	case most+overhead <= times*(left-most):
	case max(r.holding.round.found, r.holding.last.found) > max(left*busyShare, all*leastBusyShare):
		verdict = Full
	// Those that are overdue come at the pace at which they arrived, so they do not peak together.
	case !request.Overdue || load*r.holding.most() > left/2 || !r.Tried():
		verdict = Doubtful
	}
	if verdict == Fits && !m.windowOpen(r, left, request.Length) && !(request.Overdue && (r.Tried() || r.running == 0)) {
		verdict = SlowStart
	}
	return verdict, int64(max(cost, 0))
}

// Committed returns what the route's requests in flight are expected to hold at their peak.
func (r *Route) Committed() int64 { return int64(r.committed) }

// Settled reports a route that has shown its cost often enough for the estimate to be relied on.
func (r *Route) Settled() bool { return r.window.shown >= rememberedRequests }

// Precedes reports whether r should have room before other. It should if it has nothing in flight, if its requests cost
// much less, or if its cost is unclear and the other is overloaded: that shows only while the other holds little.
func (r *Route) Precedes(other *Route, overloaded bool) bool {
	switch {
	case r.running == 0:
		return true
	case !overloaded:
	case r.allocation.unclear() != other.allocation.unclear():
		return r.allocation.unclear()
	case r.allocation.unclear():
		return r.allocation.duration() > other.allocation.duration()
	}
	return 2*r.committed/float64(r.running) < part(other.committed, float64(other.running))
}
