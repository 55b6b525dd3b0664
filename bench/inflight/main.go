// Inflight measures headroom's ways to bound work in flight (Reserve, httpmem,
// bufpool and httpcompress) beside their peers in Docker containers, and sets
// each target beside what was measured.
//
// Results go to standard output and progress to standard error. Ctrl-C prints
// the results so far. A missed target is a result, so the exit status is still 0.
package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/headroom/headroom/bench/inflight/internal/judge"
	"github.com/headroom/headroom/bench/inflight/internal/stage"
	"github.com/headroom/headroom/bench/internal/command"
	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/trial"
)

func main() {
	command.Main("inflight", parseFlags, func(ctx context.Context, opts options) error {
		run, err := stage.InDocker()
		if err != nil {
			return err
		}
		return benchmark(ctx, opts, func(ctx context.Context, c stage.Case) (trial.Trial, error) {
			t, err := run(ctx, c)
			if err == nil {
				output.Progress(os.Stderr, c.Workload.Name, c.Peer.Name, c.Limit, t)
			}
			return t, err
		}, os.Stdout)
	})
}

// benchmark prints what was measured even if an error cut it short.
func benchmark(ctx context.Context, opts options, run stage.RunFunc, stdout io.Writer) error {
	series, err := stage.Compare(ctx, opts.plan, run)
	res := output.Results{Host: output.ThisHost(), Series: series, Targets: judge.All(series)}
	if opts.json {
		return errors.Join(err, output.JSON(stdout, res))
	}
	return errors.Join(err, writeTables(stdout, res, opts.plan.Workloads))
}
