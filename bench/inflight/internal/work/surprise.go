package work

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/offer"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// admittingNoCancel is Admit before a handler that never looks at its context, so that nothing can be taken back.
const admittingNoCancel = "admit-no-cancel"

const (
	servedAfter = "Expensive served"
	// usualShare is the part of the run before the route turns expensive.
	usualShare = 0.4
)

var surprise = Workload{
	Name: "surprise", About: "a route that was learnt to be cheap turns expensive, at three times the rate that then fits",
	Kind: Surprise, Limit: mixedLimit, Runs: 3, Length: 8 * time.Second, FullLength: time.Minute,
	Peers: []Peer{
		goDefault, {Name: RTML90, manager: peer.Automemlimit},
		{Name: admittingNoCancel, manager: peer.Headroom}, {Name: admitting, Ours: true, manager: peer.Headroom},
	},
	Columns: []harness.Column{harness.More(servedAfter), harness.Plain(lost)},
	Drive:   driveSurprise, run: serveSurprise,
}

// serveSurprise gathers each request's memory piece by piece during its wait, as from the rows of a query.
func serveSurprise(p *process) error {
	mux := http.NewServeMux()
	mux.HandleFunc("/search", func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		if p.Peer == admittingNoCancel {
			ctx = context.Background()
		}
		rows := make([][]byte, 20)
		for i := range rows {
			if !sleep(ctx, time.Duration(number(r, "wait")/len(rows))) {
				return
			}
			rows[i] = make([]byte, number(r, "size")/len(rows))
			fill(rows[i], 0)
		}
		if sleep(ctx, time.Duration(number(r, "hold"))) {
			fmt.Fprint(w, number(r, "size"))
		}
		runtime.KeepAlive(rows)
	})
	return p.serveGuarded(mux)
}

// sleep reports false if the context ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func driveSurprise(ctx context.Context, c *Client) (meter.Figures, error) {
	random := c.random(0)
	expensive := task{
		path: "/search", size: mixedSize(random, 2*mib, 16*mib),
		wait: between(random, 300*time.Millisecond, time.Second), hold: between(random, 300*time.Millisecond, time.Second),
	}
	cheap := expensive
	cheap.size = 4 << 10
	rate := 3 * mixedLimit / float64(expensive.size) / (expensive.wait/2 + expensive.hold).Seconds()
	usual := int(usualShare * rate * c.Length.Seconds())
	logs, err := c.offerAll(ctx, traffic{rate, func(i int) task {
		if i < usual {
			return c.near(cheap, i)
		}
		return c.near(expensive, i)
	}})
	if err != nil {
		return nil, err
	}
	return meter.Figures{servedAfter: float64(logs[0][usual:].Count(offer.Served)), lost: float64(logs[0].Count(offer.Lost))}, nil
}
