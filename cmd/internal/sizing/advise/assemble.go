package advise

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

func (h *history) report(end time.Time) *Report {
	interval, latest := h.interval, h.aggregate()
	if age := end.Sub(latest); age > time.Hour {
		h.note(Stale, workingSet, fmt.Sprintf("the latest sample of %s is %s old, so the advice is for the fleet as it was then", workingSet, formatSpan(age)))
	}
	slices.SortFunc(h.problems, func(a, b Problem) int { return cmp.Compare(a.Text, b.Text) })
	r := &Report{
		From: h.window.start.UTC(), To: end.UTC().Truncate(time.Second), Queries: h.queries,
		ScrapeInterval: optionalFloat{interval.Seconds(), interval > 0}.bytes(),
		Complete:       !slices.ContainsFunc(h.problems, func(p Problem) bool { return p.Kind == Partial }),
		Workloads:      []Workload{}, Problems: append([]Problem{}, slices.Compact(h.problems)...),
		Totals: Totals{Verdicts: map[Verdict]int{}}, Caveat: caveat(interval, h.options.Margin),
	}
	pods := map[object]map[string]*usage{}
	for id, u := range h.usages {
		// Most init containers end before they are scraped.
		if u.init && u.peak == 0 && u.kills == 0 {
			continue
		}
		if pods[id.workload] == nil {
			pods[id.workload] = map[string]*usage{}
		}
		pods[id.workload][id.container] = u
	}
	for workload, pod := range pods {
		list := judgePod(pod, h.options, !r.Complete)
		r.Totals.add(list)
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

// judgePod judges the containers of one workload. Those that share their pod's limit are given the same new one.
func judgePod(pod map[string]*usage, o Options, partial bool) (list []Container) {
	var podLimit int64
	for name, u := range pod {
		// Where no container at all declares a limit, the series may be dropped: only a common limit shows the pod's.
		for _, other := range pod {
			u.podLimit = u.podLimit || other != u && u.undeclared && other.undeclared && other.limit == u.limit
		}
		for _, other := range pod {
			if u.podLimit && other != u && (other.running > 0 || u.running == 0 && !other.init) {
				u.beside += other.peak
			}
		}
		c := judge(u, o, partial)
		c.Name = name
		list = append(list, c)
		if c.PodLimit && c.Verdict != Gone {
			podLimit = max(podLimit, *c.Advice.Limit)
		}
	}
	for _, c := range list {
		if c.PodLimit && c.Verdict != Gone {
			*c.Advice.Limit = podLimit
		}
	}
	return list
}

// add counts the containers of one workload, and their pod's limit once.
func (t *Totals) add(containers []Container) {
	var shared Container
	for _, c := range containers {
		addSaving(&t.Requests, c.Request, c.Advice.Request, c.Replicas)
		if c.PodLimit && c.Replicas >= shared.Replicas {
			shared = c
		} else if !c.PodLimit && c.Limit != nil && *c.Limit > 0 {
			addSaving(&t.Limits, c.Limit, c.Advice.Limit, c.Replicas)
		}
	}
	addSaving(&t.Limits, shared.Limit, shared.Advice.Limit, shared.Replicas)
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
