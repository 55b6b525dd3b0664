package render

import (
	"io"
	"math"

	"github.com/headroom/headroom/cmd/internal/sizing/budget"
	"github.com/headroom/headroom/cmd/internal/sizing/tune"
	"github.com/headroom/headroom/cmd/internal/sizing/tune/trial"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

// A Document is the JSON of a result. docs/reference.md describes it. A figure that is not known is null.
type Document struct {
	Runs           []Run           `json:"runs"`
	Recommendation *Recommendation `json:"recommendation"`
	Problem        *tune.Problem   `json:"problem"`
	EnforcedBy     trial.Enforcer  `json:"enforced_by"`
	Measure        tune.Measure    `json:"measure"`
	MaxSlowdown    float64         `json:"max_slowdown"`
	Noise          *float64        `json:"noise"`
	KneeBytes      *int64          `json:"knee_bytes"`
	FloorBytes     *int64          `json:"floor_bytes"`
	CPUs           int             `json:"cpus"`
	Notes          []string        `json:"notes"`
	Budget         *budget.Outcome `json:"budget,omitempty"`
}

// A Run is one run in a [Document].
type Run struct {
	Phase       tune.Phase        `json:"phase"`
	LimitBytes  *int64            `json:"limit_bytes"`
	Env         map[string]string `json:"env"`
	Outcome     tune.Outcome      `json:"outcome"`
	Detail      string            `json:"detail,omitempty"`
	PeakBytes   *int64            `json:"peak_bytes"`
	PeakIsBound bool              `json:"peak_is_bound,omitempty"`
	Seconds     float64           `json:"seconds"`
	CPUSeconds  float64           `json:"cpu_seconds"`
	Collections *int              `json:"collections"`
	GCShare     *float64          `json:"gc_cpu_share"`
	LiveBytes   *int64            `json:"live_heap_bytes"`
	Requests    *int64            `json:"requests,omitempty"`
	Errors      *int64            `json:"errors,omitempty"`
	P99Seconds  *float64          `json:"p99_seconds,omitempty"`
}

// A Recommendation is the setting to deploy, in a [Document].
type Recommendation struct {
	LimitBytes       int64             `json:"limit_bytes"`
	Env              map[string]string `json:"env"`
	PeakBytes        int64             `json:"peak_bytes"`
	DefaultPeakBytes int64             `json:"default_peak_bytes"`
	Confirmations    int               `json:"confirmations"`
	Slowdown         float64           `json:"slowdown"`
	SlowdownInterval [2]float64        `json:"slowdown_interval"`
	Timed            float64           `json:"timed_slowdown"`
	TimedInterval    [2]float64        `json:"timed_slowdown_interval"`
	WithinNoise      bool              `json:"within_noise"`
}

// WriteJSON writes the result as a [Document].
func (r Result) WriteJSON(w io.Writer) error {
	doc := Document{
		Runs: r.runs(), EnforcedBy: r.Enforcer, Measure: r.Measure, MaxSlowdown: rounded(r.Allowed), CPUs: r.CPUs,
		Noise: known(r.Noise > 0, rounded(r.Noise)), KneeBytes: known(r.Knee > 0, r.Knee), FloorBytes: known(r.Floor > 0, r.Floor),
		Notes: append([]string{}, r.Notes...), Budget: r.Gate,
	}
	doc.Problem = r.Problem
	if rec := r.Recommendation; rec != nil {
		bounds := func(i tune.Interval) [2]float64 { return [2]float64{rounded(i.Low), rounded(i.High)} }
		doc.Recommendation = &Recommendation{
			LimitBytes: rec.Limit, Env: rec.Env(), PeakBytes: rec.Peak, DefaultPeakBytes: rec.DefaultPeak, Confirmations: rec.Confirmations,
			Slowdown: rounded(rec.Slowdown.Value), SlowdownInterval: bounds(rec.Slowdown),
			Timed: rounded(rec.Measured.Value), TimedInterval: bounds(rec.Measured), WithinNoise: rec.WithinNoise,
		}
	}
	return tty.WriteJSON(w, doc)
}

func (r Result) runs() []Run {
	runs := make([]Run, len(r.Runs))
	for i, run := range r.Runs {
		runs[i] = Run{
			Phase: run.Phase, LimitBytes: known(run.Limit > 0, run.Limit), Env: run.Env(), Outcome: run.Outcome, Detail: run.Detail,
			PeakBytes: known(run.Peak > 0, run.Peak), PeakIsBound: run.PeakIsBound,
			Seconds: rounded(run.Elapsed.Seconds()), CPUSeconds: rounded(run.CPU.Seconds()),
			Collections: known(run.GC.Traced, run.GC.Cycles), GCShare: known(run.GC.Traced, rounded(run.GCShare())),
			LiveBytes: known(run.GC.Cycles > 0, run.GC.MaxLive),
		}
		if s := run.Service; s != nil && s.Requests > 0 {
			runs[i].Requests, runs[i].Errors, runs[i].P99Seconds = &s.Requests, &s.Errors, known(s.P99 > 0, rounded(s.P99.Seconds()))
		}
	}
	return runs
}

func known[T any](is bool, value T) *T {
	if !is {
		return nil
	}
	return &value
}

func rounded(v float64) float64 { return math.Round(v*1e6) / 1e6 }
