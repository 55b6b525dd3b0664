package routecost

const (
	// A route may hold this many times the memory that it leaves free. This is the dynamic threshold of Choudhury and
	// Hahne: the more a route holds, the sooner it is stopped, so there is room for cheap ones.
	timesFree = 10

	// A route that holds under this share of the memory goes by what is in use, whatever others are expected to take.
	keptForLight = 1.0 / 32

	// A route is known to be full once requests are found to hold this share of the memory, and it is proved to hold that.
	busyShare, leastBusyShare = 0.6, 0.2
)

// A Request is one that asks to begin.
type Request struct {
	Route   *Route
	Weight  float64
	Length  int64 // of its body, if that is known
	Overdue bool  // it has waited for Patience
}

// A Verdict says whether a request may begin.
type Verdict int

// The verdicts.
const (
	Fits      Verdict = iota
	Trusted           // it is overdue, and fits by what collections have found
	SlowStart         // it waits for others of its route to show their cost
	Doubtful          // it does not fit by the estimates, though its route has not been seen to hold much
	Full              // it fits once other requests have ended
	Hopeless          // it would not fit if they all had
)

// Judge returns the verdict on a request, and the bytes that it is expected to add. The ceiling is what the figure that
// is given to [Model.Measured] may grow to.
func (m *Model) Judge(request Request, ceiling int64) (Verdict, int64) {
	r, load := request.Route, request.Route.load+request.Weight
	if r.draining || m.hush.holdsBack(r, m.read) {
		return SlowStart, 0
	}
	all := m.forRequests(ceiling)
	left := all - (m.committed - r.committed) // by the other routes
	cost := r.charge(load, r.allocation.likely()) - r.committed
	// Other routes go by what this one is likely to hold. It goes by the most that it may.
	most := r.charge(load, r.allocation.peak())
	overhead := float64(r.running) * Overhead

	verdict := Fits
	switch {
	case most+overhead <= min(all-m.found, all*keptForLight):
	case r.running == 0:
		// Only a request can put a wrong estimate right. And a route's first may have filled a cache, as no other will.
		if cost = min(cost, request.Weight*r.held()); r.window.shown < 2 {
			cost = min(cost, max(all/2, 0))
		} else if cost > all { // margins that are meant for a crowd must not shut a route
			cost = min(cost, max(request.Weight*r.largest, all/2, 0))
		}
		if cost > all {
			return Hopeless, int64(cost)
		} else if cost > left {
			verdict = Full
		}
	case most+overhead <= timesFree*(left-most):
	case m.recent.most() > all*busyShare && load*r.least() > all*leastBusyShare:
		verdict = Full
	default:
		verdict = Doubtful
	}
	if request.Overdue && r.Tried() && m.trusts(request, ceiling) {
		return Trusted, int64(request.Weight * r.least())
	}
	if request.Overdue && verdict == Doubtful && r.Tried() && r.Blamed() {
		if most := load * (r.spreadOut() + Overhead); most <= timesFree*(left-most) {
			return Trusted, int64(request.Weight * r.spreadOut())
		}
	}
	if verdict == Fits && !m.windowOpen(r, left, request.Length) && !(request.Overdue && (r.Tried() || r.running == 0)) {
		verdict = SlowStart
	}
	return verdict, int64(max(cost, 0))
}

// forRequests returns the memory that the requests in flight can share.
func (m *Model) forRequests(ceiling int64) float64 { return float64(ceiling) - m.base - m.since }

// Committed returns what the route's requests in flight are expected to hold at their peak.
func (r *Route) Committed() int64 { return int64(r.committed) }

// Settled reports a route that has shown its cost often enough for the estimate to be relied on.
func (r *Route) Settled() bool { return r.window.shown >= rememberedRequests }

// Precedes reports whether r should have room before other: it has nothing in flight, its requests cost much less, or it
// may be blamed for the other's.
func (r *Route) Precedes(other *Route) bool {
	return r.running == 0 || 2*r.committed/float64(r.running) < part(other.committed, float64(other.running)) || r.Blamed() && !other.Blamed()
}
