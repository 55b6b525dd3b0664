package gate

import (
	"container/list"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/internal/routecost"
)

// A route has a lane for each size of body, since a handler may treat them differently. Each is for bodies up to
// sizeStep times as long as the one before. Within a lane, a request's weight is in proportion to its length.
const (
	sizeStep, sizes = 16, 4
	mostWeight      = sizeStep * sizeStep

	smallLane    = 0 // for no body, or a Negligible one
	lengthLanes  = 1
	chunkedLanes = lengthLanes + sizes // for bodies of unknown length, by how much has been read
	declaredLane = chunkedLanes + sizes
	laneCount    = declaredLane + 1
)

// laneFor returns the lane and the weight of a body, given the first lane of its kind.
func laneFor(first int, length int64) (lane int, weight float64) {
	if length <= Negligible {
		return smallLane, 1
	}
	lane, weight = first, float64(length)/Negligible
	for weight > sizeStep && lane < first+sizes-1 {
		lane, weight = lane+1, weight/sizeStep
	}
	return lane, min(weight, mostWeight)
}

// A lane is the requests of a route that are learnt together.
type lane struct {
	passes passes

	routecost.Route
	line       list.List // of waiters
	overload   overload
	starvation starvation
	ended      time.Duration // when its last request did

	weight, mostWeight float64 // of the last request that was let in, and the most of any
	bytes, mostBytes   int64   // the same of declared costs
	admitted, refused  int64
}

func (r *Route) lane(i int) *lane {
	l := r.lanes[i].Load()
	if l == nil {
		l = &lane{}
		l.Declared = i == declaredLane
		r.lanes[i].Store(l)
	}
	return l
}

const (
	// A lane that is cheap, and has a request end this soon after another, is followed by sampling.
	busyGap = 2 * time.Millisecond
	// Between two requests that are followed, so many pass without the lock, and so many of those at once.
	passesInARow, passesAtOnce = 63, 4
)

// passes holds how many requests may yet pass in its upper half, and how many are passing in the lower.
type passes struct{ atomic.Int64 }

const onePass = 1 << 32

func (p *passes) take() bool {
	if state := p.Add(1 - onePass); state >= 0 && state%onePass <= passesAtOnce {
		return true
	}
	p.Add(onePass - 1)
	return false
}

func (p *passes) end() { p.Add(-1) }

// renew reports whether the last passes had all been taken.
func (p *passes) renew() bool {
	if p.Load() >= onePass {
		return false
	}
	p.Add(passesInARow * onePass)
	return true
}

// offerPasses is called as a request of the lane ends.
func (g *Gate) offerPasses(l *lane, now time.Duration) {
	room := &g.ledger.room
	roomy := !room.Bounded || !room.Critical && l.Cost(1) <= room.Capacity/256 && room.Heap-g.ledger.grown > room.Capacity/32
	if now-l.ended < busyGap && l.Settled() && l.line.Len() == 0 && roomy && l.passes.renew() {
		l.Unseen(passesInARow)
		l.admitted += passesInARow
	}
}
