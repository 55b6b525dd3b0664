package work

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/offer"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/httpmem"
)

const livenessPath = "/livez"

// behindRTML refuses requests as go-rtml's README has it.
func behindRTML(next http.Handler) (http.Handler, error) {
	if IsMemLimitReached == nil {
		return nil, errors.New("built without go-rtml")
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if IsMemLimitReached() {
			http.Error(w, "memory limit reached", http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(w, r)
	}), nil
}

// Tuned are the peers that limit the concurrency of a route, with the percentage of the memory limit that its requests
// then take. Each knows the run's sizes.
var Tuned = map[string]int{"limit-70": 70, "limit-80": 80, "limit-90": 90}

func tunedTo(percent int) Peer {
	return Peer{Name: fmt.Sprint("limit-", percent), manager: peer.Automemlimit}
}

// tuned puts a route whose requests take size bytes behind the peer's concurrency limit, if it has one.
func (p *process) tuned(route http.HandlerFunc, size int) http.Handler {
	if percent, ok := Tuned[p.Peer]; ok {
		return limited(route, mixedLimit/100*percent/size)
	}
	return route
}

// limited serves so many requests at once. The others wait as long as Admit's do under overload, so no place stays empty.
func limited(next http.Handler, most int) http.Handler {
	places := make(chan struct{}, max(most, 1))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
			next.ServeHTTP(w, r)
		case <-time.After(50 * time.Millisecond):
			http.Error(w, "too many requests at once", http.StatusServiceUnavailable)
		}
	})
}

// serveGuarded serves a mux behind the peer's guard, if that is one for a whole server.
func (p *process) serveGuarded(mux *http.ServeMux) (err error) {
	mux.Handle(livenessPath, httpmem.Liveness())
	var handler http.Handler = mux
	switch p.Peer {
	case RTML80, RTML90:
		if handler, err = behindRTML(mux); err != nil {
			return err
		}
	case admitting, admittingNoCancel:
		handler = httpmem.Admit(mux, httpmem.Exempt(livenessPath))
	}
	return p.serve(&http.Server{Handler: handler})
}

// A task is a request that reads its body, waits for a backend, fills memory and holds it.
type task struct {
	path       string
	size       int
	wait, hold time.Duration
	body       io.Reader
}

func serveTask(w http.ResponseWriter, r *http.Request) {
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	time.Sleep(time.Duration(number(r, "wait")))
	held := make([]byte, number(r, "size"))
	fill(held, 0)
	time.Sleep(time.Duration(number(r, "hold")))
	runtime.KeepAlive(held)
	fmt.Fprint(w, len(held))
}

func (c *Client) send(ctx context.Context, t task) (offer.Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	res, err := c.do(ctx, fmt.Sprintf("%s?size=%d&wait=%d&hold=%d", t.path, t.size, t.wait, t.hold), nil, t.body)
	if err != nil {
		return offer.Lost, nil
	}
	defer res.Body.Close()
	switch answer, err := io.ReadAll(res.Body); {
	case res.StatusCode == http.StatusServiceUnavailable:
		return offer.Refused, nil
	case err != nil:
		return offer.Lost, nil
	case res.StatusCode != http.StatusOK || string(answer) != fmt.Sprint(t.size):
		return offer.Lost, fmt.Errorf("%s: got %s and %q, want %d", t.path, res.Status, answer, t.size)
	}
	return offer.Served, nil
}

// A traffic is tasks at a steady rate.
type traffic struct {
	rate float64
	task func(i int) task
}

// offerAll runs each traffic side by side, for the job's length, and sends at least one task of each.
func (c *Client) offerAll(ctx context.Context, all ...traffic) ([]offer.Log, error) {
	logs, errs := make([]offer.Log, len(all)), make(chan error)
	for i, t := range all {
		go func() {
			var err error
			phase := offer.Phase{Rate: max(t.rate, 1.5/c.Length.Seconds()), Length: c.Length}
			logs[i], err = offer.Run(ctx, []offer.Phase{phase}, func(ctx context.Context, i int) (offer.Outcome, error) {
				return c.send(ctx, t.task(i))
			})
			errs <- err
		}()
	}
	var err error
	for range all {
		err = errors.Join(err, <-errs)
	}
	return logs, err
}
