package advise

import (
	"cmp"
	"fmt"
	"slices"
	"time"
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
