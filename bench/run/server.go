package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

const (
	scraped = 30_000 // series

	p99, stops              = "p99 ms", "Stopped the world"
	wrapperCPU, wrapperSize = "Wrapper, % of a core", "Wrapper MiB"
)

// A server takes its address at the end of its command, and is asked for one path at a constant rate.
type server struct {
	workload
	limit  int64
	settle time.Duration
	rate   int
	path   string
}

var servers = []server{
	{ // Its first scrape comes after five seconds.
		workload{"Prometheus", "/debian/usr/bin/prometheus --config.file=/prometheus.yml --storage.tsdb.path=/data --log.level=error --web.listen-address"},
		200 * mib, 8 * time.Second, 50, "/api/v1/query?query=sum(rate(requests_total%7Bgroup%3D%227%22%7D%5B5s%5D))",
	},
	{workload{"API", libraries + " serve"}, 144 * mib, 2 * time.Second, 200, "/"},
}

func (b *bench) measureServers(ctx context.Context) error {
	spec, err := b.debianSpec(ctx)
	if err != nil {
		return err
	}
	page := lines(scraped, func(i int) string { return fmt.Sprintf(`requests_total{group="%d",path="/p/%d"} %[2]d`, i%100, i) })
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, page) }))
	defer target.Close()
	settings := filepath.Join(b.Dir, "prometheus.yml")
	text := fmt.Sprintf("scrape_configs: [{job_name: app, scrape_interval: 1s, static_configs: [{targets: ['%s']}]}]", target.Listener.Addr())
	if err := os.WriteFile(settings, []byte(text), 0o644); err != nil {
		return err
	}
	spec.Mounts["/prometheus.yml"] = settings

	for _, w := range servers {
		if !slices.Contains(b.servers, w.name) {
			continue
		}
		var series []harness.Series
		for _, peer := range w.peers() {
			s := newSeries(w.name, peer, w.limit, b.runs, harness.Less(p99), harness.Less(meter.CPU), harness.Plain(stops), harness.Plain(wrapperCPU), harness.Plain(wrapperSize))
			s.Run = func(ctx context.Context, _ int) (harness.Trial, error) { return b.query(ctx, spec, w, peer) }
			if peer == goDefault { // its limit is below what the default takes
				s.Runs = 1
			}
			series = append(series, s)
		}
		all, err := b.Compare(ctx, series...)
		if err != nil {
			return err
		}
		ours, theirs := all.Named(run), all.Named(fixed90)
		b.Add(w.name, harness.AtMost("at most 1.05 times the CPU of a fixed 90%", 1.05, meter.CPU, ours, theirs),
			harness.AtMost("keeps its p99, within a tenth", 1.1, p99, ours, theirs), harness.Under("never stops the world", 1, ours.Figure(stops), "times"))
	}
	return nil
}

func (b *bench) query(ctx context.Context, spec testenv.Spec, w server, peer string) (harness.Trial, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return harness.Trial{}, err
	}
	free.Close()
	spec.Script, spec.Limit = "exec "+under(peer, w.limit, w.command+" "+free.Addr().String()), w.limit
	var load struct {
		Failed  int
		Latency struct {
			P99 time.Duration `json:"p99_ns"`
		}
	}
	trial, err := observe(ctx, spec, w.settle, func() error {
		_, err := cli.Run(ctx, &load, "load", "--json", fmt.Sprint("--rate=", w.rate), "--duration="+b.serve.String(), "http://"+free.Addr().String()+w.path)
		return err
	})
	if trial.Outcome == harness.Finished {
		if trial.Figures[p99] = load.Latency.P99.Seconds() * 1000; load.Failed > 0 {
			trial.Outcome, trial.Detail = harness.Failed, fmt.Sprint(load.Failed, " requests failed")
		}
	}
	return trial, err
}

func (b *bench) measureWrapper(ctx context.Context) error {
	const name = "the wrapper of an idle program"
	var series []harness.Series
	for _, peer := range []string{runFixed, run} {
		s := newSeries(name, peer, rescueLimit, b.runs, harness.Plain(wrapperCPU), harness.Plain(wrapperSize))
		spec := testenv.Spec{Script: "exec " + under(peer, 0, "/opt/plain live=50 sleep=3600000"), Mounts: b.mounts, Limit: rescueLimit, User: "1000"}
		s.Run = func(ctx context.Context, _ int) (harness.Trial, error) {
			return observe(ctx, spec, 3*time.Second, func() error { return sleep(ctx, b.serve) })
		}
		series = append(series, s)
	}
	all, err := b.Compare(ctx, series...)
	b.Add(name, harness.Under("under 0.3% of a core", 0.3, all.Named(run).Figure(wrapperCPU), "%"),
		harness.Under("under 6 MiB of its own", 6, all.Named(run).Figure(wrapperSize), "MiB"))
	return err
}

// observe starts a container, lets it settle, and measures its processes during some work.
func observe(ctx context.Context, spec testenv.Spec, settle time.Duration, work func() error) (_ harness.Trial, err error) {
	var log strings.Builder
	spec.Timeout = 0
	container, err := testenv.Serve(spec, &log)
	if err != nil {
		return harness.Trial{}, err
	}
	defer func() { err = errors.Join(err, container.Close()) }()
	if err := sleep(ctx, settle); err != nil {
		return harness.Trial{}, err
	}
	pid, err := container.PID()
	if err != nil {
		return harness.Trial{}, err
	}
	tree := kernel.System.NewTree()
	tree.Add(pid)
	began, firstBefore, allBefore := time.Now(), threadTime(pid), treeTime(tree)
	workErr := work()
	figures := meter.Figures{meter.CPU: (treeTime(tree) - allBefore).Seconds()}
	if status, _ := kernel.System.Proc(pid).Status(); len(tree.Members) > 1 {
		figures[wrapperCPU], figures[wrapperSize] = 100*(threadTime(pid)-firstBefore).Seconds()/time.Since(began).Seconds(), float64(status.Anonymous)/mib
	}
	ended := container.Kill() != nil
	res, err := container.Wait()
	if ended || err != nil {
		res.Stderr = log.String()
		return harness.Ended(res), err
	}
	figures[stops] = float64(strings.Count(log.String(), "stop the world"))
	return harness.Measured(figures), workErr
}

func treeTime(tree *kernel.Tree) (sum time.Duration) {
	tree.Update()
	for _, stat := range tree.Members {
		sum += stat.CPU
	}
	return sum
}

// threadTime is exact, where a process's own figure moves in steps of 10 ms.
func threadTime(pid int) (sum time.Duration) {
	files, _ := filepath.Glob(kernel.System.Proc(pid).Path("task/*/schedstat"))
	for _, file := range files {
		text, _ := os.ReadFile(file)
		first, _, _ := strings.Cut(string(text), " ")
		nanoseconds, _ := strconv.ParseInt(first, 10, 64)
		sum += time.Duration(nanoseconds)
	}
	return sum
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
