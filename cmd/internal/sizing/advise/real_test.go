package advise

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/sizing/advise/promapi"
	"github.com/headroom/headroom/internal/testenv/fleettest"
)

// What each container must get: verdict, replicas, peak, kills, and the request and limit advised.
var wantOfFleet = map[string]string{
	"shop/deployment/large app":                 "too_large 2 200Mi 0 288Mi 288Mi",
	"shop/deployment/large proxy":               "too_large 2 60Mi 0 64Mi 96Mi",
	"other/deployment/large app":                "fits 2 750Mi 0 1Gi 1Gi",
	"shop/deployment/scraped-twice app":         "too_large 2 200Mi 0 288Mi 288Mi",
	"shop/deployment/peaked-earlier app":        "too_large 2 500Mi 0 704Mi 704Mi",
	"shop/deployment/spike app":                 "too_tight 2 1000Mi 0 1408Mi 1408Mi",
	"shop/deployment/spiked-lately app":         "too_tight 2 1000Mi 0 1408Mi 1408Mi",
	"shop/deployment/waves app":                 "fits 2 749Mi 0 1Gi 1Gi",
	"shop/deployment/cache app":                 "unsure 2 1020Mi 0 1Gi 1Gi",
	"shop/deployment/unlimited app":             "no_limit 2 200Mi 0 256Mi 288Mi",
	"shop/deployment/under-requested app":       "request_too_low 2 750Mi 0 832Mi 1Gi",
	"shop/deployment/killed app":                "killed 2 200Mi 6 1536Mi 1536Mi",
	"shop/deployment/killed-earlier app":        "killed 2 200Mi 2 1536Mi 1536Mi",
	"shop/deployment/killed-then-raised app":    "killed 2 200Mi 2 1Gi 1Gi",
	"shop/deployment/killed-before app":         "unsure 2 200Mi 0 1Gi 1Gi",
	"shop/deployment/child-killed app":          "killed 2 200Mi 2 1536Mi 1536Mi",
	"shop/deployment/crashed app":               "too_large 2 200Mi 0 288Mi 288Mi",
	"shop/deployment/status-137 app":            "unsure 2 200Mi 0 1Gi 1Gi",
	"shop/daemonset/relabelled app":             "too_large 1 200Mi 0 288Mi 288Mi",
	"shop/deployment/restarted app":             "unsure 2 200Mi 0 1Gi 1Gi",
	"shop/deployment/never-sampled app":         "killed 0 ? 1 1536Mi 1536Mi",
	"shop/deployment/collecting app":            "thrashing 2 880Mi 0 1536Mi 1536Mi GOMEMLIMIT=1382Mi",
	"shop/deployment/low-gomemlimit app":        "thrashing 2 200Mi 0 1Gi 1Gi GOMEMLIMIT=921Mi",
	"shop/deployment/busy app":                  "too_large 2 200Mi 0 288Mi 288Mi GOMEMLIMIT=259Mi",
	"shop/deployment/faulting app":              "thrashing 2 1000Mi 0 1536Mi 1536Mi",
	"shop/deployment/unnamed app":               "thrashing 2 880Mi 0 1536Mi 1536Mi",
	"shop/deployment/leak-deployed-daily app":   "growing 2 292Mi 0 1Gi 1Gi",
	"shop/deployment/idle-marking app":          "too_large 2 200Mi 0 288Mi 288Mi",
	"shop/deployment/faulting-lately app":       "thrashing 2 1000Mi 0 1536Mi 1536Mi",
	"shop/deployment/briefly-137 app":           "unsure 2 200Mi 0 1Gi 1Gi",
	"shop/statefulset/restarted-long-ago app":   "unsure 1 200Mi 0 1Gi 1Gi",
	"shop/deployment/child-killed-long-ago app": "unsure 2 200Mi 0 1Gi 1Gi",
	"shop/daemonset/pod-killed app":             "killed 1 480Mi 1 ? 768Mi",
	"shop/daemonset/pod-killed proxy":           "too_tight 1 20Mi 0 ? 768Mi",
	"shop/daemonset/pod-tight app":              "too_tight 1 250Mi 0 ? 640Mi",
	"shop/daemonset/pod-tight proxy":            "too_tight 1 240Mi 0 ? 640Mi",
	"shop/daemonset/pod-large app":              "too_large 1 100Mi 0 ? 144Mi",
	"shop/deployment/rounded app":               "fits 2 750Mi 0 1Gi 1Gi",
	"shop/deployment/young app":                 "unsure 2 200Mi 0 1Gi 1Gi",
	"shop/deployment/old app":                   "unsure 2 200Mi 0 1Gi 1Gi",
	"shop/deployment/deleted app":               "not_running 0 200Mi 0 1Gi 1Gi",
	"shop/daemonset/scraped-late app":           "unsure 1 200Mi 0 1Gi 1Gi",
	"shop/statefulset/db app":                   "too_large 1 200Mi 0 288Mi 288Mi",
	"shop/daemonset/agent app":                  "too_large 1 200Mi 0 288Mi 288Mi",
	"shop/pod/bare-7 app":                       "too_large 1 200Mi 0 288Mi 288Mi",
	"shop/cronjob/nightly app":                  "too_large 0 200Mi 0 288Mi 288Mi",
	"shop/cronjob/brief app":                    "unsure 0 200Mi 0 1Gi 1Gi",
}

func summarise(r *Report) map[string]string {
	got := map[string]string{}
	for _, w := range r.Workloads {
		for _, c := range w.Containers {
			text := fmt.Sprint(c.Verdict, " ", c.Replicas, " ", peakCell(c.Peak), " ", countCell(c.Kills), " ",
				changeCell(c.Advice.Request, c.Advice.Request), " ", changeCell(c.Advice.Limit, c.Advice.Limit))
			if c.Advice.GoMemoryLimit > 0 {
				text += " GOMEMLIMIT=" + quantity(c.Advice.GoMemoryLimit)
			}
			got[w.title()+" "+c.Name] = text
		}
	}
	return got
}

func expectContainers(t *testing.T, r *Report, want map[string]string) {
	t.Helper()
	got := summarise(r)
	for name := range want {
		if got[name] != want[name] {
			t.Errorf("%s: got %q, want %q", name, got[name], want[name])
		}
	}
	if len(got) != len(want) {
		t.Errorf("got %d containers, want %d: %v", len(got), len(want), got)
	}
}

func realFleet(t *testing.T, needs string) *fleettest.Fleet {
	if os.Getenv("HEADROOM_TEST_LIMITS") != "1" {
		t.Skipf("needs %s: set HEADROOM_TEST_LIMITS=1", needs)
	}
	return testFleet(testOptions.End)
}

// connect takes the results of starting a server.
func connect(t *testing.T) func(url string, stop func(), err error) Source {
	return func(url string, stop func(), err error) Source {
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(stop)
		client, err := promapi.New(promapi.Config{URL: url, Timeout: 2 * time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		return client
	}
}

func TestRealPrometheus(t *testing.T) {
	dir := t.TempDir()
	if err := realFleet(t, "prometheus and promtool").Backfill(t.Context(), dir, 162*time.Hour, nil); err != nil {
		t.Fatal(err)
	}
	t.Run("answers", func(t *testing.T) { checkFleet(t, connect(t)(fleettest.Serve(t.Context(), dir))) })
	t.Run("refuses", func(t *testing.T) {
		_, err := Run(t.Context(), connect(t)(fleettest.Serve(t.Context(), dir, "--query.max-samples=100")), testOptions)
		if err == nil || !strings.Contains(err.Error(), "too many samples") || !strings.Contains(err.Error(), "--selector") {
			t.Errorf("got %v", err)
		}
	})
}

func TestRealVictoriaMetrics(t *testing.T) {
	checkFleet(t, connect(t)(realFleet(t, "victoria-metrics").ServeVictoriaMetrics(t.Context(), t.TempDir())))
}

func checkFleet(t *testing.T, source Source) {
	options, end := testOptions, testOptions.End
	whole := mustRun(t, source, options)
	expectContainers(t, whole, wantOfFleet)
	if len(whole.Problems) > 0 || *whole.ScrapeInterval != 300 {
		t.Errorf("problems %v, interval %d", whole.Problems, *whole.ScrapeInterval)
	}

	short := options
	if short.Window = day; *mustRun(t, source, short).ScrapeInterval != 300 {
		t.Error("the interval is wrong for slots of 15 minutes")
	}

	selected := options
	selected.Selector, _ = ParseSelector(`namespace=shop, pod=~"(large|db)-.*", container!="proxy", job!="\"}SLOT"`)
	expectContainers(t, mustRun(t, source, selected), map[string]string{
		"shop/deployment/large app": wantOfFleet["shop/deployment/large app"],
		"shop/statefulset/db app":   wantOfFleet["shop/statefulset/db app"],
	})

	// A subquery's steps are whole hours since 1970, wherever the window ends.
	uneven := options
	uneven.End, uneven.Selector = end.Add(-10*time.Minute), Selector{{"pod", "=~", ".*-lately-.*"}}
	expectContainers(t, mustRun(t, source, uneven), map[string]string{
		"shop/deployment/faulting-lately app": wantOfFleet["shop/deployment/faulting-lately app"],
		"shop/deployment/spiked-lately app":   wantOfFleet["shop/deployment/spiked-lately app"],
	})

	alone := options
	alone.Selector = Selector{{"pod", "=", "pod-tight-x2x2x"}}
	expectContainers(t, mustRun(t, source, alone), map[string]string{
		"shop/daemonset/pod-tight app":   wantOfFleet["shop/daemonset/pod-tight app"],
		"shop/daemonset/pod-tight proxy": wantOfFleet["shop/daemonset/pod-tight proxy"],
	})

	selected.Selector, selected.End = selected.Selector[:1:1], end.Add(95*time.Minute)
	selected.Selector = append(selected.Selector, matcher{"pod", "=", "db-0"})
	late := mustRun(t, source, selected)
	expectContainers(t, late, map[string]string{"shop/statefulset/db app": wantOfFleet["shop/statefulset/db app"]})
	if !strings.Contains(fmt.Sprint(late.Problems), "1.6 hours old") {
		t.Errorf("problems: %v", late.Problems)
	}
}
