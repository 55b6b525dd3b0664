// Heap times headroom heap on heaps of several shapes, beside one garbage collection of the same heap, and runs it again
// and again on a program that allocates at full speed.
//
//	go run ./bench/heap
package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

const (
	ownShare  = "Own memory, % of heap"
	offBy     = "First holder off by, %"
	millions  = "Objects, millions"
	targetMiB = 500
	soakRuns  = 1000
)

var (
	shapes  = []string{"objects", "list", "maps", "lru", "graph", "goroutines", "busy"}
	columns = []harness.Column{
		harness.Plain(millions), harness.Plain(meter.CPU), harness.Plain(cli.Seconds), harness.Plain(cli.PeakRSS), harness.Plain(ownShare), harness.Plain(offBy),
	}
)

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	var chosen []string
	var mib, runs, factor, soak int
	f.Choose(&chosen, "shapes", shapes, "the `shapes` of heap")
	f.Count(&mib, "mib", targetMiB, 8, "the live heap")
	f.Count(&runs, "runs", 5, 1, "runs on each heap")
	f.Count(&factor, "times", 10, 1, "also measure the shape \"objects\" at so many times the size; 1 for not")
	f.Count(&soak, "soak", soakRuns, 0, "runs on a small busy heap, every tenth with --stop")

	return func(ctx context.Context, r *harness.Results) error {
		for _, shape := range chosen {
			walk, collection, err := compare(ctx, r, shape, mib, runs)
			if err != nil {
				return err
			}
			if shape == "busy" {
				r.Add(walk.Workload, harness.Under("the large holder within 10%", 10, walk.Figure(offBy), "%"))
				continue
			}
			r.Add(walk.Workload,
				harness.AtMost("the CPU of at most 10 collections", 10, meter.CPU, walk, collection),
				harness.Under("at most 40% of the heap in memory", 40, walk.Figure(ownShare), "%").If(mib >= targetMiB),
				harness.Under("the holder within 3%", 3, walk.Figure(offBy), "%"))
			if shape == "objects" && factor > 1 {
				large, _, err := compare(ctx, r, shape, mib*factor, min(runs, 3))
				if err != nil {
					return err
				}
				r.Add(large.Workload,
					harness.AtMost("time grows at most 1.2 times as fast as the heap", 1.2*float64(factor), cli.Seconds, large, walk),
					harness.AtMost("so does memory", 1.2*float64(factor), cli.PeakRSS, large, walk))
			}
		}
		if soak == 0 {
			return nil
		}
		return repeat(ctx, r, soak)
	}
}

// compare measures the command and the collector on one heap, in turn.
func compare(ctx context.Context, r *harness.Results, shape string, mib, runs int) (walk, collection harness.Series, _ error) {
	s, err := start(ctx, shape, mib)
	if err != nil {
		return walk, collection, err
	}
	defer s.stop()
	workload := fmt.Sprintf("%s, %d MiB", shape, mib)
	series := []harness.Series{{Workload: workload, Peer: "headroom heap", Ours: true, Columns: columns, Runs: runs,
		Run: func(ctx context.Context, _ int) (harness.Trial, error) { return s.walk(ctx), nil },
	}}
	if shape != "busy" { // its collections cannot be told from its work
		series = append(series, harness.Series{Workload: workload, Peer: "one collection", Columns: columns, Runs: runs,
			Run: func(context.Context, int) (harness.Trial, error) {
				seconds, err := s.collect()
				return harness.Measured(meter.Figures{meter.CPU: seconds}), err
			},
		})
	}
	all, err := r.Compare(ctx, series...)
	return all.Named("headroom heap"), all.Named("one collection"), err
}

// repeat looks for a rare crash, hang or wrong answer, and for harm to the program.
func repeat(ctx context.Context, r *harness.Results, runs int) error {
	const mib = 16
	s, err := start(ctx, "busy", mib)
	if err != nil {
		return err
	}
	defer s.stop()
	all, err := r.Compare(ctx, harness.Series{Workload: fmt.Sprintf("busy, %d MiB", mib), Peer: "headroom heap", Ours: true, Columns: columns, Runs: runs,
		Run: func(ctx context.Context, made int) (harness.Trial, error) {
			if made%10 == 9 {
				return s.walk(ctx, "--stop"), nil
			}
			return s.walk(ctx), nil
		},
	})
	if err != nil { // an interrupt ends the program too
		return err
	}
	_, harm := s.collect()
	wrong := slices.DeleteFunc(slices.Clone(all[0].Trials), func(t harness.Trial) bool { return t.Figures[offBy] <= 10 })
	r.Add(all[0].Workload, harness.AlwaysFinishes(all[0], soakRuns),
		harness.Judge("the large holder within 10%", len(wrong) == 0, "%d of %d runs are not; the worst is off by %.1f%%", len(wrong), runs, all[0].Figure(offBy).Max),
		harness.Judge("the program still answers", harm == nil, "%v", harm == nil))
	return nil
}

// walk runs the command once. Nearly all of each heap is in one holder.
func (s *subject) walk(ctx context.Context, flags ...string) harness.Trial {
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	var report struct{ Holders []struct{ Bytes float64 } }
	usage, err := cli.Run(ctx, &report, append([]string{"heap", "--json", strconv.Itoa(s.cmd.Process.Pid)}, flags...)...)
	if err != nil || len(report.Holders) == 0 {
		return harness.Trial{Outcome: harness.Failed, Detail: fmt.Sprint("no holders: ", err)}
	}
	t := usage.Trial()
	t.Figures[meter.CPU], t.Figures[millions] = usage.CPU.Seconds(), s.Objects/1e6
	t.Figures[ownShare], t.Figures[offBy] = 100*usage.PeakMiB*(1<<20)/s.Live, 100*math.Abs(report.Holders[0].Bytes/s.Live-1)
	return t
}
