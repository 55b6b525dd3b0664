// Package offer makes requests in an open loop: on a schedule that does not
// wait for answers, as many independent clients do.
package offer

import (
	"context"
	"slices"
	"sync"
	"time"
)

// mostOpen bounds the requests in flight. Any beyond it are left unsent, which
// shows in the rate reached.
const mostOpen = 8000

// A Phase is a steady rate, in requests a second, for some time.
type Phase struct {
	Rate   float64
	Length time.Duration
}

// An Outcome is what became of a request.
type Outcome int

// The outcomes.
const (
	Unsent  Outcome = iota // the generator could not make it
	Served                 // the right answer
	Refused                // the server declined
	Lost                   // no answer
)

// A Request is one request's record. Its times count from the start of the run.
type Request struct {
	Due, Sent, Ended time.Duration
	Outcome          Outcome
}

// Latency counts from when the request was due, so a late generator hides nothing.
func (r Request) Latency() time.Duration { return r.Ended - r.Due }

// A Log holds the requests of a run in the order of their numbers.
type Log []Request

// Run calls send for each request of the phases, with its number, and waits for
// them all. An error from send, which is for a wrong answer, ends the run. So
// does ctx. The log then holds the requests made until then.
func Run(ctx context.Context, phases []Phase, send func(ctx context.Context, i int) (Outcome, error)) (Log, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	log := schedule(phases)
	open := make(chan struct{}, mostOpen)
	var wg sync.WaitGroup
	began := time.Now()
	for i := range log {
		r := &log[i]
		time.Sleep(r.Due - time.Since(began))
		if ctx.Err() != nil {
			log = log[:i]
			break
		}
		select {
		case open <- struct{}{}:
		default:
			continue
		}
		wg.Go(func() {
			defer func() { <-open }()
			var err error
			r.Sent = time.Since(began)
			if r.Outcome, err = send(ctx, i); err != nil {
				stop(err)
			}
			r.Ended = time.Since(began)
		})
	}
	wg.Wait()
	return log, context.Cause(ctx)
}

func schedule(phases []Phase) (log Log) {
	var from time.Duration
	for _, p := range phases {
		for i := range int(p.Rate * p.Length.Seconds()) {
			log = append(log, Request{Due: from + time.Duration(float64(i)/p.Rate*float64(time.Second))})
		}
		from += p.Length
	}
	return log
}

// Reached is how many requests a second were really sent between two times.
func (l Log) Reached(from, to time.Duration) float64 {
	return float64(l.count(func(r Request) bool { return r.Outcome != Unsent && from <= r.Sent && r.Sent < to })) / (to - from).Seconds()
}

// Served is how many right answers a second came between two times.
func (l Log) Served(from, to time.Duration) float64 {
	return float64(l.count(func(r Request) bool { return r.Outcome == Served && from <= r.Ended && r.Ended < to })) / (to - from).Seconds()
}

// Count returns how many requests ended in that way.
func (l Log) Count(o Outcome) int { return l.count(func(r Request) bool { return r.Outcome == o }) }

func (l Log) count(counts func(Request) bool) (n int) {
	for _, r := range l {
		if counts(r) {
			n++
		}
	}
	return n
}

// LastAnswer is when the server last served or refused a request.
func (l Log) LastAnswer() (last time.Duration) {
	for _, r := range l {
		if r.Outcome == Served || r.Outcome == Refused {
			last = max(last, r.Ended)
		}
	}
	return last
}

// Before returns the requests that were due before t.
func (l Log) Before(t time.Duration) Log {
	return l[:l.count(func(r Request) bool { return r.Due < t })]
}

// Latency returns a quantile, from 0 to 1, of the requests that ended in that
// way. It is zero if none did.
func (l Log) Latency(o Outcome, quantile float64) time.Duration {
	var all []time.Duration
	for _, r := range l {
		if r.Outcome == o {
			all = append(all, r.Latency())
		}
	}
	if len(all) == 0 {
		return 0
	}
	slices.Sort(all)
	return all[int(quantile*float64(len(all)-1))]
}
