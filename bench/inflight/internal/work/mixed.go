package work

import (
	"context"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/offer"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// The figures of a mixed load that the targets need.
const (
	Useful      = "Useful rate %"  // expensive requests served, of what would fill the whole limit
	CheapServed = "Cheap served %" // of those sent
)

// MixedRuns is how many runs the target for kills takes.
const MixedRuns = 20

const mixedLimit = 256 * mib

var (
	mixedAtOnce = mixed{}.workload("mixed", "a cold server's expensive route gets ten times the rate that fits, beside a cheap one")
	mixedLate   = mixed{late: true}.workload("mixed-late", "the same, where the expensive route allocates only after a wait")
	mixedSlow   = mixed{slowCheap: true}.workload("mixed-slow", "as mixed, where the cheap route waits for 0.3 to 2 s")
)

type mixed struct{ late, slowCheap bool }

func (m mixed) workload(name, about string) Workload {
	return Workload{
		Name: name, About: about, Kind: Mixed, Limit: mixedLimit, Runs: 1, Length: 10 * time.Second, FullLength: time.Minute,
		Peers: []Peer{
			goDefault, {Name: RTML90, manager: peer.Automemlimit}, tunedTo(70), tunedTo(80), tunedTo(90),
			{Name: admitting, Ours: true, manager: peer.Headroom},
		},
		Columns: []harness.Column{harness.More(Useful), harness.More(CheapServed), harness.Less(tailLatency)},
		Drive:   m.drive, run: m.run,
	}
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return time.Duration(mixedSize(random, int(least/time.Microsecond), int(most/time.Microsecond))) * time.Microsecond
}

// draw returns the run's mean requests.
func (m mixed) draw(j Job) (expensive, cheap task) {
	random := j.random(0)
	expensive = task{path: "/report", size: mixedSize(random, 2*mib, 16*mib), hold: between(random, 300*time.Millisecond, time.Second)}
	if m.late {
		expensive.wait, expensive.hold = between(random, 100*time.Millisecond, time.Second), expensive.hold/2
	}
	cheap = task{path: "/item", size: 4 << 10, wait: between(random, time.Millisecond, 50*time.Millisecond)}
	if m.slowCheap {
		cheap.wait = between(random, 300*time.Millisecond, 2*time.Second)
	}
	return expensive, cheap
}

// near returns the i-th request of a route, whose size and times are each within a quarter of the mean's.
func (j Job) near(mean task, i int) task {
	random := j.random(1 + i)
	factor := func() float64 { return 0.75 + random.Float64()/2 }
	return task{
		path: mean.path, size: j.scaled(int(float64(mean.size) * factor())),
		wait: j.shortened(time.Duration(float64(mean.wait) * factor())), hold: j.shortened(time.Duration(float64(mean.hold) * factor())),
	}
}

func (m mixed) run(p *process) error {
	expensive, cheap := m.draw(p.Job)
	mux := http.NewServeMux()
	mux.HandleFunc(cheap.path, serveTask)
	mux.Handle(expensive.path, p.tuned(serveTask, expensive.size))
	return p.serveGuarded(mux)
}

func (m mixed) drive(ctx context.Context, c *Client) (meter.Figures, error) {
	expensive, cheap := m.draw(c.Job)
	fills := float64(mixedLimit) / float64(expensive.size) / (expensive.wait + expensive.hold).Seconds()
	logs, err := c.offerAll(ctx,
		traffic{10 * 0.8 * fills, func(i int) task { return c.near(expensive, i) }},
		traffic{200, func(i int) task { return c.near(cheap, i) }})
	if err != nil {
		return nil, err
	}
	return meter.Figures{
		Useful:      100 * logs[0].Served(0, c.Length) / fills,
		CheapServed: 100 * float64(logs[1].Count(offer.Served)) / float64(len(logs[1])),
		tailLatency: milliseconds(logs[1].Latency(offer.Served, 0.99)),
	}, nil
}
