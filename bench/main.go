// Bench runs Go's default, automemlimit and headroom side by side under real
// Docker limits, and sets each of headroom's targets beside what was measured.
//
// Results go to standard output and progress to standard error. Ctrl-C prints
// the results so far. A missed target is a result, so the exit status is still 0.
package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/headroom/headroom/bench/internal/command"
	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/trial"
)

func main() {
	command.Main("bench", parseFlags, func(ctx context.Context, opts options) error {
		run, err := trial.InDocker(opts.plan.Workloads)
		if err != nil {
			return err
		}
		return benchmark(ctx, opts, withProgress(run, os.Stderr), os.Stdout)
	})
}

// benchmark prints what was measured even if an error cut it short.
func benchmark(ctx context.Context, opts options, run trial.RunFunc, stdout io.Writer) (err error) {
	res := output.Results{Host: output.ThisHost()}
	if opts.smallest {
		res.Smallest, err = trial.Smallest(ctx, opts.plan, run)
		res.Targets = target.JudgeSmallest(res.Smallest)
	} else {
		res.Series, err = trial.Compare(ctx, opts.plan, run)
		res.Targets = target.Judge(res.Series)
	}
	if opts.json {
		return errors.Join(err, output.JSON(stdout, res))
	}
	return errors.Join(err, writeTables(stdout, res))
}

func withProgress(run trial.RunFunc, stderr io.Writer) trial.RunFunc {
	return func(ctx context.Context, c trial.Case) (trial.Trial, error) {
		t, err := run(ctx, c)
		if err == nil {
			output.Progress(stderr, c.Workload.Name, c.Peer, c.Limit, t)
		}
		return t, err
	}
}
