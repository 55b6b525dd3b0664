package routecost

import (
	"math"
	"time"
)

const (
	leastRound = 100 * time.Millisecond
	// Requests that begin within this time are taken to peak together.
	sameMoment = 20 * time.Millisecond

	// Each round keeps this much of the weight of earlier ones, and of the largest surplus.
	historyKept, surplusKept = 0.5, 0.95
	// The margin for chance, as a multiple of the largest surplus.
	surplusMargin = 1.5

	// mostStepFactor bounds how much more requests hold when they peak together than when they are spread out.
	mostStepFactor = 8
)

// A holding estimates what a route's requests hold at their peak, from what collections find alive. It takes one sample
// a round: the most that was found, for each unit of weight.
type holding struct {
	round, last round

	sinceGC float64 // the most load since the last collection
	before  float64 // and in the cycle before
	left    float64 // bytes that it found, less the part of those that have ended
	fresh   float64 // bytes allocated since, which may be alive too

	together     float64 // the weight that has begun since togetherFrom
	togetherFrom time.Duration

	level     float64 // the load that the route has lately run to the end
	mean      float64 // of the samples
	history   float64 // the weight of those
	inStep    float64 // the most that a request can have held, among those that began together
	surplus   float64 // the most bytes by which a round has lately passed the mean
	surplusAt float64 // and the load that they belong to
}

// A round lasts until the requests that were in flight together have finished, as a round trip does in TCP.
type round struct {
	began            time.Duration
	most             float64 // load
	target, finished float64 // weight
	together         float64 // the most weight that began together, and finished

	live, possible float64 // the most bytes that a collection found, and that may have been alive between two
	found          float64 // the most that one found which other routes did not account for
	proved         float64 // the most that one found which no better known route can hold, for each unit of weight
	cycles         float64 // how many there were
}

func (r round) over(now, usual, streamAge time.Duration) bool {
	if r.finished == 0 {
		return now-r.began >= streamAge
	}
	length := max(usual, leastRound)
	return now-r.began >= 2*length || now-r.began >= length && r.finished >= r.target
}

// begin returns the weight that has begun at this moment.
func (h *holding) begin(weight, load float64, now time.Duration) (together float64) {
	h.round.most, h.sinceGC = max(h.round.most, load), max(h.sinceGC, load)
	if now-h.togetherFrom > sameMoment {
		h.together, h.togetherFrom = 0, now
	}
	h.together += weight
	return min(h.together, load)
}

func (h *holding) finish(weight, together, unfinished float64) {
	if h.round.finished == 0 {
		h.round.target = unfinished * 0.9 // stragglers are not waited for
	}
	h.round.finished, h.round.together = h.round.finished+weight, max(h.round.together, together)
	// More is proved than before, so there is no need to wait for the round to end.
	if level := min(h.round.most, h.round.finished); level > h.level {
		if h.level = level; level > 2*h.history {
			h.mean, h.inStep = min(h.mean, h.possible()/level), h.possibleInStep()
		}
	}
}

// end takes the share of the load that has ended.
func (h *holding) end(share float64, last bool) {
	if h.left -= h.left * share; last {
		h.fresh = 0 // all of it is garbage now
	}
}

func (h *holding) distrust() { h.history, h.level, h.inStep = 0, 0, 0 }

func (h *holding) allocate(bytes float64) {
	r := &h.round
	h.fresh += bytes
	r.possible = max(r.possible, h.left+h.fresh/max(r.cycles, 1), h.fresh)
}

func (h *holding) collected(found, whole, load float64) {
	r := &h.round
	r.found = max(r.found, whole)
	r.live, r.possible, r.cycles = max(r.live, found), max(r.possible, found), r.cycles+1
	h.left, h.fresh, h.before, h.sinceGC = found*part(load, h.sinceGC), 0, h.sinceGC, load
}

// possible returns the most bytes that the round's requests can have held. They may have peaked in the round before.
func (h *holding) possible() float64 { return max(h.round.possible, h.last.possible) }

func (h *holding) possibleInStep() float64 {
	return max(h.possible(), h.round.found, h.last.found) / max(min(h.round.together, h.level), h.level/mostStepFactor, 1)
}

// endRound takes the round's sample. That is what a request allocates, unless the collections contradict it.
func (h *holding) endRound(now time.Duration, allocates, load, streams float64) {
	r := h.round
	if h.level = min(r.most, max(r.finished, streams)); h.level > 0 {
		if h.surplus *= surplusKept; h.history > 0 && r.live-h.mean*r.most > h.surplus {
			h.surplus, h.surplusAt = r.live-h.mean*r.most, r.most
		}
		h.history = h.history*historyKept + h.level
		h.mean += (clamp(allocates, r.live/r.most, max(h.possible(), r.found)/h.level) - h.mean) * h.level / h.history
		h.inStep = h.possibleInStep()
	}
	h.last, h.round = r, round{began: now, most: load}
	if load == 0 {
		h.left, h.fresh, h.sinceGC = 0, 0, 0
	}
}

// each returns what a request holds, given what it allocates.
func (h *holding) each(allocates float64) float64 {
	if h.history > 0 {
		allocates = h.mean
	} else if h.level > 0 {
		allocates = min(allocates, h.possible()/h.level)
	} else if h.round.finished+h.last.finished > 0 { // one holds no more than all did
		allocates = min(allocates, h.possible())
	}
	return max(allocates, part(h.round.live, h.round.most))
}

// mostInStep returns what a request may hold if all peak together.
func (h *holding) mostInStep() float64 {
	if h.inStep == 0 {
		return math.Inf(1)
	}
	return max(h.inStep, part(h.round.possible, h.round.most))
}

// margin returns the bytes by which a load may pass its mean by chance, as it lately has.
func (h *holding) margin(load float64) float64 {
	return min(surplusMargin*h.surplus*min(part(load, h.surplusAt), 1), 2*h.mean*load)
}
