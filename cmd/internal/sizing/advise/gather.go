package advise

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/advise/promapi"
)

// parallelQueries is low, since the server has alerts to evaluate too.
const parallelQueries = 2

var errTooMany = fmt.Errorf("there are more than %d containers in the window; ask for less with --selector or --window", MaxContainers)

// gather runs every query. The peaks come last, to be aggregated into workloads at once.
func (h *history) gather(ctx context.Context, source Source) error {
	if err := h.askAll(ctx, source, h.window.end, h.sampleCounts()); err != nil {
		return err
	}
	if len(h.instances) == 0 {
		return h.errEmpty()
	}
	h.interval = h.usualInterval()
	if err := h.askAll(ctx, source, h.window.end, slices.Concat(h.ownerQueries(), h.stateQueries(), h.signalQueries())...); err != nil {
		return err
	}
	if err := h.askAll(ctx, source, time.Unix(int64(h.window.slotEnd(h.lastSlot)), 0), h.latestSamples()); err != nil {
		return err
	}
	h.owners.index()
	return h.askAll(ctx, source, h.window.end, h.peaks())
}

func (h *history) errEmpty() error {
	where, remedy := "", "check that it scrapes the kubelets' /metrics/cadvisor"
	if len(h.options.Selector) > 0 {
		where, remedy = " that matches {"+h.options.Selector.String()+"}", "check the selector, and that it scrapes the kubelets' /metrics/cadvisor"
	}
	for _, problem := range h.problems {
		remedy += "; " + problem.Text
	}
	return fmt.Errorf("it has no %s with pod and container labels%s from %s to %s; %s",
		workingSet, where, h.window.start.UTC().Format(time.RFC3339), h.window.end.UTC().Format(time.RFC3339), remedy)
}

func (h *history) askAll(ctx context.Context, source Source, at time.Time, groups ...queryGroup) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	next := make(chan queryGroup, len(groups))
	for _, q := range groups {
		next <- q
	}
	close(next)
	var workers sync.WaitGroup
	for range parallelQueries {
		workers.Go(func() {
			for q := range next {
				if err := h.ask(ctx, source, at, q); err != nil {
					fail(err)
					return
				}
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}

func (h *history) ask(ctx context.Context, source Source, at time.Time, q queryGroup) error {
	var tried []string
	answeredBy := map[instanceID]int{} // the number of the template, from 1; with no container, for the whole pod
	answer := func(id instanceID) int { return cmp.Or(answeredBy[id], answeredBy[instanceID{id.place, id.pod, ""}]) }
	for i, queryTemplate := range q.templates {
		query := promapi.Query{Text: h.expander().Replace(queryTemplate.text), End: at}
		if q.bySlot {
			query.Start, query.Step = h.window.start.Add(h.window.step), h.window.step
		}
		h.locked(func() {
			if h.queries++; h.options.Progress != nil {
				h.options.Progress(queryTemplate.metric)
			}
		})
		var series int
		warnings, err := source.Query(ctx, query, func(s promapi.Series) error {
			h.mu.Lock()
			defer h.mu.Unlock()
			if series++; series > 2*MaxContainers || len(h.instances) > MaxContainers {
				return errTooMany
			}
			h.found[queryTemplate.metric] = true
			if len(q.templates) > 1 {
				id := h.id(s)
				if earlier := answer(id); earlier > 0 && earlier <= i {
					return nil
				}
				answeredBy[id] = i + 1
			}
			q.read(s)
			return nil
		})
		if err != nil {
			return fmt.Errorf("the query for %s failed: %w", queryTemplate.metric, err)
		}
		if len(warnings) > 0 {
			h.note(Partial, queryTemplate.metric, fmt.Sprintf("the answer for %s may be partial (%s), so nothing is shrunk", queryTemplate.metric, strings.Join(warnings, "; ")))
		}
		if series == 0 {
			tried = append(tried, queryTemplate.metric)
		} else if len(q.templates) == 1 || h.everySampled(func(id instanceID) bool { return answer(id) > 0 }) {
			return nil
		}
	}
	if q.missing != "" && len(tried) == len(q.templates) {
		var narrowed string
		if others := h.options.Selector.without("namespace", "pod", "container"); len(others) > 0 {
			narrowed = " with {" + others.String() + "}" // which the kubelet's series may have, and these lack
		}
		h.note(Missing, tried[0], fmt.Sprintf("there is no %s%s: %s", strings.Join(tried, " or "), narrowed, q.missing))
	}
	return nil
}

func (h *history) everySampled(holds func(instanceID) bool) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, c := range h.instances {
		if c.last >= 0 && !holds(id) {
			return false
		}
	}
	return true
}

func (h *history) note(kind ProblemKind, metric, text string) {
	h.locked(func() { h.problems = append(h.problems, Problem{kind, metric, text}) })
}

func (h *history) locked(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f()
}
