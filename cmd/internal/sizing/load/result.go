package load

import (
	"errors"
	"fmt"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/budget"
)

// A Result is what a load found. Durations marshal as nanoseconds.
type Result struct {
	Requests    int64         `json:"requests"` // that were answered or failed
	Failed      int64         `json:"failed"`   // with no whole answer, or a status from 400 up
	RateAsked   float64       `json:"rate_asked"`
	Rate        float64       `json:"rate"`        // at which requests were really started
	Duration    time.Duration `json:"duration_ns"` // over which they were started
	Interrupted bool          `json:"interrupted"`

	Latency       Latency       `json:"latency"`
	Statuses      map[int]int64 `json:"statuses"`
	Errors        []ErrorCount  `json:"errors"` // the commonest first
	BytesSent     int64         `json:"bytes_sent"`
	BytesReceived int64         `json:"bytes_received"`

	// Lag is the most by which a request started after it was due. Latency includes it only if Saturated.
	Lag time.Duration `json:"max_lag_ns"`
	// Saturated is whether MaxInFlight requests were in flight at once.
	Saturated bool `json:"saturated"`

	Memory   Memory    `json:"server"`
	Profiles *Profiles `json:"profiles,omitempty"`
}

// Latency is from the start of a request, or of its wait for MaxInFlight, to the last byte of its answer,
// over all requests, failed ones too.
type Latency struct {
	Mean time.Duration `json:"mean_ns"`
	P50  time.Duration `json:"p50_ns"`
	P90  time.Duration `json:"p90_ns"`
	P95  time.Duration `json:"p95_ns"`
	P99  time.Duration `json:"p99_ns"`
	Max  time.Duration `json:"max_ns"`
}

// An ErrorCount is the number of requests that failed in one way. Cause holds nothing from a URL or an answer.
type ErrorCount struct {
	Cause string `json:"cause"`
	Count int64  `json:"count"`
}

// Memory is the server's, during the measured time. A nil figure could not be read, which differs from zero.
type Memory struct {
	Peak      *int64 `json:"peak_bytes"`
	PeakBasis string `json:"peak_basis,omitempty"` // Resident or GoRuntime
	Start     *int64 `json:"start_bytes"`          // on the same basis
	End       *int64 `json:"end_bytes"`
	PeakHeap  *int64 `json:"peak_heap_bytes"` // live objects and garbage

	Collections     *int64 `json:"collections"`
	Allocated       *int64 `json:"allocated_bytes"` // less what answering the samples took
	AllocPerRequest *int64 `json:"alloc_per_request_bytes"`

	Lost     bool     `json:"lost"`             // the server ended, restarted or stopped telling its figures
	Source   string   `json:"source,omitempty"` // without credentials or query
	Problems []string `json:"problems,omitempty"`
}

// The bases of a peak.
const (
	Resident  = "resident"   // the process's resident memory
	GoRuntime = "go_runtime" // what the runtime has mapped and not released, where nothing tells the resident size
)

// ErrorShare is the share of requests that failed, and 1 if there were none.
func (r Result) ErrorShare() float64 {
	if r.Requests == 0 {
		return 1
	}
	return float64(r.Failed) / float64(r.Requests)
}

// ReachedRate reports whether the rate was within 5% of the one asked for.
func (r Result) ReachedRate() bool { return r.Rate >= 0.95*r.RateAsked }

// Figures returns the figures for the gate. A server that fails its requests or gets fewer of them needs less memory,
// so they are missing if more than maxErrors of the requests failed, the rate was not reached or the run was cut short.
func (r Result) Figures(maxErrors float64) map[budget.Name]budget.Figure {
	var unsound string
	switch err := r.Failure(maxErrors); {
	case err != nil:
		unsound = err.Error()
	case !r.ReachedRate():
		unsound = fmt.Sprintf("the rate was %s requests a second, not %s", formatRate(r.Rate), formatRate(r.RateAsked))
	}
	figure := func(value *int64, basis, remedy string) budget.Figure {
		switch {
		case unsound != "":
			return budget.Missing(unsound)
		case value != nil:
			return budget.Measured(*value, basis)
		case len(r.Memory.Problems) > 0:
			return budget.Missing(r.Memory.Problems[0])
		}
		return budget.Missing(remedy)
	}
	return map[budget.Name]budget.Figure{
		budget.Peak:            figure(r.Memory.Peak, r.Memory.PeakBasis, "give --pid, or the server's pprof or metrics URL with --server"),
		budget.AllocPerRequest: figure(r.Memory.AllocPerRequest, "allocated", "give the server's pprof or metrics URL with --server"),
	}
}

func formatRate(rate float64) string {
	if rate < 10 {
		return fmt.Sprintf("%.3g", rate)
	}
	return fmt.Sprintf("%.1f", rate)
}

// Failure returns an error if the load was cut short, the server was lost, every request failed,
// or more than maxErrors of them did.
func (r Result) Failure(maxErrors float64) error {
	switch {
	case r.Interrupted:
		return errors.New("the load was interrupted")
	case r.Failed > 0 && r.Failed == r.Requests:
		return fmt.Errorf("every request failed: %s", r.Errors[0].Cause)
	case r.ErrorShare() > maxErrors:
		return fmt.Errorf("%d of %d requests failed, more than %.4g%%", r.Failed, r.Requests, maxErrors*100)
	case r.Memory.Lost:
		return errors.New("the server ended, restarted or stopped telling its figures during the load")
	}
	return nil
}
