package gate

import (
	"math"
	"time"
)

const (
	// What a request has not allocated after about this long, it is no longer expected to.
	forgiveness = 500 * time.Millisecond

	// An older request is a stream. What it holds is as good as static, and what is allocated beside it is not its.
	staleAfter = 3 * time.Second

	// The need beside the requests follows a cache that grows, but not the chance sizes of those in flight.
	floorRise = 5 * time.Second
	floorFall = time.Minute
)

// A debt is what the requests of estimated cost have yet to allocate. Without it, a burst would be let in before its
// first allocation could be measured. Each request adds one to it, and allocation pays it off.
type debt struct {
	estimate
	running float64 // requests in flight
	unpaid  float64 // how many have yet to allocate
	settled float64 // how many had at the last collection
	latest  float64 // the estimate that they were last judged by

	carried  float64 // what those in flight may hold: what was found, and what was allocated as they began
	lately   float64 // requests that began in the last few seconds
	found    float64 // the need beyond floor, at the last collection
	floor    float64 // the need that is not theirs
	runnable float64 // goroutines that wait for a processor

	active         bool // a request has run since the last observation
	allocated      int64
	observed, kept time.Duration // when that was, and when floor was last moved
	moved          time.Duration // when a request last began or ended
}

// begin returns the runtime's count of bytes, for end.
func (d *debt) begin() (allocated int64) {
	d.estimate.begin(d.observed)
	d.running++
	d.lately++
	d.unpaid++
	d.active, d.moved = true, d.observed
	return d.allocated
}

func (d *debt) end(allocatedAtBegin, capacity int64) {
	d.carried -= d.carried / d.running
	d.running--
	d.unpaid, d.moved = min(d.unpaid, d.running), d.observed
	d.estimate.end(float64(min(d.allocated-allocatedAtBegin, capacity)), d.running)
}

// observe takes the runtime's running count of bytes.
func (d *debt) observe(allocated int64, now time.Duration) {
	bytes, elapsed := float64(max(allocated-d.allocated, 0)), now-d.observed
	d.allocated, d.observed = max(allocated, d.allocated), now
	if d.active {
		d.active = d.busy() >= 0.5
		if d.unripe > 0 {
			d.carried += bytes
		}
		d.unpaid = max(d.unpaid-d.allocate(bytes, d.latest), 0)
		d.unpaid -= max(d.unpaid-max(d.runnable, d.unripe-d.early), 0) * (1 - lasting(elapsed, forgiveness))
	}
	d.lately *= lasting(elapsed, staleAfter)
	d.age(now, elapsed, d.running, min(d.runnable, d.unpaid))
}

func (d *debt) measured(m Measurement, collected bool, now time.Duration) {
	d.observe(m.Go.Allocated, now)
	d.runnable, d.room = float64(m.Go.Runnable), max(d.room, float64(m.Room.Calm))

	need, expected := float64(m.Room.Need), d.busy()*d.latest
	d.floor = min(d.floor, need)
	if !collected {
		return
	}
	beside, memory := max(need-expected, 0), floorRise
	if beside < d.floor {
		memory = floorFall
	}
	d.floor, d.kept = beside+(d.floor-beside)*lasting(now-d.kept, memory), now
	if d.busy() < 0.5 {
		d.floor = need
	}
	// They cannot owe what the collection has found. This keeps the estimate's errors from adding up.
	d.unpaid = min(d.unpaid, max(expected-(need-d.floor), d.runnable*d.latest, 0)/max(d.latest, 1))
	d.settled, d.found = d.running-d.unpaid, need-d.floor
	d.carried = min(d.carried, d.found)
	if holders := min(d.settled, d.busy()); holders >= 0.5 {
		d.weigh(d.found / max(holders, 1))
	}
}

// busy returns how many requests in flight are not streams.
func (d *debt) busy() float64 { return min(d.running, d.lately) }

// heavy returns what each of several seems to hold. A mean over many light requests would be slow to show it.
func (d *debt) heavy() float64 {
	if d.busy() < 1.5 {
		return 0
	}
	return d.carried / max(d.busy()-d.unpaid, d.busy()/2)
}

// held returns about how much they hold.
func (d *debt) held() int64 { return int64(min(d.found, d.busy()*d.latest)) }

// still reports that no request has begun or ended for a long while.
func (d *debt) still() bool { return d.observed-d.moved >= Patience }

// A forecast is what requests of estimated cost will take, in bytes.
type forecast struct {
	owed   int64 // yet to be allocated by those in flight
	growth int64 // what they will hold beyond what they did at the last collection
	next   int64 // by one more
	spread int64 // by how much chance may put owed and next above that
}

// evident returns what each request has been seen to allocate, at least.
func (d *debt) evident(capacity int64) float64 { return max(d.each(capacity, 0, false), d.heavy()) }

func (d *debt) forecast(capacity, declared int64, doubt bool) forecast {
	each := max(d.each(capacity, float64(declared)/max(d.running, 1), doubt), d.heavy())
	if doubt {
		d.latest = each
	}
	next := d.evident(capacity)
	// Sizes vary, and so does a mean of few.
	chance := math.Sqrt(max(d.unpaid, 1)) + 2*d.unpaid/math.Sqrt(d.witnesses()+1)
	return forecast{
		owed: int64(d.unpaid * each), growth: int64((d.running - d.settled) * each),
		next: int64(next), spread: int64(next * chance),
	}
}
