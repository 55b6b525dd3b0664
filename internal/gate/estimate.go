package gate

import "time"

const (
	// The prior: a request needs this share of the room. It weighs as much as priorWeight observed requests.
	priorShare  = 1.0 / 24
	priorWeight = 8
	// The time constant with which an idle server returns to the prior.
	priorReturn = 10 * time.Second

	// A request that is still running counts as a sample after one to two of these.
	sampleAge = 200 * time.Millisecond

	leastEnded  = 3       // requests that must have ended before their mean is used
	leastWindow = 64      // requests that the averages remember
	mostShare   = 1.0 / 4 // of the capacity
)

// An estimate learns what a request allocates, for those that declare no cost, or too little. It is a Bayesian average:
//
//	bytes for each request = (bytes allocated + prior bytes × weight) / (requests observed + weight)
//
// The weight falls from priorWeight as samples arrive, which gives a new server a slow start.
type estimate struct {
	young  float64 // requests that are too young to count as samples
	recent float64 // those that began in this sampleAge period
	early  float64 // those that seem to have allocated
	period time.Duration

	bytes, requests float64 // the samples; bytes includes whatever else allocates meanwhile
	priorSpent      float64 // how much of priorWeight the samples have displaced
	room            float64 // the most that there has been lately

	// The mean of what the whole process allocated during a request. It tells brief requests from a busy background.
	during, ended float64

	// The most that collections have lately found alive for each request. It tells garbage from a cost.
	liveKnown bool
	alive     float64
}

func (e *estimate) begin(now time.Duration) {
	if e.young == 0 {
		e.period, e.recent = now, 0
	}
	e.young++
	e.recent++
}

func (e *estimate) end(allocatedDuring, running float64) {
	e.ageTo(running)
	e.ended = min(e.ended+1, leastWindow)
	e.during += (allocatedDuring - e.during) / e.ended
}

func (e *estimate) ageTo(young float64) {
	if young < e.young {
		e.early *= young / e.young
		e.requests, e.young = e.requests+e.young-young, young
	}
}

// noteLive takes what a collection found alive for each request that had allocated.
func (e *estimate) noteLive(alive float64) { e.liveKnown, e.alive = true, max(alive, e.alive*7/8) }

// samples returns how many requests the bytes are spread over.
func (e *estimate) samples() float64 { return e.requests + e.early }

// allocate adds bytes to the samples, and returns how many requests of the expected size they account for.
func (e *estimate) allocate(bytes, expected float64) (requests float64) {
	e.bytes += bytes
	// A request that is larger than expected must not pass for several.
	requests = bytes / max(expected, e.bytes/(e.samples()+1), 1)
	e.early = min(e.early+requests, e.young)
	return requests
}

// age lets time pass. It says nothing of the requests that are still waiting for a processor.
func (e *estimate) age(now, elapsed time.Duration, running, unscheduled float64) {
	e.priorSpent *= decay(elapsed, priorReturn)
	e.room *= decay(elapsed, priorReturn)
	if now-e.period >= sampleAge {
		e.ageTo(max(e.recent, unscheduled))
		e.period, e.recent = now, 0
	}
	if window := leastWindow + 2*running; e.requests > window {
		keep := 1 - (e.requests-window)/e.samples()
		e.bytes, e.requests = e.bytes*keep, window
		e.priorSpent = priorWeight - (priorWeight-e.priorSpent)*keep
	}
}

// decay returns the share that is left after elapsed, for a time constant tau: tau/(tau+t), which approximates e^(-t/tau).
func decay(elapsed, tau time.Duration) float64 {
	return float64(tau) / float64(tau+max(elapsed, 0))
}

// each returns what one request is expected to allocate, given the mean length of those in flight. Without
// the prior, it goes by the samples alone.
func (e *estimate) each(capacity int64, length float64, withPrior bool) float64 {
	bytes := e.bytes
	if e.ended >= leastEnded {
		bytes = min(bytes, e.during*(e.requests+e.young))
	}
	if e.liveKnown {
		bytes = min(bytes, 2*e.alive*(e.requests+e.young))
	}
	prior, weight := priorShare*e.room+length, (priorWeight-e.priorSpent)*leastWindow/(leastWindow+e.requests)
	each := bytes / max(e.requests+e.young, 1)
	if withPrior {
		each = max(each, (bytes+prior*weight)/max(e.samples()+weight, 1))
	}
	return min(each, mostShare*float64(capacity)+length)
}
