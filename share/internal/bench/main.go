// Command bench measures headroom-share against its targets.
// It needs Linux, Docker, what internal/testenv/install.sh installs, e2fsprogs and Litestream.
package main

import (
	"context"
	"slices"

	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/share/internal/litestream"
)

type bench struct {
	*harness.Results
	programs                 programs
	size, largeSize          int64
	runs, kills, slowClients int
	seed                     uint64
	beforeInMachine          bool
	litestream               string
}

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	var b bench
	var only []string
	for _, target := range targets {
		only = append(only, target.name)
	}
	f.Help = "For a quick look: go run ./share/internal/bench -scale 0.1 -runs 1 -kills 10\n"
	f.Choose(&only, "only", only, "the `targets` to run")
	scale := f.Float64("scale", 1, "the size of the files, as a `share` of 618 MB and 6 GB")
	f.Count(&b.runs, "runs", 3, 1, "runs of memory, litestream and speed")
	f.Count(&b.kills, "kills", 100, 1, "kills at random moments")
	f.Count(&b.slowClients, "slow", 200, 1, "slow clients at once")
	f.Uint64Var(&b.seed, "seed", 1, "the seed of the kills' moments and sizes")
	f.BoolVar(&b.beforeInMachine, "before-in-machine", false, `run the "before" form in QEMU too, which may take very long`)
	f.Require("-scale must be at least 0.002", func() bool { return *scale >= 0.002 })

	return func(ctx context.Context, r *harness.Results) (err error) {
		b.Results, b.size, b.largeSize = r, int64(618e6**scale), int64(6e9**scale)
		if slices.Contains(only, "litestream") {
			if b.litestream, err = litestream.Find(); err != nil {
				return err
			}
		}
		b.programs, err = buildPrograms()
		for _, target := range targets {
			if err == nil && slices.Contains(only, target.name) {
				err = target.run(&b, ctx)
			}
		}
		return err
	}
}
