package work

import (
	"context"
	"io"
	"net/http"
	"runtime"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/offer"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
	"github.com/headroom/headroom/internal/testenv/pages"
)

// The figures of a load that fits.
const (
	NotServed    = "Not served"
	LongestDelay = "Longest delay s" // beyond what a request's own work takes
	LearntTail   = "Learnt p99 ms"   // of the first route's requests, in the last 40% of the run
)

// Unguarded is the peer with the governor and without Admit.
const Unguarded = "governor"

// connection is about what a request takes that holds nothing of its own.
const connection = 32 << 10

// A fit is a load that is served whole without Admit.
type fit struct {
	garbage, static int  // bytes a second from a job beside the server, and bytes outside Go's heap
	reports         bool // one route is expensive
	traffic         func(*Client) []traffic
}

var (
	fitsSlow    = fit{garbage: 200 * mib, traffic: slowAndCheap}.workload("fits-slow", "300 cheap requests a second wait for up to 1.2 s, while a job makes garbage")
	fitsBodies  = fit{traffic: streamedBodies}.workload("fits-bodies", "slow streamed uploads that add up to twice the limit, beside tiny bodies of unknown length")
	fitsFull    = fit{static: 238 * mib, traffic: light}.workload("fits-full", "light requests, to a server that is steady at 93% of its limit")
	fitsReports = fit{reports: true, traffic: reportsBeside(light)}.workload("fits-mixed", "light requests, beside reports that take a third of the limit")
	fitsBeside  = fit{reports: true, traffic: reportsBeside(longPolls)}.workload("fits-polls", "cheap requests that wait for 1 to 4 s, beside such reports")
)

func (f fit) workload(name, about string) Workload {
	return Workload{
		Name: name, About: about, Kind: Fits, Limit: 256 * mib, Runs: 1, Length: 10 * time.Second, FullLength: time.Minute,
		Peers:   []Peer{governor, {Name: RTML90, manager: peer.Automemlimit}, tunedTo(80), {Name: admitting, Ours: true, manager: peer.Headroom}},
		Columns: []harness.Column{harness.Less(NotServed), harness.Plain(LongestDelay), harness.Less(LearntTail)},
		Drive:   f.drive, run: f.run,
	}
}

func light(c *Client) []traffic {
	mean := task{path: "/item", size: 4 << 10, wait: between(c.random(0), time.Millisecond, 20*time.Millisecond)}
	return []traffic{{100, func(i int) task { return c.near(mean, i) }}}
}

func slowAndCheap(c *Client) []traffic {
	mean := task{path: "/item", size: 4 << 10, wait: between(c.random(0), 300*time.Millisecond, time.Second)}
	return []traffic{{300, func(i int) task { return c.near(mean, i) }}}
}

func longPolls(c *Client) []traffic {
	mean := task{path: "/item", size: 4 << 10, wait: between(c.random(-1), time.Second, 4*time.Second)}
	return []traffic{{50, func(i int) task { return c.near(mean, i) }}}
}

func meanReport(j Job) task {
	mean, _ := mixed{late: true}.draw(j)
	return mean
}

func reportsBeside(others func(*Client) []traffic) func(*Client) []traffic {
	return func(c *Client) []traffic {
		mean := meanReport(c.Job)
		rate := mixedLimit / 3 / float64(mean.size) / (mean.wait + mean.hold).Seconds()
		return append([]traffic{{rate, func(i int) task { return c.near(mean, i) }}}, others(c)...)
	}
}

func streamedBodies(c *Client) []traffic {
	lasts := c.shortened(between(c.random(0), 2*time.Second, 4*time.Second))
	return []traffic{
		{30, func(int) task { return task{path: "/item", body: newTrickle(1000, 10, lasts/2)} }},
		{5, func(i int) task {
			return task{path: "/report", body: newTrickle(c.scaled(mixedSize(c.random(1+i), 20*mib, 60*mib)), 100, lasts)}
		}},
	}
}

// A trickle is a body of zeros that comes in equal steps.
type trickle struct {
	left, step, inStep int
	lasts, pause       time.Duration
}

func newTrickle(size, steps int, lasts time.Duration) *trickle {
	return &trickle{left: size, step: (size + steps - 1) / steps, lasts: lasts, pause: lasts / time.Duration(steps)}
}

func (t *trickle) Read(p []byte) (int, error) {
	if t.left == 0 {
		return 0, io.EOF
	}
	if t.inStep == 0 {
		time.Sleep(t.pause)
		t.inStep = t.step
	}
	n := min(len(p), t.left, t.inStep)
	clear(p[:n])
	t.left, t.inStep = t.left-n, t.inStep-n
	return n, nil
}

func (f fit) run(p *process) error {
	if f.static > 0 {
		pages.Touch(pages.MustMap(p.scaled(f.static)))
	}
	if f.garbage > 0 {
		go func() {
			for range time.Tick(5 * time.Millisecond) {
				runtime.KeepAlive(pages.Touch(make([]byte, p.scaled(f.garbage/200))))
			}
		}()
	}
	report := connection
	if f.reports {
		report = meanReport(p.Job).size
	}
	mux := http.NewServeMux()
	mux.Handle("/item", p.tuned(serveTask, connection))
	mux.Handle("/report", p.tuned(serveTask, report))
	return p.serveGuarded(mux)
}

func (f fit) drive(ctx context.Context, c *Client) (meter.Figures, error) {
	all := f.traffic(c)
	logs, err := c.offerAll(ctx, all...)
	if err != nil {
		return nil, err
	}
	learnt := logs[0][len(logs[0])*6/10:]
	figures := meter.Figures{NotServed: 0, LongestDelay: 0, LearntTail: milliseconds(learnt.Latency(offer.Served, 0.99))}
	for route, log := range logs {
		figures[NotServed] += float64(len(log) - log.Count(offer.Served))
		for i, r := range log {
			t := all[route].task(i)
			if body, ok := t.body.(*trickle); ok {
				t.wait += body.lasts
			}
			figures[LongestDelay] = max(figures[LongestDelay], (r.Latency() - t.wait - t.hold).Seconds())
		}
	}
	return figures, nil
}
