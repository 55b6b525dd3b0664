package routecost_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom/headroom/internal/gate"
	"github.com/headroom/headroom/internal/policy"
)

const (
	kib = 1 << 10
	mib = 1 << 20

	limit      = 256 * mib
	connection = 20 * kib
	tickEvery  = 5 * time.Millisecond
	gcLasts    = 2 * tickEvery
	touchRate  = 2 << 30 // bytes a second, on each of two processors
)

// A process simulates a governed server under a limit, on made-up time. Its collector is concurrent: what is allocated
// while it runs survives it. The gate is the real one.
type process struct {
	*gate.Gate
	t          *testing.T
	processors chan struct{}

	mu                      sync.Mutex
	live, objects, peakLive int64 // objects includes garbage
	found, marked           int64 // by the last collection, and by the one under way
	allocated, cycles       int64
	collecting              bool
	takenBack               int
	gcMoved                 time.Time
	killed, starved         bool
}

// simulate runs load against a process that holds static bytes and makes so much garbage a second.
func simulate(t *testing.T, static, garbage int64, load func(*process)) (p *process) {
	synctest.Test(t, func(t *testing.T) {
		p = &process{Gate: gate.New(), t: t, processors: make(chan struct{}, 2), live: static, objects: static, found: static, cycles: 1}
		p.Attach(p, false)
		p.tick()
		ctx, stop := context.WithCancel(t.Context())
		var governor sync.WaitGroup
		governor.Go(func() {
			for ctx.Err() == nil {
				time.Sleep(tickEvery)
				bytes := garbage / int64(time.Second/tickEvery)
				p.allocate(bytes)
				p.drop(bytes)
				p.tick()
			}
		})
		load(p)
		stop()
		governor.Wait()
		if counts := p.tick(); counts.Promised != 0 || counts.Waiting != 0 {
			t.Errorf("left over: %+v", counts)
		}
	})
	return p
}

func (p *process) Measure() {}
func (p *process) Wake()    {}

func (p *process) Allocated() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.allocated
}

func (p *process) allocate(bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.objects+bytes > limit*95/100 && p.collecting { // the allocator is made to assist
		p.endGC()
	}
	p.live, p.objects, p.marked, p.allocated = p.live+bytes, p.objects+bytes, p.marked+bytes, p.allocated+bytes
	p.peakLive, p.killed = max(p.peakLive, p.live), p.killed || p.objects > limit
	if p.objects > min(2*p.found, (p.found+limit*95/100)/2) {
		p.startGC()
	}
}

func (p *process) drop(bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.live -= bytes
}

// take allocates at the speed at which pages can be touched.
func (p *process) take(bytes int64) {
	if bytes >= mib {
		p.processors <- struct{}{}
		defer func() { <-p.processors }()
		defer time.Sleep(time.Duration(bytes) * time.Second / touchRate)
	}
	p.allocate(bytes)
}

func (p *process) startGC() {
	if !p.collecting {
		p.collecting, p.marked, p.gcMoved = true, p.live, time.Now()
	}
}

func (p *process) endGC() {
	p.collecting, p.found, p.objects, p.gcMoved = false, p.marked, p.marked, time.Now()
	p.cycles++
}

func (p *process) tick() gate.Counts {
	mark, demand := p.Begin()
	p.mu.Lock()
	if since := time.Since(p.gcMoved); p.collecting && since >= gcLasts {
		p.endGC()
	} else if demand.Short && since >= 3*gcLasts {
		p.startGC()
	}
	const ceiling = limit * 98 / 100
	m := gate.Measurement{Go: policy.Runtime{Allocated: p.allocated, Cycles: p.cycles}, Room: policy.Room{
		Bounded: true, Capacity: limit * 95 / 100, Unused: ceiling - p.objects, Heap: ceiling - p.objects, Most: ceiling - p.found,
		BeforeCritical: limit*89/100 - p.found, Need: p.found, Fresh: p.objects - p.found, Critical: p.found > limit*92/100,
	}}
	p.starved = p.starved || demand.Starved
	p.mu.Unlock()
	return p.Update(mark, m)
}

// A job is what one request does: it waits, takes memory, makes garbage while it holds that, and drops it.
type job struct {
	wait, grow, hold time.Duration // it takes its memory over grow
	bytes, garbage   int64
	leaks            bool
	heeds            bool // it stops when its context ends
}

// A traffic is requests to one route, which come at random times at a rate a second.
type traffic struct {
	route        string
	after, lasts time.Duration
	rate         float64
	job          func(*rand.Rand) job
}

type outcome struct {
	served, refused int
	longestWait     time.Duration
}

// offer runs each traffic to its end.
func (p *process) offer(seed uint64, all ...traffic) []outcome {
	outcomes := make([]outcome, len(all))
	var requests sync.WaitGroup
	var mu sync.Mutex
	for i, t := range all {
		requests.Go(func() {
			random := rand.New(rand.NewPCG(seed, uint64(i)))
			time.Sleep(t.after)
			for end := time.Now().Add(t.lasts); time.Now().Before(end); {
				j := t.job(random)
				requests.Go(func() {
					waited, served := p.request(t.route, j)
					mu.Lock()
					defer mu.Unlock()
					if o := &outcomes[i]; served {
						o.served, o.longestWait = o.served+1, max(o.longestWait, waited)
					} else {
						o.refused++
					}
				})
				time.Sleep(time.Duration(random.ExpFloat64() / t.rate * float64(time.Second)))
			}
		})
	}
	requests.Wait()
	return outcomes
}

func (p *process) request(route string, j job) (waited time.Duration, served bool) {
	p.allocate(connection)
	defer p.drop(connection)
	var r gate.Request
	began := time.Now()
	if p.Admit(p.t.Context(), &r, gate.Ask{Route: p.Route(route), Wait: 500 * time.Millisecond}) != nil {
		return 0, false
	}
	defer r.End()
	waited = time.Since(began)
	defer func() {
		if r.TakenBack() {
			p.mu.Lock()
			p.takenBack++
			p.mu.Unlock()
		}
	}()
	held := int64(0)
	defer func() {
		if !j.leaks {
			p.drop(held)
		}
	}()
	sleep := func(d time.Duration) bool {
		if d == 0 { // in a bubble, timers that are already due share one race context, and two at once crash the detector
			return true
		}
		var cancelled <-chan struct{}
		if j.heeds {
			cancelled = r.Done()
		}
		select {
		case <-time.After(d):
			return true
		case <-cancelled:
			return false
		}
	}
	steps := int64(1)
	if j.grow > 0 {
		steps = 20
	}
	for pause := j.wait; held < j.bytes/steps*steps; pause = j.grow / time.Duration(steps) {
		if !sleep(pause) {
			return waited, false
		}
		p.take(j.bytes / steps)
		held += j.bytes / steps
	}
	const pieces = 4
	for range pieces {
		if j.garbage > 0 {
			p.take(j.garbage / pieces)
			p.drop(j.garbage / pieces)
		}
		if !sleep(j.hold / pieces) {
			return waited, false
		}
	}
	return waited, true
}

// cost returns what the gate has learnt of a route.
func (p *process) cost(route string) int64 {
	for _, r := range p.Routes() {
		if r.Name == route {
			return r.Cost
		}
	}
	return -1
}
