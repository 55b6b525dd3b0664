package gate

import "time"

const (
	// Before there is evidence, a request is taken to need this part of the room, as if priorWeight of them had.
	priorShare  = 1.0 / 24
	priorWeight = 16
	// The evidence of a server that has little to do goes stale, and the prior comes back.
	priorReturn = 10 * time.Second

	// A request that is still running becomes evidence over about this long.
	ripening = 100 * time.Millisecond
	// What a request has not allocated after about this long, it is no longer expected to.
	forgiveness = 500 * time.Millisecond

	leastWindow = 64      // requests that the average remembers
	mostShare   = 1.0 / 8 // of the capacity; beyond it, other code is probably what allocates
)

// An estimate stands in for the cost of requests that declare none, or too little. Without it, a burst would be let
// in before its first allocation could be measured. It learns what a request allocates, and holds that against each
// new one until as much has been allocated.
type estimate struct {
	running float64 // requests in flight
	unripe  float64 // of those, how many are too young to be evidence
	unpaid  float64 // and how many have yet to allocate
	settled float64 // how many had allocated at the last collection

	bytes, requests float64 // the evidence
	doubtSpent      float64 // how much of priorWeight the evidence has displaced
	latest          float64 // the last result of each

	runnable float64 // goroutines that wait for a processor
	room     float64 // the most that there has been lately

	active    bool // a request has run since the last observation
	allocated int64
	at        time.Duration
}

func (e *estimate) begin() {
	e.running++
	e.unripe++
	e.unpaid++
	e.active = true
}

func (e *estimate) end() {
	e.running--
	e.ripen(e.unripe - e.running)
	e.unpaid = min(e.unpaid, e.running)
}

func (e *estimate) ripen(requests float64) {
	if requests > 0 {
		e.unripe -= requests
		e.requests += requests
	}
}

func (e *estimate) measured(m Measurement) {
	e.runnable, e.room = float64(m.Go.Runnable), max(e.room, float64(m.Room.Calm))
}

// observe takes the runtime's running count of bytes.
func (e *estimate) observe(allocated int64, now time.Duration) {
	bytes, elapsed := float64(max(allocated-e.allocated, 0)), now-e.at
	e.allocated, e.at = max(allocated, e.allocated), now
	e.doubtSpent *= lasting(elapsed, priorReturn)
	e.room *= lasting(elapsed, priorReturn)
	if !e.active {
		return
	}
	e.active = e.running > 0
	e.bytes += bytes
	e.unpaid = max(e.unpaid-bytes/max(e.latest, 1), 0)
	// Time says nothing of a request that is still waiting for a processor.
	e.unpaid -= max(e.unpaid-e.runnable, 0) * (1 - lasting(elapsed, forgiveness))
	e.ripen((e.unripe - min(e.runnable, e.unpaid)) * (1 - lasting(elapsed, ripening)))
	if window := leastWindow + 2*e.running; e.requests > window {
		keep := window / e.requests
		e.bytes, e.requests = e.bytes*keep, window
		e.doubtSpent = priorWeight - (priorWeight-e.doubtSpent)*keep
	}
}

// lasting returns how much of a thing with the given memory is left after elapsed.
func lasting(elapsed, memory time.Duration) float64 {
	return float64(memory) / float64(memory+max(elapsed, 0))
}

func (e *estimate) collected() { e.settled = e.running - e.unpaid }

// each returns what one request is expected to allocate, given what those in flight have declared.
func (e *estimate) each(capacity, declared int64) int64 {
	// Reading a body of unknown use takes about twice its length.
	body := 2 * float64(declared) / max(e.running, 1)
	prior, doubt := priorShare*e.room+body, priorWeight-e.doubtSpent
	most := mostShare*float64(capacity) + body
	e.latest = min((e.bytes+prior*doubt)/max(e.requests+doubt, 1), most)
	return int64(e.latest)
}

// owed returns what the requests in flight have yet to allocate.
func (e *estimate) owed(each int64) int64 { return int64(e.unpaid * float64(each)) }

// growth returns how much more they will hold than at the last collection.
func (e *estimate) growth(each int64) int64 { return int64((e.running - e.settled) * float64(each)) }
