// Recorder measures the black box: how often a real kill gets the right verdict, and what a kill at a random moment loses.
// Its cost is the workload "recorded" of bench/inflight.
package main

import (
	"context"
	"errors"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
)

type options struct {
	runs, kills, together int
	victim                string
}

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	var o options
	f.Count(&o.runs, "runs", 10, 0, "runs of each fault; 0 leaves that part out")
	f.Count(&o.kills, "kills", 200, 0, "kills at random moments")
	f.Count(&o.together, "together", 4, 1, "programs that run at once")
	return func(ctx context.Context, r *harness.Results) (err error) {
		_, buildErr := cli.Build() // now, so that no compiler competes with a run
		if o.victim, err = testenv.Build(harness.Module + "/internal/testenv/victim"); err != nil || buildErr != nil {
			return errors.Join(err, buildErr)
		}
		return errors.Join(diagnoseFaults(ctx, r, o), killAtRandom(ctx, r, o))
	}
}
