package gate

import (
	"math"
	"time"
)

const (
	// The time constant with which we stop expecting a request to allocate.
	pendingDecay = 500 * time.Millisecond

	// An older request counts as a stream: its memory is taken as static, and new allocation as not its own.
	staleAfter = 3 * time.Second

	// Time constants of the baseline, which should follow a growing cache but not the noise of requests in flight.
	baselineRise = 5 * time.Second
	baselineFall = time.Minute
)

// A backlog counts the admitted requests of estimated cost that have yet to allocate. Without it, a burst would be
// admitted before its first allocation could be measured. It is a leaky bucket, in requests:
//
//	pending += 1                                       for each request admitted
//	pending -= bytes allocated / bytes for each request at each reading of the runtime's counter
//
// It also decays with pendingDecay, though not below the number of runnable goroutines.
type backlog struct {
	estimate
	running float64 // requests in flight
	pending float64 // how many have yet to allocate
	settled float64 // how many had allocated at the last GC
	latest  float64 // the last estimate of a request's cost, in bytes

	holding      float64 // bytes that those in flight may hold: found live, or allocated as they began
	recentStarts float64 // requests that began in the last few seconds
	found        float64 // live bytes above the baseline, at the last GC
	baseline     float64 // live bytes that belong to no request
	runnable     float64 // goroutines that wait for a processor

	active                  bool // a request has run since the last observation
	allocated               int64
	observed, baselineMoved time.Duration // when that was, and when the baseline last moved
	moved                   time.Duration // when a request last began or ended
}

// begin returns the runtime's count of bytes, for end.
func (d *backlog) begin() (allocated int64) {
	d.estimate.begin(d.observed)
	d.running++
	d.recentStarts++
	d.pending++
	d.active, d.moved = true, d.observed
	return d.allocated
}

func (d *backlog) end(allocatedAtBegin, capacity int64) {
	d.holding -= d.holding / d.running
	d.running--
	d.pending, d.moved = min(d.pending, d.running), d.observed
	d.estimate.end(float64(min(d.allocated-allocatedAtBegin, capacity)), d.running)
}

// observe takes the runtime's running count of bytes.
func (d *backlog) observe(allocated int64, now time.Duration) {
	bytes, elapsed := float64(max(allocated-d.allocated, 0)), now-d.observed
	d.allocated, d.observed = max(allocated, d.allocated), now
	if d.active {
		d.active = d.busy() >= 0.5
		if d.young > 0 {
			d.holding += bytes
		}
		d.pending = max(d.pending-d.allocate(bytes, d.latest), 0)
		d.pending -= max(d.pending-max(d.runnable, d.young-d.early), 0) * (1 - decay(elapsed, pendingDecay))
	}
	d.recentStarts *= decay(elapsed, staleAfter)
	d.age(now, elapsed, d.running, min(d.runnable, d.pending))
}

func (d *backlog) measured(m Measurement, collected bool, now time.Duration) {
	d.observe(m.Go.Allocated, now)
	d.runnable, d.room = float64(m.Go.Runnable), max(d.room, float64(m.Room.BeforeCritical))

	need, expected := float64(m.Room.Need), d.busy()*d.latest
	d.baseline = min(d.baseline, need)
	if !collected {
		return
	}
	beside, tau := max(need-expected, 0), baselineRise
	if beside < d.baseline {
		tau = baselineFall
	}
	d.baseline, d.baselineMoved = beside+(d.baseline-beside)*decay(now-d.baselineMoved, tau), now
	if d.busy() < 0.5 {
		d.baseline = need
	}
	// What the GC found live is no longer pending. This keeps the estimate's errors from adding up.
	d.pending = min(d.pending, max(expected-(need-d.baseline), d.runnable*d.latest, 0)/max(d.latest, 1))
	d.settled, d.found = d.running-d.pending, need-d.baseline
	d.holding = min(d.holding, d.found)
	if holders := min(d.settled, d.busy()); holders >= 0.5 {
		d.noteLive(d.found / max(holders, 1))
	}
}

// busy returns how many requests in flight are not streams.
func (d *backlog) busy() float64 { return min(d.running, d.recentStarts) }

// heldByEach returns the bytes that each request in flight seems to hold. A mean over many light ones would lag behind it.
func (d *backlog) heldByEach() float64 {
	if d.busy() < 1.5 {
		return 0
	}
	return d.holding / max(d.busy()-d.pending, d.busy()/2)
}

// held estimates the bytes that the requests in flight hold.
func (d *backlog) held() int64 { return int64(min(d.found, d.busy()*d.latest)) }

// stalled reports that no request has begun or ended for a long while.
func (d *backlog) stalled() bool { return d.observed-d.moved >= StallTimeout }

// A forecast is what requests of estimated cost will take, in bytes.
type forecast struct {
	owed   int64 // yet to be allocated by those in flight
	growth int64 // what they will hold beyond what they did at the last collection
	next   int64 // by one more
	spread int64 // the margin for random error in owed and next
}

// observedCost returns what each request has been seen to allocate, at least.
func (d *backlog) observedCost(capacity int64) float64 {
	return max(d.each(capacity, 0, false), d.heldByEach())
}

func (d *backlog) forecast(capacity, declared int64, withPrior bool) forecast {
	each := max(d.each(capacity, float64(declared)/max(d.running, 1), withPrior), d.heldByEach())
	if withPrior {
		d.latest = each
	}
	next := d.observedCost(capacity)
	// In requests: the standard deviation of a sum, plus two standard errors of the mean. Both take a request's
	// standard deviation to equal its mean.
	deviations := math.Sqrt(max(d.pending, 1)) + 2*d.pending/math.Sqrt(d.samples()+1)
	return forecast{
		owed: int64(d.pending * each), growth: int64((d.running - d.settled) * each),
		next: int64(next), spread: int64(next * deviations),
	}
}
