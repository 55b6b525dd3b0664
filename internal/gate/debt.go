package gate

import (
	"time"

	"github.com/headroom/headroom/internal/policy"
)

const (
	// What a request has not allocated after about this long, it is no longer expected to.
	forgiveness = 500 * time.Millisecond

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
	d.unpaid++
	d.active, d.moved = true, d.observed
	return d.allocated
}

func (d *debt) end(allocatedAtBegin, capacity int64) {
	d.running--
	d.unpaid, d.moved = min(d.unpaid, d.running), d.observed
	d.estimate.end(float64(min(d.allocated-allocatedAtBegin, capacity)), d.running)
}

// observe takes the runtime's running count of bytes.
func (d *debt) observe(allocated int64, now time.Duration) {
	bytes, elapsed := float64(max(allocated-d.allocated, 0)), now-d.observed
	d.allocated, d.observed = max(allocated, d.allocated), now
	if d.active {
		d.active = d.running > 0
		d.unpaid = max(d.unpaid-d.allocate(bytes, d.latest), 0)
		d.unpaid -= max(d.unpaid-max(d.runnable, d.unripe-d.early), 0) * (1 - lasting(elapsed, forgiveness))
	}
	d.age(now, elapsed, d.running, min(d.runnable, d.unpaid))
}

func (d *debt) measured(m Measurement, collected bool, now time.Duration) {
	d.observe(m.Go.Allocated, now)
	d.runnable, d.room = float64(m.Go.Runnable), max(d.room, float64(m.Room.Calm))

	need, expected := float64(m.Room.Need), d.running*d.latest
	d.floor = min(d.floor, need)
	if !collected {
		return
	}
	beside, memory := max(need-expected, 0), floorRise
	if beside < d.floor {
		memory = floorFall
	} else if d.running == 0 {
		memory = 1
	}
	d.floor, d.kept = beside+(d.floor-beside)*lasting(now-d.kept, memory), now
	// They cannot owe what the collection has found. This keeps the estimate's errors from adding up.
	d.unpaid = min(d.unpaid, max(expected-(need-d.floor), d.runnable*d.latest, 0)/max(d.latest, 1))
	d.settled = d.running - d.unpaid
}

// A forecast is what requests of estimated cost will take, in bytes.
type forecast struct {
	owed   int64 // yet to be allocated by those in flight
	growth int64 // what they will hold beyond what they did at the last collection
	next   int64 // by one more
}

// evident returns what each request has been seen to allocate, at least.
func (d *debt) evident(capacity int64) float64 { return d.each(capacity, 0, false) }

func (d *debt) forecast(room policy.Room, declared int64, doubt bool) forecast {
	each := d.each(room.Capacity, float64(declared)/max(d.running, 1), doubt)
	if doubt {
		d.latest = each
	}
	f := forecast{owed: int64(d.unpaid * each), growth: int64((d.running - d.settled) * each)}
	// Only a request can put a wrong estimate right, so one must get in once the garbage is out of its way.
	if f.next = int64(d.evident(room.Capacity)); d.running == 0 || d.observed-d.moved >= Patience {
		f.next = min(f.next, max(min(room.Most/3, room.Calm), 0))
	}
	return f
}
