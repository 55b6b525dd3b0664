package work

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/offer"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// The figures of an overload that the targets need.
const (
	Lasted   = "Lasted s"       // until the overload ended, or the server did
	Served   = "Served/s"       // right answers during the overload
	Best     = "Its best/s"     // the most right answers at any rate near what fits
	Recovery = "Normal after s" // from the overload's end to the last request that was refused or slow
)

// NormalLength is how long the server is watched after an overload. A Recovery
// of that much means that it was still not normal.
const NormalLength = 4 * time.Second

const (
	reached        = "Offered/s"
	medianLatency  = "p50 ms"
	tailLatency    = "p99 ms"
	refusalLatency = "Refusal p50 ms"
	lost           = "Unanswered"
)

const (
	// rateThatFits holds 200 of the 256 MiB, at 4 MiB for half a second.
	rateThatFits = 100
	normalRate   = 0.3 * rateThatFits
	// slack is how much longer than its backend a request may take and be normal.
	slack = 250 * time.Millisecond
	// patience is how long a client waits for an answer.
	patience = 10 * time.Second
)

// findBest offers rising rates around what fits. If one kills the server, the
// best of those before it stands.
func (o overload) findBest(ctx context.Context, c *Client) (meter.Figures, error) {
	settle, window := c.shortened(time.Second), min(c.Length/5, 4*time.Second)
	window = max(window, settle)
	shares := []float64{0.3, 0.6, 1, 1.5}
	if c.Length < 10*time.Second {
		shares = []float64{0.6, 1.5} // a short run is for a quick look
	}
	var phases []offer.Phase
	for _, share := range shares {
		phases = append(phases, offer.Phase{Rate: share * rateThatFits, Length: settle + window})
	}
	log, err := offer.Run(ctx, phases, o.requests(c).send)
	figures := meter.Figures{}
	for i := range phases {
		end := time.Duration(i+1) * (settle + window)
		if err == nil || log.LastAnswer() > end {
			figures[Best] = max(figures[Best], log.Served(end-window, end))
		}
	}
	return figures, err
}

// overwhelm gives a new server no warning, and then returns to a normal rate.
func (o overload) overwhelm(ctx context.Context, c *Client) (meter.Figures, error) {
	requests := o.requests(c)
	log, err := offer.Run(ctx, []offer.Phase{
		{Rate: 10 * rateThatFits, Length: c.Length},
		{Rate: normalRate, Length: c.shortened(NormalLength)},
	}, requests.send)
	if err != nil {
		return meter.Figures{Lasted: log.LastAnswer().Seconds()}, err
	}
	var recovery time.Duration
	for i, r := range log {
		if r.Outcome != offer.Served || r.Latency() > requests.kind(i).wait+slack {
			recovery = max(0, r.Due-c.Length)
			if i == len(log)-1 {
				recovery = NormalLength
			}
		}
	}
	// Nothing is answered at first, which would count against a short run.
	settle := min(time.Second, c.Length/2)
	during := log.Before(c.Length)
	return meter.Figures{
		Lasted:         c.Length.Seconds(),
		reached:        log.Reached(0, c.Length),
		Served:         log.Served(settle, c.Length),
		medianLatency:  milliseconds(during.Latency(offer.Served, 0.5)),
		tailLatency:    milliseconds(during.Latency(offer.Served, 0.99)),
		refusalLatency: milliseconds(during.Latency(offer.Refused, 0.5)),
		lost:           float64(log.Count(offer.Lost)),
		Recovery:       recovery.Seconds(),
	}, nil
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// heavyRequests are made ahead, so that the generator only has to send them.
type heavyRequests struct {
	client  *Client
	uploads bool
	kinds   []heavyRequest
}

type heavyRequest struct {
	held   []byte
	wait   time.Duration
	answer string
}

func (o overload) requests(c *Client) heavyRequests {
	content := make([]byte, c.scaled(6*mib))
	fill(content, 0)
	random := c.random(0)
	kinds := make([]heavyRequest, 499)
	for i := range kinds {
		held := content[:c.scaled(2*mib+random.IntN(4*mib))]
		wait := c.shortened(time.Duration(250+random.IntN(500)) * time.Millisecond)
		kinds[i] = heavyRequest{held, wait, fmt.Sprint(crc32.ChecksumIEEE(held))}
	}
	return heavyRequests{c, o.uploads, kinds}
}

func (h heavyRequests) kind(i int) heavyRequest { return h.kinds[i%len(h.kinds)] }

func (h heavyRequests) send(ctx context.Context, i int) (offer.Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	r := h.kind(i)
	var header http.Header
	var body io.Reader
	if h.uploads {
		// As curl does. A refused body is never sent, so the generator keeps its rate.
		header, body = http.Header{"Expect": {"100-continue"}}, bytes.NewReader(r.held)
	}
	res, err := h.client.do(ctx, fmt.Sprintf("/?size=%d&wait=%d", len(r.held), r.wait.Microseconds()), header, body)
	if err != nil {
		return offer.Lost, nil
	}
	defer res.Body.Close()
	switch answer, err := io.ReadAll(res.Body); {
	case res.StatusCode == http.StatusServiceUnavailable:
		return offer.Refused, nil
	case err != nil:
		return offer.Lost, nil
	case res.StatusCode != http.StatusOK || string(answer) != r.answer:
		return offer.Lost, fmt.Errorf("request %d: got %s and %q, want %s", i, res.Status, answer, r.answer)
	}
	return offer.Served, nil
}
