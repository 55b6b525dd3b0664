// Harm checks that headroom causes no kill that Go's default survives: with a burst of memory outside Go, and with
// the recorder on beside many goroutines; by the import, or under headroom run.
// It sizes each workload so that the default has 5% of the limit to spare.
// It needs Docker, and a C compiler for the cgo bursts.
package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

const (
	mib        = 1 << 20
	targetRuns = 20
	fullest    = 0.95 // of the limit, under Go's default
)

// A workload ends by taking an amount of memory, which the benchmark chooses.
type workload struct {
	name, args string
	limit      int64
	peers      []string
	mounts     map[string]string
}

// wrappers are the peers that run a build without the import.
var wrappers = map[string]string{"run": "/headroom run --", "run-record": "/headroom run --record " + testenv.DiskDir + " --"}

// environments are the other peers, which all run the same binary.
var environments = map[string]string{
	"default":     "HEADROOM=off",
	"headroom":    "",
	"headroom-50": "HEADROOM_TARGET=50%",
	"recorder":    "HEADROOM_DIR=" + testenv.DiskDir,
	"observe":     "HEADROOM=observe HEADROOM_DIR=" + testenv.DiskDir,
}

func workloads() (all []workload) {
	for _, kind := range []string{"child", "mmap", "populate", "cgo"} {
		peers := []string{"default", "headroom", "headroom-50", "run", "run-record"}
		all = append(all,
			workload{name: kind + "-idle", args: "-take " + kind, limit: 256 * mib, peers: peers},
			workload{name: kind + "-busy", args: "-spin 32 -take " + kind, limit: 256 * mib, peers: peers})
	}
	for _, g := range []struct{ count, depth, limit int64 }{{4000, 700, 256}, {24_000, 120, 256}, {35_000, 60, 256}, {100_000, 10, 384}, {100_000, 60, 512}, {100_000, 120, 1024}} {
		all = append(all, workload{
			name: fmt.Sprintf("goroutines-%dx%d", g.count, g.depth), args: fmt.Sprintf("-take heap -goroutines %d -depth %d", g.count, g.depth),
			limit: g.limit * mib, peers: []string{"default", "recorder", "observe", "run", "run-record"},
		})
	}
	return all
}

type options struct {
	workloads, peers, sizes []string
	runs, defaultRuns       int
}

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	o := options{peers: []string{"default", "headroom", "recorder", "observe"}, sizes: []string{"100", "90", "75"}}
	var names []string
	for _, w := range workloads() {
		names = append(names, w.name)
	}
	f.Choose(&o.workloads, "workloads", append(names, "bursts", "goroutines"), "a `list`; bursts and goroutines each stand for all of theirs")
	f.Choose(&o.peers, "peers", append(o.peers, "headroom-50", "run", "run-record"), "a `list`; headroom-50 has HEADROOM_TARGET=50%, and no target")
	f.Choose(&o.sizes, "sizes", []string{"100", "95", "90", "75", "50"}, "a `list` of percentages of the largest burst; goroutines run at 100 alone")
	f.Count(&o.runs, "runs", targetRuns, 1, "runs of each of our peers")
	f.Count(&o.defaultRuns, "default-runs", 5, 1, "runs of Go's default")
	return func(ctx context.Context, r *harness.Results) error {
		for _, w := range workloads() {
			group, sizes := "bursts", o.sizes
			if strings.HasPrefix(w.name, "goroutines") {
				group, sizes = "goroutines", []string{"100"}
			}
			if !slices.Contains(o.workloads, w.name) && !slices.Contains(o.workloads, group) {
				continue
			}
			if err := w.measure(ctx, r, o, sizes); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
		}
		return nil
	}
}

func (w workload) measure(ctx context.Context, r *harness.Results, o options, sizes []string) error {
	subject := testenv.Program{Package: harness.Module + "/bench/harm/subject", Cgo: strings.HasPrefix(w.name, "cgo")}
	binary, err := subject.Build()
	subject.Tags, subject.LDFlags = "plain", "-s -w"
	plain, plainErr := subject.Build()
	command, commandErr := cli.Build()
	if err = errors.Join(err, plainErr, commandErr); err != nil {
		return err
	}
	w.mounts = map[string]string{"/subject": binary, "/plain": plain, "/headroom": command}
	largest, err := w.largest(ctx)
	if err != nil {
		return err
	}
	for _, size := range sizes {
		percent, _ := strconv.Atoi(size) // the flag has no other choice
		take := largest * percent / 100
		name := fmt.Sprintf("%s, taking %d MiB", w.name, take)
		var series []harness.Series
		for _, p := range w.peers {
			s := harness.Series{Workload: name, Peer: p, Limit: w.limit, Ours: p != "default", Runs: o.runs, Run: w.run(p, take, w.limit)}
			if s.Columns = []harness.Column{harness.Plain(meter.Peak)}; !s.Ours {
				s.Runs = o.defaultRuns
			}
			if slices.Contains(o.peers, p) {
				series = append(series, s)
			}
		}
		all, err := r.Compare(ctx, series...)
		if err != nil {
			return err
		}
		for _, s := range all {
			if s.Ours && s.Peer != "headroom-50" {
				r.Add(name+", "+s.Peer, harness.AlwaysFinishes(s, targetRuns).If(all.Named("default").AllFinished()))
			}
		}
	}
	return nil
}

// largest returns the MiB with which the default's highest peak is 95% of the limit. It measures in a larger
// container: once for a first estimate, and three times at that.
func (w workload) largest(ctx context.Context) (take int, err error) {
	take = 8
	for _, runs := range []int{1, 3} {
		var peak int64
		for range runs {
			t, err := w.run("default", take, 2*w.limit)(ctx, 0)
			if err != nil || t.Outcome != harness.Finished {
				return 0, fmt.Errorf("sizing it: %s %s: %w", t.Outcome, t.Detail, err)
			}
			peak = max(peak, t.Peak)
		}
		if take += int((int64(fullest*float64(w.limit)) - peak) >> 20); take < 1 {
			return 0, fmt.Errorf("the default peaks at %d MiB, which leaves no room", peak/mib)
		}
	}
	return take, nil
}

func (w workload) run(peer string, take int, limit int64) harness.RunFunc {
	program := "/subject"
	if wrappers[peer] != "" {
		program = wrappers[peer] + " /plain"
	}
	return harness.InDocker(testenv.Spec{
		Command: strings.Fields(fmt.Sprintf("%s -mib %d %s", program, take, w.args)), Mounts: w.mounts,
		Env: strings.Fields(environments[peer]), Limit: limit, Disk: strings.Contains(environments[peer]+program, testenv.DiskDir),
	}, harness.Metered)
}
