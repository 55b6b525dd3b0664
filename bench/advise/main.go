//go:build linux

// Advise measures "headroom advise" against a real Prometheus that holds a week of a made-up fleet,
// and sets each target beside its figure. It needs prometheus and promtool.
// The first run backfills the history, and keeps it in the user's cache folder.
package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv/fleettest"
	"github.com/headroom/headroom/internal/testenv/harness"
)

const queries, answered, right = "Queries", "Workloads", "Right verdicts"

var columns = []harness.Column{harness.Less(cli.Seconds), harness.Less(cli.PeakRSS), harness.Plain(queries), harness.Plain(answered), harness.Plain(right)}

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	var workloads, runs int
	cache, _ := os.UserCacheDir()
	f.Count(&workloads, "workloads", 1000, 20, "the number of workloads")
	f.Count(&runs, "runs", 3, 1, "how often to run the command")
	interval := f.Duration("interval", time.Minute, "the time between scrapes")
	f.StringVar(&cache, "cache", filepath.Join(cache, "headroom-bench"), "the `folder` that keeps the backfilled history")
	f.Require("-interval must be from 1s to 5m", func() bool { return *interval >= time.Second && *interval <= 5*time.Minute })

	return func(ctx context.Context, r *harness.Results) error {
		fleet, truth := newFleet(workloads, *interval)
		dir := filepath.Join(cache, fmt.Sprintf("advise-v%d-%d-%v", fleetVersion, workloads, *interval))
		if err := backfillOnce(ctx, fleet, dir); err != nil {
			return err
		}
		prometheus, stop, err := fleettest.Serve(ctx, dir)
		if err != nil {
			return err
		}
		defer stop()
		series, samples := fleet.Size()
		r.Notes = []string{fmt.Sprintf("%d series, %.0f million samples, one each %v. Prometheus shares the cores.", series, float64(samples)/1e6, *interval)}

		all, err := r.Compare(ctx,
			harness.Series{Workload: "7 days", Peer: "the fleet", Columns: columns, Runs: runs, Run: advise(r, prometheus, truth)},
			harness.Series{Workload: "7 days", Peer: "a tenth", Columns: columns, Runs: 1, Run: advise(r, prometheus, truth, "--selector", "namespace=tenth")})
		whole, n := all[0], float64(workloads)
		r.Add(fmt.Sprint(workloads, " workloads"),
			harness.Under("under 30 s", 30, whole.Figure(cli.Seconds), "s").If(workloads >= 1000),
			harness.Under("under 200 MiB", 200, whole.Figure(cli.PeakRSS), "MiB").If(workloads >= 1000),
			harness.AtMost("queries do not grow", 1, queries, whole, all[1]),
			harness.Judge("the verdict that each was made to get", whole.Figure(right).Min == n && whole.Figure(answered).Max == n, "%.0f", whole.Figure(right).Min))
		return err
	}
}

// advise counts the queries on their way to Prometheus.
func advise(r *harness.Results, prometheus string, truth map[string]string, flags ...string) harness.RunFunc {
	return func(ctx context.Context, _ int) (harness.Trial, error) {
		address, err := url.Parse(prometheus)
		if err != nil {
			return harness.Trial{}, err
		}
		var count atomic.Int64
		counter := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) {
			count.Add(1)
			request.SetURL(address)
		}})
		defer counter.Close()

		var report struct {
			Workloads []struct{ Name, Verdict string }
		}
		usage, err := cli.Run(ctx, &report, append([]string{"advise", "--prometheus", counter.URL, "--at", end.Format(time.RFC3339), "--json"}, flags...)...)
		t := usage.Trial()
		t.Figures[queries], t.Figures[answered] = float64(count.Load()), float64(len(report.Workloads))
		for _, w := range report.Workloads {
			if w.Verdict == truth[w.Name] {
				t.Figures[right]++
			} else {
				r.Logf("%s is %s, and was made to be %s", w.Name, w.Verdict, truth[w.Name])
			}
		}
		return t, err
	}
}

// backfillOnce renames the folder when it is whole, so that an interrupted backfill is never taken for the cache.
func backfillOnce(ctx context.Context, fleet *fleettest.Fleet, dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	err := fleet.Backfill(ctx, partial, 6*time.Hour, func(done time.Duration) {
		fmt.Fprintf(os.Stderr, "backfilled %.0f of %.0f hours\n", done.Hours(), span.Hours())
	})
	if err != nil {
		return err
	}
	return os.Rename(partial, dir)
}
