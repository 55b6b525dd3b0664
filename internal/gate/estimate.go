package gate

import "time"

const (
	// Before there is evidence, a request is taken to need this part of the room, as if priorWeight of them had.
	priorShare  = 1.0 / 24
	priorWeight = 8
	// The evidence of a server that has little to do goes stale, and the prior comes back.
	priorReturn = 10 * time.Second

	// A request that is still running becomes evidence after one to two of these.
	ripening = 200 * time.Millisecond

	leastEnded  = 3       // requests whose end is evidence enough that they are brief
	leastWindow = 64      // requests that the averages remember
	mostShare   = 1.0 / 4 // of the capacity
)

// An estimate learns what a request allocates. It stands in for the cost of those that declare none, or too little.
type estimate struct {
	unripe float64 // requests that are too young to be evidence
	recent float64 // those that began in this period of ripening
	early  float64 // those that seem to have allocated
	period time.Duration

	bytes, requests float64 // the evidence, which takes in whatever else allocates meanwhile
	doubtSpent      float64 // how much of priorWeight the evidence has displaced
	room            float64 // the most that there has been lately

	// The mean of what the whole process allocated during a request. It tells brief requests from a busy background.
	during, ended float64

	// The most that collections have lately found alive for each request. It tells garbage from a cost.
	weighed bool
	alive   float64
}

func (e *estimate) begin(now time.Duration) {
	if e.unripe == 0 {
		e.period, e.recent = now, 0
	}
	e.unripe++
	e.recent++
}

func (e *estimate) end(allocatedDuring, running float64) {
	e.ripenTo(running)
	e.ended = min(e.ended+1, leastWindow)
	e.during += (allocatedDuring - e.during) / e.ended
}

func (e *estimate) ripenTo(unripe float64) {
	if unripe < e.unripe {
		e.early *= unripe / e.unripe
		e.requests, e.unripe = e.requests+e.unripe-unripe, unripe
	}
}

// weigh takes what a collection found alive for each request that had allocated.
func (e *estimate) weigh(alive float64) { e.weighed, e.alive = true, max(alive, e.alive*7/8) }

// witnesses returns how many requests the bytes are spread over.
func (e *estimate) witnesses() float64 { return e.requests + e.early }

// allocate adds to the evidence. It returns for how many requests that is enough, where each was expected to take so much.
func (e *estimate) allocate(bytes, expected float64) (requests float64) {
	e.bytes += bytes
	// A request that is larger than expected must not pass for several.
	requests = bytes / max(expected, e.bytes/(e.witnesses()+1), 1)
	e.early = min(e.early+requests, e.unripe)
	return requests
}

// age lets time pass. It says nothing of the requests that are still waiting for a processor.
func (e *estimate) age(now, elapsed time.Duration, running, unscheduled float64) {
	e.doubtSpent *= lasting(elapsed, priorReturn)
	e.room *= lasting(elapsed, priorReturn)
	if now-e.period >= ripening {
		e.ripenTo(max(e.recent, unscheduled))
		e.period, e.recent = now, 0
	}
	if window := leastWindow + 2*running; e.requests > window {
		keep := 1 - (e.requests-window)/e.witnesses()
		e.bytes, e.requests = e.bytes*keep, window
		e.doubtSpent = priorWeight - (priorWeight-e.doubtSpent)*keep
	}
}

// lasting returns how much of a thing with the given memory is left after elapsed.
func lasting(elapsed, memory time.Duration) float64 {
	return float64(memory) / float64(memory+max(elapsed, 0))
}

// each returns what one request is expected to allocate, given the mean length of those in flight. Without doubt, it
// goes by the evidence alone.
func (e *estimate) each(capacity int64, length float64, doubt bool) float64 {
	bytes := e.bytes
	if e.ended >= leastEnded {
		bytes = min(bytes, e.during*(e.requests+e.unripe))
	}
	if e.weighed {
		bytes = min(bytes, 2*e.alive*(e.requests+e.unripe))
	}
	prior, weight := priorShare*e.room+length, (priorWeight-e.doubtSpent)*leastWindow/(leastWindow+e.requests)
	each := bytes / max(e.requests+e.unripe, 1)
	if doubt {
		each = max(each, (bytes+prior*weight)/max(e.witnesses()+weight, 1))
	}
	return min(each, mostShare*float64(capacity)+length)
}
