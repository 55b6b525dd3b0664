// Bench runs Go's default, automemlimit and headroom side by side under real Docker limits, and sets each of
// headroom's targets beside what was measured. It needs a C compiler for the sqlite workload.
package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workload"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/testenv/harness"
)

func main() { harness.Main(benchmark(inDocker)) }

// searchedByDefault leaves out, to save time, the do-no-harm set and the pointer heaps that differ only in size.
var searchedByDefault = strings.Fields("import sqlite mmap child tmpfs shrink busy pointers-70 types bbolt")

func benchmark(run runFunc) harness.Benchmark {
	return func(f *harness.Flags) harness.Measure {
		p := plan{run: run}
		var names []string
		for _, w := range workload.All() {
			names = append(names, w.Name)
			f.Help += fmt.Sprintf("  %-12s  %9s  %s\n", w.Name, bytesize.Format(w.Limit), w.About)
		}
		f.Choose(&names, "workloads", names, "a `list`")
		f.Choose(&p.peers, "peers", peer.All, "a `list`; headroom-50 has HEADROOM_TARGET=50%, and fixed stands in for automemlimit in the unenforced workload")
		f.Size(&p.limit, "limit", "", "a `size` to replace each workload's limit; the work stays the same")
		f.Count(&p.runs, "runs", 0, 0, "runs for each peer (default 5, fewer for slow workloads, and 10 where headroom must never be killed)")
		f.BoolVar(&p.full, "full", false, "run the vector import at its published size, 400,000 objects in 3 GiB")
		smallest := f.Bool("smallest", false, fmt.Sprintf("find each peer's smallest container that takes at most %v times the unlimited time", slowdown))
		f.Require("-limit: Docker takes no less than 6 MiB", func() bool { return p.limit == 0 || p.limit >= leastLimit })
		f.Require("-smallest chooses its own limits and runs", func() bool { return !*smallest || p.limit == 0 && p.runs == 0 })

		return func(ctx context.Context, r *harness.Results) error {
			measure := p.compare
			if *smallest {
				if measure = p.smallest; !f.Given("workloads") {
					names = searchedByDefault
				}
			}
			for _, name := range names {
				w, _ := workload.Find(name) // the flag has no other choice
				if err := measure(ctx, r, w); err != nil {
					return err
				}
			}
			return nil
		}
	}
}
