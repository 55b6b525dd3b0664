package advise

import (
	"slices"
	"time"
)

// A Report is the advice for a fleet. It marshals to the command's JSON, where null is unknown and a size of 0 is not set.
type Report struct {
	From           time.Time  `json:"from"`
	To             time.Time  `json:"to"`
	ScrapeInterval *int64     `json:"scrape_interval_seconds"`
	Queries        int        `json:"queries"`
	Complete       bool       `json:"complete"` // no answer was partial
	Workloads      []Workload `json:"workloads"`
	Totals         Totals     `json:"totals"`
	Problems       []Problem  `json:"problems"`
	Caveat         string     `json:"caveat"`
}

// A Workload is whatever owns pods, or a pod that nothing owns.
type Workload struct {
	Cluster    string      `json:"cluster,omitempty"`
	Namespace  string      `json:"namespace"`
	Kind       string      `json:"kind"`
	Name       string      `json:"name"`
	Verdict    Verdict     `json:"verdict"` // the most urgent of its containers'
	Containers []Container `json:"containers"`
}

// A Container is one container of a workload, over all of its pods.
type Container struct {
	Name     string    `json:"name"`
	Verdict  Verdict   `json:"verdict"`
	Findings []Finding `json:"findings"` // the most urgent first

	Replicas     int     `json:"replicas"` // running at the end of the window
	Pods         int     `json:"pods"`     // sampled during it
	HistoryHours float64 `json:"history_hours"`
	SawStart     bool    `json:"saw_start"`
	Request      *int64  `json:"request_bytes"`
	Limit        *int64  `json:"limit_bytes"`
	PodLimit     bool    `json:"pod_limit,omitempty"` // the limit, and the one advised, are the pod's
	Peak         *int64  `json:"peak_bytes"`
	Typical      *int64  `json:"typical_bytes"` // the 95th percentile of the slots' peaks
	Kills        *int64  `json:"kills"`         // at least
	GrowthPerDay int64   `json:"growth_bytes_per_day"`

	Advice Advice `json:"recommendation"`
}

// Advice is what to set. Where nothing should change, it is what is set now.
type Advice struct {
	Request       *int64 `json:"request_bytes"`
	Limit         *int64 `json:"limit_bytes"`
	GoMemoryLimit int64  `json:"gomemlimit_bytes,omitempty"` // only where one is set, and must change too
}

// A Finding is one thing that the history shows.
type Finding struct {
	Kind Verdict `json:"kind"`
	Text string  `json:"text"`
}

// A Verdict is a kind of finding.
type Verdict string

// The verdicts, the most urgent first.
const (
	Killed     Verdict = "killed"
	Thrashing  Verdict = "thrashing"
	Growing    Verdict = "growing"
	TooTight   Verdict = "too_tight"
	Unsure     Verdict = "unsure"
	TooLarge   Verdict = "too_large"
	NoLimit    Verdict = "no_limit"
	RequestLow Verdict = "request_too_low"
	Fits       Verdict = "fits"
	Gone       Verdict = "not_running"
)

var verdicts = []Verdict{Killed, Thrashing, Growing, TooTight, Unsure, TooLarge, NoLimit, RequestLow, Fits, Gone}

func (v Verdict) rank() int { return slices.Index(verdicts, v) }

// Totals are over the running pods.
type Totals struct {
	Requests *Saving         `json:"requests"` // nil if no request is known
	Limits   *Saving         `json:"limits"`   // of the containers that have one now
	Verdicts map[Verdict]int `json:"verdicts"` // of workloads
}

// A Saving is what the advice does to a sum of settings. Saved is Freed less Added.
type Saving struct {
	Now   int64 `json:"now_bytes"`
	Freed int64 `json:"freed_bytes"`
	Added int64 `json:"added_bytes"`
	Saved int64 `json:"saved_bytes"`
}

// A Problem is something that Prometheus could not tell.
type Problem struct {
	Kind   ProblemKind `json:"kind"`
	Metric string      `json:"metric"`
	Text   string      `json:"text"`
}

// A ProblemKind says what is wrong with a metric.
type ProblemKind string

// The kinds of problem.
const (
	Partial ProblemKind = "partial"
	Missing ProblemKind = "missing"
	Stale   ProblemKind = "stale"
)
