package work

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/offer"
	"github.com/headroom/headroom/bench/internal/flagapi"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// Allocated is the figure for what the whole server allocates, by the request.
const Allocated = "Bytes a request"

var flagAPI = Workload{
	Name:  "flags",
	About: "a flag evaluation API takes 1,000 small JSON POSTs a second, behind compression",
	Kind:  Flags, Limit: Roomy, Runs: 2,
	Length: 4 * time.Second, FullLength: time.Minute,
	Peers:   append([]Peer{{Name: NewWriter}}, compressors...),
	Columns: []harness.Column{harness.Plain(reached), harness.Less(Allocated), harness.Less(medianLatency), harness.Less(tailLatency)},
	Drive:   evaluateFlags, run: serveFlags,
}

// serveFlags counts from the start, so a pool pays for filling itself.
func serveFlags(p *process) error {
	var requests atomic.Int64
	handler, err := p.compressed(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		flagapi.ServeQuery(w, r)
	}))
	if err != nil {
		return err
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if err := p.serve(&http.Server{Handler: handler}); err != nil {
		return err
	}
	runtime.ReadMemStats(&after)
	p.meter.RecordFigure(Allocated, float64(after.TotalAlloc-before.TotalAlloc)/float64(max(1, requests.Load())))
	return nil
}

func evaluateFlags(ctx context.Context, c *Client) (meter.Figures, error) {
	readers := sync.Pool{New: func() any { return new(gzip.Reader) }}
	log, err := offer.Run(ctx, []offer.Phase{{Rate: 1000, Length: c.Length}}, func(ctx context.Context, i int) (offer.Outcome, error) {
		unzip := readers.Get().(*gzip.Reader)
		defer readers.Put(unzip)
		if err := evaluateFlag(ctx, c, i, unzip); err != nil {
			return offer.Lost, fmt.Errorf("request %d: %w", i, err)
		}
		return offer.Served, nil
	})
	if err != nil {
		return nil, err
	}
	return meter.Figures{
		reached:       log.Reached(0, c.Length),
		medianLatency: milliseconds(log.Latency(offer.Served, 0.5)),
		tailLatency:   milliseconds(log.Latency(offer.Served, 0.99)),
	}, nil
}

func evaluateFlag(ctx context.Context, c *Client, i int, unzip *gzip.Reader) error {
	q := flagapi.NewQuery(i)
	// Neither can fail, for these types.
	query, _ := json.Marshal(q)
	want, _ := json.Marshal(q.Evaluate())
	res, err := c.do(ctx, "/evaluate", acceptGzip, bytes.NewReader(query))
	if err != nil {
		return err
	}
	defer res.Body.Close()
	body, err := c.unpacked(res, unzip)
	if err != nil {
		return err
	}
	got, err := io.ReadAll(body)
	if err == nil && !bytes.Equal(bytes.TrimSpace(got), want) {
		return fmt.Errorf("got %s, want %s", got, want)
	}
	return err
}
