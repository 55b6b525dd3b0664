//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/internal/testenv/fleettest"
)

type run struct {
	wall    time.Duration
	peakMiB float64 // the kernel's mark, which is never below this program's own
	queries int64   // as counted on their way to Prometheus
	report  struct {
		Workloads []struct{ Name, Verdict string }
	}
}

func measure(ctx context.Context, prometheus string, flags ...string) (run, error) {
	address, err := url.Parse(prometheus)
	if err != nil {
		return run{}, err
	}
	var queries atomic.Int64
	proxy := httputil.NewSingleHostReverseProxy(address)
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		queries.Add(1)
		proxy.ServeHTTP(w, r)
	}))
	defer counter.Close()

	var r run
	usage, err := cli.Run(ctx, &r.report, append([]string{"advise", "--prometheus", counter.URL, "--at", end.Format(time.RFC3339), "--json"}, flags...)...)
	if err == nil {
		r.wall, r.queries, r.peakMiB = usage.Wall, queries.Load(), float64(usage.State.SysUsage().(*syscall.Rusage).Maxrss)/1024
	}
	return r, err
}

type results struct {
	fleet *fleettest.Fleet
	truth map[string]string
	whole []run
	tenth run
}

func (r results) write(out io.Writer) error {
	var seconds, peaks []float64
	for _, run := range r.whole {
		seconds, peaks = append(seconds, run.wall.Seconds()), append(peaks, run.peakMiB)
	}
	spread := func(values []float64, unit string) string {
		slices.Sort(values)
		return fmt.Sprintf("%.1f %s (%.1f to %.1f, %d runs)", values[len(values)/2], unit, values[0], slices.Max(values), len(values))
	}
	whole, right := r.whole[0], 0
	for _, w := range whole.report.Workloads {
		if w.Verdict == r.truth[w.Name] {
			right++
		} else {
			fmt.Fprintf(os.Stderr, "%s is %s, and was made to be %s\n", w.Name, w.Verdict, r.truth[w.Name])
		}
	}
	atSize := func(met bool) target.Status {
		if len(r.truth) < 1000 {
			return target.Unmeasured
		}
		return target.MetIf(met)
	}
	workload := fmt.Sprintf("%d workloads, 7 days", len(r.truth))
	tables := output.NewTables(out, output.ThisHost())
	series, samples := r.fleet.Size()
	fmt.Fprintf(tables, "%d series, %.0f million samples, one each %v. Prometheus shares the cores.\n", series, float64(samples)/1e6, r.fleet.Interval)
	tables.Verdicts([]target.Verdict{
		{Target: "under 30 s", Workload: workload, Figure: spread(seconds, "s"), Status: atSize(slices.Max(seconds) < 30)},
		{Target: "under 200 MiB", Workload: workload, Figure: spread(peaks, "MiB"), Status: atSize(slices.Max(peaks) < 200)},
		{
			Target: "queries do not grow", Workload: fmt.Sprintf("%d and %d workloads", len(r.tenth.report.Workloads), len(whole.report.Workloads)),
			Figure: fmt.Sprintf("%d and %d", r.tenth.queries, whole.queries), Status: target.MetIf(whole.queries <= r.tenth.queries),
		},
		{
			Target: "the verdict that each was made to get", Workload: workload,
			Figure: fmt.Sprintf("%d of %d", right, len(r.truth)), Status: target.MetIf(right == len(r.truth) && right == len(whole.report.Workloads)),
		},
	})
	return tables.Flush()
}
