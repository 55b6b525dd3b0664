package gate

import (
	"container/list"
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
	pass     Pass
	reserves bool // a request of its has made a reservation

	routecost.Route
	line       list.List // of waiters
	backlog    bool      // the line has not been empty since it waited for a slow start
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
