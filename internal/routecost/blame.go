package routecost

// A route that starts beside an overloaded one is charged with what is left unexplained of the other's memory. That sum does
// not grow with its own requests, so only running more of them can clear it, and the estimate allows no more. The way out is
// to have the other make room, and to let this one grow into it.

// blamedBelow is the share of the process's allocation under which a route cannot be told from the error in the others'.
const blamedBelow = 0.25

// Blamed reports a route whose cost may well be another's: it is unproved, and others allocate far more.
func (r *Route) Blamed() bool {
	return !r.allocation.confirmed && r.unproved() && r.allocation.share < blamedBelow*r.allocation.all
}

// unproved reports that collections do not prove half of the route's cost.
func (r *Route) unproved() bool { return 2*r.least() < r.held() }

// spreadOut returns the most that a request holds on average, if they do not peak together. That is all that other routes
// have left unexplained, among as many as have lately run.
func (r *Route) spreadOut() float64 {
	h := &r.holding
	return max(r.least(), min(r.allocation.peak(), max(h.round.found, h.last.found)/max(h.level, 1)))
}
