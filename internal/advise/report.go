package advise

import (
	"cmp"
	"fmt"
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

func (h *history) report(end time.Time) *Report {
	interval, latest := h.interval, h.fold()
	if age := end.Sub(latest); age > time.Hour {
		h.note(Stale, workingSet, fmt.Sprintf("the latest sample of %s is %s old, so the advice is for the fleet as it was then", workingSet, formatSpan(age)))
	}
	slices.SortFunc(h.problems, func(a, b Problem) int { return cmp.Compare(a.Text, b.Text) })
	r := &Report{
		From: h.window.start.UTC(), To: end.UTC().Truncate(time.Second), Queries: h.queries,
		ScrapeInterval: figure{interval.Seconds(), interval > 0}.bytes(),
		Complete:       !slices.ContainsFunc(h.problems, func(p Problem) bool { return p.Kind == Partial }),
		Workloads:      []Workload{}, Problems: append([]Problem{}, slices.Compact(h.problems)...),
		Totals: Totals{Verdicts: map[Verdict]int{}}, Caveat: caveat(interval, h.options.Margin),
	}
	containers := map[object][]Container{}
	for id, u := range h.usages {
		// Most init containers end before they are scraped.
		if u.init && u.peak == 0 && u.kills == 0 {
			continue
		}
		c := judge(u, h.options, !r.Complete)
		c.Name = id.container
		containers[id.workload] = append(containers[id.workload], c)
		addSaving(&r.Totals.Requests, c.Request, c.Advice.Request, c.Replicas)
		if u.limit.value > 0 {
			addSaving(&r.Totals.Limits, c.Limit, c.Advice.Limit, c.Replicas)
		}
	}
	for workload, list := range containers {
		slices.SortFunc(list, func(a, b Container) int {
			return cmp.Or(a.Verdict.rank()-b.Verdict.rank(), cmp.Compare(a.Name, b.Name))
		})
		where := workload.place.Value()
		r.Workloads = append(r.Workloads, Workload{where.cluster, where.namespace, workload.kind, workload.name, list[0].Verdict, list})
		r.Totals.Verdicts[list[0].Verdict]++
	}
	slices.SortFunc(r.Workloads, func(a, b Workload) int {
		return cmp.Or(a.Verdict.rank()-b.Verdict.rank(), cmp.Compare(b.saved(), a.saved()),
			cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return r
}

func caveat(interval time.Duration, margin float64) string {
	between := "two scrapes"
	if interval > 0 {
		between += " (" + formatSpan(interval) + " apart)"
	}
	return fmt.Sprintf("Scrapes miss spikes: what rises and falls between %s is in no figure here. "+
		"New limits leave at least %.4g%% above the peak. Lower them a few workloads at a time, or measure with headroom tune.", between, margin*100)
}

func addSaving(total **Saving, now, advised *int64, replicas int) {
	if now == nil || advised == nil {
		return
	}
	s := cmp.Or(*total, new(Saving))
	difference := (*now - *advised) * int64(replicas)
	*total = &Saving{s.Now + *now*int64(replicas), s.Freed + max(difference, 0), s.Added + max(-difference, 0), s.Saved + difference}
}

func (w Workload) saved() (bytes int64) {
	for _, c := range w.Containers {
		if c.Request != nil && c.Advice.Request != nil {
			bytes += (*c.Request - *c.Advice.Request) * int64(c.Replicas)
		}
	}
	return bytes
}
