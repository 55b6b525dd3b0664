// Tune measures "headroom tune" against its targets: its search beside an exhaustive sweep, and its recommendation
// in real containers. With -sweep it repeats a published sweep of GOMEMLIMIT through it. Both need Docker.
package main

import (
	"context"
	"errors"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/testenv/harness"
)

// A stage holds the flags.
type stage struct {
	*harness.Results
	workloads, limits, autoLimits []string
	repeats, containers, n        int
}

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	s := stage{autoLimits: []string{"7", "5.5"}}
	f.Choose(&s.workloads, "workloads", []string{"gofmt", "types", "import"}, "a `list`")
	f.Count(&s.repeats, "repeats", 3, 1, "runs of each setting of a sweep")
	f.Count(&s.containers, "containers", 20, 2, "runs of each recommendation in a real container")
	sweep := f.Bool("sweep", false, "repeat the published limit sweep, in place of the targets")
	f.Count(&s.n, "n", 1000, 500, "its size; the published 5000 takes up to 20 GiB, and is best run with -repeats 1")
	f.Choose(&s.limits, "limits", publishedLimits, "a `list` of its published limits to run, in GB")
	f.Choose(&s.autoLimits, "auto-limits", publishedLimits, "a `list` of those to run with the governor")
	f.Require("-n must be at most 5000", func() bool { return s.n <= publishedN })
	return func(ctx context.Context, r *harness.Results) error {
		if s.Results = r; *sweep {
			return errors.Join(s.sweep(ctx, peer.Default, peer.Fixed, s.limits), s.sweep(ctx, peer.Headroom, peer.Headroom, s.autoLimits, "auto"))
		}
		return s.targets(ctx)
	}
}

// tune runs headroom tune on this machine.
func tune(ctx context.Context, flags, program []string) (doc document, err error) {
	if _, err = cli.Run(ctx, &doc, tuneArgs(flags, program)...); doc.nothingFits() {
		err = ctx.Err()
	}
	return doc, err
}

func tuneArgs(flags, program []string) []string {
	return append(append(append([]string{"tune", "--json", "--quiet"}, flags...), "--"), program...)
}

// nothingFits is a failure of the command, and still a result: its runs are what a sweep is for.
func (d document) nothingFits() bool { return d.Problem != nil && d.Problem.Kind == "nothing_fits" }
