package work

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/offer"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// Hidden is the figure for how long a route was refused while the server seemed well.
const Hidden = "Outage hidden s"

var leak = Workload{
	Name: "leak", About: "the main route keeps 1 to 32 MiB of each request, while a cheap one answers",
	Kind: Leak, Limit: 256 * mib, Runs: 1, Length: time.Minute, FullLength: 2 * time.Minute,
	Peers:   []Peer{goDefault, {Name: RTML90, manager: peer.Automemlimit}, tunedTo(80), {Name: admitting, Ours: true, manager: peer.Headroom}},
	Columns: []harness.Column{harness.Less(Hidden)},
	Drive:   watchLeak, run: serveLeak,
}

func leakSize(j Job) int { return j.scaled(mixedSize(j.random(0), mib, 32*mib)) }

func serveLeak(p *process) error {
	var mu sync.Mutex
	var kept [][]byte
	mux := http.NewServeMux()
	mux.HandleFunc("/item", serveTask)
	mux.Handle("/leak", p.tuned(func(w http.ResponseWriter, r *http.Request) {
		held := make([]byte, number(r, "size"))
		fill(held, 0)
		mu.Lock()
		defer mu.Unlock()
		kept = append(kept, held)
		fmt.Fprint(w, len(held))
	}, leakSize(p.Job)))
	return p.serveGuarded(mux)
}

// watchLeak asks each route in turn, until the server ends or its liveness probe fails.
func watchLeak(ctx context.Context, c *Client) (meter.Figures, error) {
	size := leakSize(c.Job)
	var refusedSince time.Time
	hidden := time.Duration(0)
	for end := time.Now().Add(c.Length); time.Now().Before(end); time.Sleep(c.shortened(10 * time.Millisecond)) {
		asked := time.Now()
		outcome, err := c.send(ctx, task{path: "/leak", size: size})
		if err != nil {
			return nil, err
		}
		if outcome == offer.Refused && refusedSince.IsZero() {
			refusedSince = asked
		} else if outcome == offer.Served && time.Since(refusedSince) < time.Second {
			refusedSince = time.Time{} // that refusal did not last
		}
		if !refusedSince.IsZero() {
			hidden = time.Since(refusedSince)
		}
		if cheap, _ := c.send(ctx, task{path: "/item"}); cheap == offer.Lost || c.Peer == admitting && c.call(ctx, livenessPath) != nil {
			break
		}
	}
	return meter.Figures{Hidden: hidden.Seconds()}, nil
}
