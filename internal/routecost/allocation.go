package routecost

import "time"

// The sums remember this many rounds, and at least this many requests.
const rememberedRounds, rememberedRequests = 3, 16

// An estimate is unclear once it is this many times the route's share.
const unclearFactor = 1.5

// An estimate is confirmed once the route's load has grown so many times, while it has kept this share of its size.
const confirmingGrowth, confirmingShare = 3, 0.7

// An allocation estimates what a route's requests allocate. In bytes for each unit of weight, that lies between
//
//	its share of the process's bytes / the weight that began, and
//	all the process's bytes while it ran / the weight that finished.
//
// The estimate starts at the upper bound and moves only when it leaves the two. So a route that was once seen to be cheap
// stays cheap beside an expensive one.
type allocation struct {
	all, share float64 // bytes
	finished   float64 // weight
	inRound    float64 // the part of that which finished in this round
	each       float64
	rose       time.Duration // when all had last grown by an eighth
	atRise     float64       // and to what
	bounded    bool          // each has been under the upper bound

	tested, testedAt float64 // what each was when it last fell, and the load then
	confirmed        bool

	requests, seconds, squares float64 // of the durations of those that finished
}

// add takes bytes. A stream counts as a request that finishes again and again, which is the weight renewed.
func (a *allocation) add(all, share, renewed float64, now time.Duration) {
	if a.all+all > a.atRise*9/8 {
		a.rose, a.atRise = now, a.all+all
	}
	a.all, a.share, a.finished = a.all+all, a.share+share, a.finished+renewed
}

// cameAtOnce tells that the route's first requests allocated only as they began, so the unfinished ones have shown it too.
func (a *allocation) cameAtOnce(load float64) { a.each, a.bounded = a.all/load, true }

func (a *allocation) finish(weight float64, took time.Duration) {
	a.finished, a.inRound = a.finished+weight, a.inRound+weight
	a.lasted(took)
}

func (a *allocation) lasted(took time.Duration) {
	s := took.Seconds()
	a.requests, a.seconds, a.squares = a.requests+1, a.seconds+s, a.squares+s*s
}

func (a *allocation) finishLikeTheLast(requests float64) {
	more := part(requests, a.requests)
	a.finished, a.requests, a.seconds, a.squares = a.finished+requests, a.requests+requests, a.seconds*(1+more), a.squares*(1+more)
}

func (a *allocation) update(unfinished float64) {
	least, most := part(a.share, a.finished+unfinished), part(a.all, a.finished)
	switch {
	case a.finished == 0:
		a.each = least
	case !a.bounded:
		a.each, a.bounded = most, true
	default:
		a.each = clamp(a.each, least, most)
	}
}

// test tells a route's own bytes from another's. Those of another do not grow with its load, so the estimate would fall.
func (a *allocation) test(load float64) {
	switch {
	case a.finished == 0:
	case a.tested == 0 || a.each < confirmingShare*a.tested:
		a.tested, a.testedAt, a.confirmed = a.each, max(load, 2), false
	case load >= confirmingGrowth*a.testedAt:
		a.confirmed = true
	}
}

// unclear reports an estimate that is mostly made of what other routes may have allocated.
func (a *allocation) unclear() bool {
	return !a.confirmed && a.each > unclearFactor*part(a.share, a.finished)
}

// portion returns how much of what the process allocated while the route ran was put down to it. It is 0 until a request ends.
func (a *allocation) portion() float64 {
	if a.finished == 0 {
		return 0
	}
	return part(a.share, a.all)
}

// endRound forgets the oldest requests, but none of the bytes of those in flight.
func (a *allocation) endRound(streams, unfinished float64) {
	keep := max(part(rememberedRounds*(a.inRound+streams), a.finished), part(rememberedRequests, a.requests))
	a.inRound = 0
	if keep >= 1 || keep == 0 {
		return
	}
	bytes := (keep*a.finished + unfinished) / (a.finished + unfinished)
	a.all, a.share, a.finished = a.all*bytes, a.share*bytes, a.finished*keep
	a.requests, a.seconds, a.squares = a.requests*keep, a.seconds*keep, a.squares*keep
}

// duration returns how long a request lasts that is picked from those in flight, where slow ones are the more common.
func (a *allocation) duration() time.Duration {
	return time.Duration(part(a.squares, a.seconds) * float64(time.Second))
}

// peak returns what a request in flight may allocate. Where a route mixes quick requests with slow ones, the slow ones
// fill it, and they may be those that allocate.
func (a *allocation) peak() float64 {
	return a.each * a.bias() * clamp(a.bias()/2, 1, 1.5) // a mix has more slow ones in flight than have finished
}

// bias returns how much longer a request in flight lasts than one that arrives.
func (a *allocation) bias() float64 { return max(part(a.squares*a.requests, a.seconds*a.seconds), 1) }

// likely is peak without what was put down to other routes.
func (a *allocation) likely() float64 {
	if a.finished == 0 {
		return a.each
	} else if a.confirmed {
		return a.peak()
	}
	return a.peak() * min(part(a.share/a.finished, a.each), 1)
}
