// Bench runs Go's default, automemlimit and headroom side by side under real
// Docker limits, and sets each of headroom's targets beside what was measured.
//
// Results go to standard output and progress to standard error. Ctrl-C prints
// the results so far. A missed target is a result, so the exit status is still 0.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/trial"
	"github.com/headroom/headroom/internal/bytesize"
)

func main() {
	opts, err := parseFlags(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	fmt.Fprintln(os.Stderr, "building, and proving that Docker's limits kill")
	run, err := trial.InDocker(opts.plan.Workloads)
	if err == nil {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		err = benchmark(ctx, opts, withProgress(run, os.Stderr), os.Stdout)
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// benchmark prints what was measured even if an error cut it short.
func benchmark(ctx context.Context, opts options, run trial.RunFunc, stdout io.Writer) (err error) {
	res := results{Host: thisHost()}
	if opts.smallest {
		res.Smallest, err = trial.Smallest(ctx, opts.plan, run)
		res.Targets = target.JudgeSmallest(res.Smallest)
	} else {
		res.Series, err = trial.Compare(ctx, opts.plan, run)
		res.Targets = target.Judge(res.Series)
	}
	if opts.json {
		return errors.Join(err, res.writeJSON(stdout))
	}
	return errors.Join(err, res.writeTables(stdout))
}

func withProgress(run trial.RunFunc, stderr io.Writer) trial.RunFunc {
	return func(ctx context.Context, c trial.Case) (trial.Trial, error) {
		t, err := run(ctx, c)
		if err != nil {
			return t, err
		}
		limit := "no limit"
		if c.Limit > 0 {
			limit = bytesize.Format(c.Limit)
		}
		fmt.Fprintf(stderr, "%-12s  %-12s  %9s  %s after %.1f s\n", c.Workload.Name, c.Peer, limit, t.Outcome, t.Lifetime.Seconds())
		if t.Detail != "" {
			fmt.Fprintln(stderr, t.Detail)
		}
		return t, nil
	}
}
