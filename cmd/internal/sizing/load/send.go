package load

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
)

// send runs one attack, and returns when its last request has ended.
func (s *sender) send(duration time.Duration, progress func(Progress)) Result {
	s.sent.Store(0)
	s.received.Store(0)
	s.saturated.Store(false)
	attacker := vegeta.NewAttacker(
		vegeta.Client(&http.Client{Transport: s, CheckRedirect: endpoint.NoRedirect}),
		vegeta.MaxBody(0), // it still reads each answer to its end
		vegeta.MaxWorkers(uint64(s.options.MaxInFlight)),
	)
	pacer := &pacer{ctx: s.ctx, rate: s.options.Rate, duration: duration}
	tally := tally{statuses: map[int]int64{}, causes: map[string]int64{}}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()

	began := time.Now()
	for results := attacker.Attack(s.targeter(), pacer, 0, ""); results != nil; {
		select {
		case <-ticker.C:
			progress(Progress{Elapsed: time.Since(began), Requests: tally.requests, Failed: tally.failed})
		case result, ok := <-results:
			if !ok {
				results = nil
				break
			}
			// A request that waited for a free slot has waited for the server. Leaving that out is coordinated omission.
			if s.saturated.Load() {
				result.Latency += max(result.Timestamp.Sub(began)-pacer.due(result.Seq), 0)
			}
			tally.add(result)
		}
	}

	result := tally.result()
	result.RateAsked, result.Lag, result.Interrupted = s.options.Rate, pacer.lag, s.ctx.Err() != nil
	// Each request stands for one interval, the last one too.
	result.Duration = tally.latest.Sub(tally.earliest) + pacer.due(1)
	if !result.Interrupted {
		result.Duration = max(result.Duration, duration)
	}
	result.Rate = float64(tally.started) / result.Duration.Seconds()
	result.BytesSent, result.BytesReceived, result.Saturated = s.sent.Load(), s.received.Load(), s.saturated.Load()
	return result
}

// targeter gives vegeta only the number of each target, since it would hold a body in memory.
func (s *sender) targeter() vegeta.Targeter {
	var next atomic.Uint64
	return func(t *vegeta.Target) error {
		number := (next.Add(1) - 1) % uint64(len(s.options.Targets))
		t.Method, t.URL = http.MethodGet, "target:"+strconv.FormatUint(number, 10)
		return nil
	}
}

// A pacer is vegeta's constant pacer, but for this: it sends the first request at once, sends no more than
// were planned, and waits here, where an interruption ends the wait.
type pacer struct {
	ctx      context.Context
	rate     float64
	duration time.Duration
	lag      time.Duration
}

func (p *pacer) Rate(time.Duration) float64 { return p.rate }

func (p *pacer) due(hit uint64) time.Duration {
	return time.Duration(min(float64(hit)/p.rate, 2*MaxDuration.Seconds()) * float64(time.Second))
}

func (p *pacer) Pace(elapsed time.Duration, hits uint64) (wait time.Duration, stop bool) {
	if hits > 0 { // vegeta asks again as soon as a worker has taken the last request
		p.lag = max(p.lag, elapsed-p.due(hits-1))
	}
	if hits >= planned(p.rate, p.duration) {
		return 0, true
	}
	wait = p.due(hits) - elapsed
	// The grace is for the last requests, which a moment's delay would otherwise drop.
	if grace := max(100*time.Millisecond, p.duration/100); hits > 0 && elapsed > p.duration+grace {
		return 0, true
	}
	if wait > 50*time.Millisecond {
		select {
		case <-p.ctx.Done():
		case <-time.After(wait):
		}
		wait = 0
	}
	return wait, p.ctx.Err() != nil
}

// A tally sums results in bounded memory. vegeta.Metrics would keep every error's text, each with its own port.
type tally struct {
	started, requests, failed int64
	earliest, latest          time.Time
	latencies                 vegeta.LatencyMetrics
	statuses                  map[int]int64
	causes                    map[string]int64
}

func (t *tally) add(r *vegeta.Result) {
	t.started++
	if t.started == 1 || r.Timestamp.Before(t.earliest) {
		t.earliest = r.Timestamp
	}
	if r.Timestamp.After(t.latest) {
		t.latest = r.Timestamp
	}
	var cause string
	if r.Code == 0 {
		cause = r.Error
		if _, after, wrapped := strings.Cut(cause, `": `); wrapped {
			cause = after
		}
	} else if t.statuses[int(r.Code)]++; r.Error != "" {
		cause = strings.TrimSpace("status " + strconv.Itoa(int(r.Code)) + " " + http.StatusText(int(r.Code)))
	}
	if cause == errInterrupted.Error() {
		return
	}
	t.requests++
	t.latencies.Add(r.Latency)
	if cause != "" {
		t.failed++
		t.causes[cause]++
	}
}

func (t *tally) result() Result {
	result := Result{Requests: t.requests, Failed: t.failed, Statuses: t.statuses, Errors: []ErrorCount{}}
	for cause, count := range t.causes {
		result.Errors = append(result.Errors, ErrorCount{cause, count})
	}
	slices.SortFunc(result.Errors, func(a, b ErrorCount) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Cause, b.Cause))
	})
	if l := t.latencies; t.requests > 0 {
		result.Latency = Latency{
			Mean: l.Total / time.Duration(t.requests), Max: l.Max,
			P50: l.Quantile(0.50), P90: l.Quantile(0.90), P95: l.Quantile(0.95), P99: l.Quantile(0.99),
		}
	}
	return result
}
