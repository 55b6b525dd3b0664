package advise

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/advise/promapi"
)

var testOptions = Options{Window: 7 * day, End: time.Date(2026, 3, 8, 0, 0, 0, 0, time.UTC), MinHistory: 3 * day, Margin: 0.3}

// A canned source tells of so many DaemonSets of one pod, which started a day into the window and use 200 MiB of 1 GiB.
type canned struct {
	workloads        int
	without          *regexp.Regexp // metrics that it lacks
	partial, failing string         // metrics
}

var firstMetric = regexp.MustCompile(`(\w+)\{`)

func (c canned) Query(_ context.Context, q promapi.Query, each func(promapi.Series) error) (warnings []string, _ error) {
	metric, end := firstMetric.FindStringSubmatch(q.Text)[1], float64(q.End.Unix())
	value, known := map[string]float64{
		workingSet: 200 * mib, "kube_pod_owner": 1, restartsMetric: 0, "kube_pod_container_state_started": end - 6*day.Seconds(),
		"kube_pod_container_resource_limits": 1024 * mib, "kube_pod_container_resource_requests": 1024 * mib, "go_gc_duration_seconds_count": 0.1,
	}[metric]
	switch {
	case metric == c.failing:
		return nil, errors.New("out of order")
	case metric == c.partial:
		warnings = []string{"a store is down"}
	case strings.Contains(q.Text, "count_over_time"):
		value = 60
	case strings.Contains(q.Text, "timestamp"):
		value = end
	}
	if !known || c.without != nil && c.without.MatchString(metric) {
		return warnings, nil
	}
	points := []promapi.Point{{Time: end, Value: value}}
	if q.Step > 0 {
		points = nil
		for t := q.Start.Add(day); !t.After(q.End); t = t.Add(q.Step) {
			points = append(points, promapi.Point{Time: float64(t.Unix()), Value: value})
		}
	}
	for i := range c.workloads {
		name := fmt.Sprint("agent", i)
		labels := map[string]string{"namespace": "shop", "pod": name + "-x2x2x", "container": "app", "owner_kind": "DaemonSet", "owner_name": name}
		if err := each(promapi.Series{Labels: labels, Points: points}); err != nil {
			return nil, err
		}
	}
	return warnings, nil
}

func mustRun(t *testing.T, source Source, o Options) *Report {
	t.Helper()
	r, err := Run(t.Context(), source, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTotalsGrowWithTheFleetAndQueriesDoNot(t *testing.T) {
	one, many := mustRun(t, canned{workloads: 1}, testOptions), mustRun(t, canned{workloads: 300}, testOptions)
	expectContainers(t, one, map[string]string{"shop/daemonset/agent0 app": "too_large 1 200Mi 0 288Mi 288Mi"})
	want := Saving{Now: 300 * 1024 * mib, Freed: 300 * 736 * mib, Saved: 300 * 736 * mib}
	if *many.Totals.Requests != want || *many.Totals.Limits != want || !maps.Equal(many.Totals.Verdicts, map[Verdict]int{TooLarge: 300}) {
		t.Errorf("totals: %+v", many.Totals)
	}
	if one.Queries != many.Queries || len(many.Problems) > 0 {
		t.Errorf("%d and %d queries, problems %v", one.Queries, many.Queries, many.Problems)
	}
}

func TestMissingSeriesAreNamedAndNeverZero(t *testing.T) {
	for _, tc := range []struct{ without, named, workload, want string }{
		{"restarts", restartsMetric, "daemonset", "unsure 1 200Mi ? 1Gi 1Gi"},
		{"limit", "kube_pod_container_resource_limits", "daemonset", "unsure 1 200Mi 0 1Gi ?"},
		{"requests", "kube_pod_container_resource_requests", "daemonset", "too_large 1 200Mi 0 ? 288Mi"},
		{"started", "kube_pod_container_state_started", "daemonset", "unsure 1 200Mi 0 1Gi 1Gi"},
		{"^go_", "go_gc_duration_seconds_count", "daemonset", "too_large 1 200Mi 0 288Mi 288Mi"},
		{"^kube_", "kube_pod_owner", "unknown", "unsure 1 200Mi ? ? ?"},
	} {
		t.Run(tc.without, func(t *testing.T) {
			r := mustRun(t, canned{workloads: 1, without: regexp.MustCompile(tc.without)}, testOptions)
			expectContainers(t, r, map[string]string{"shop/" + tc.workload + "/agent0 app": tc.want})
			var text strings.Builder
			if err := r.WriteText(&text); err != nil || !strings.Contains(text.String(), "Warning    there is no "+tc.named) {
				t.Errorf("%v\n%s", err, text.String())
			}
		})
	}
}

// A podLevel source has a second DaemonSet, whose two containers have only their pod's limit, and use 200 MiB of 416.
type podLevel struct{ canned }

func (p podLevel) Query(ctx context.Context, q promapi.Query, each func(promapi.Series) error) ([]string, error) {
	ofCgroup, ofSpec := strings.Contains(q.Text, cgroupLimit), strings.Contains(q.Text, "_container_resource_")
	q.Text = strings.ReplaceAll(q.Text, cgroupLimit, limitsMetric)
	return p.canned.Query(ctx, q, func(s promapi.Series) error {
		if ofCgroup {
			s.Labels["cgroup"] = "true"
			for i := range s.Points {
				s.Points[i].Value = 416 * mib
			}
		}
		if s.Labels["owner_name"] == "agent0" {
			return each(s)
		} else if ofSpec {
			return nil
		}
		err := each(s)
		s.Labels["container"] = "proxy"
		return errors.Join(err, each(s))
	})
}

func TestALimitFallsBackToThePodsForEachContainer(t *testing.T) {
	r := mustRun(t, podLevel{canned{workloads: 2}}, testOptions)
	expectContainers(t, r, map[string]string{
		"shop/daemonset/agent0 app":   "too_large 1 200Mi 0 288Mi 288Mi",
		"shop/daemonset/agent1 app":   "too_tight 1 200Mi 0 ? 576Mi",
		"shop/daemonset/agent1 proxy": "too_tight 1 200Mi 0 ? 576Mi",
	})
	if want := (Saving{Now: (1024 + 416) * mib, Freed: 736 * mib, Added: 160 * mib, Saved: 576 * mib}); *r.Totals.Limits != want {
		t.Errorf("the pod's limit must count once: %+v", *r.Totals.Limits)
	}
}

func TestAPartialAnswerShrinksNothing(t *testing.T) {
	r := mustRun(t, canned{workloads: 1, partial: lastEndingMetric}, testOptions)
	expectContainers(t, r, map[string]string{"shop/daemonset/agent0 app": "unsure 1 200Mi 0 1Gi 1Gi"})
	if r.Complete || len(r.Problems) != 1 || r.Problems[0].Metric != lastEndingMetric || !strings.Contains(r.Problems[0].Text, "a store is down") {
		t.Errorf("complete %v, problems %v", r.Complete, r.Problems)
	}
}

func TestAFailedOrEmptyQueryIsAnError(t *testing.T) {
	for want, source := range map[string]canned{
		"the query for " + lastEndingMetric + " failed: out of order": {workloads: 1, failing: lastEndingMetric},
		"it has no " + workingSet:                                     {},
	} {
		if _, err := Run(t.Context(), source, testOptions); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAMissingSeriesNamesTheLabelsThatItMayLack(t *testing.T) {
	options := testOptions
	options.Selector, _ = ParseSelector("namespace=shop,node=a")
	r := mustRun(t, canned{workloads: 1, without: regexp.MustCompile(restartsMetric)}, options)
	if got := fmt.Sprint(r.Problems); !strings.Contains(got, restartsMetric+` with {node="a"}:`) {
		t.Error(got)
	}
}
