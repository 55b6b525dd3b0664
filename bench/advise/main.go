//go:build linux

// Advise measures "headroom advise" against a real Prometheus that holds a week of a made-up fleet,
// and sets each target beside its figure. It needs prometheus and promtool.
//
// The first run backfills the history, and keeps it in the user's cache folder.
// A missed target is a result, so the exit status is still 0.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/headroom/headroom/bench/internal/command"
	"github.com/headroom/headroom/internal/testenv/fleettest"
)

type options struct {
	workloads, runs int
	interval        time.Duration
	cache           string
}

func main() { command.Run("advise", parse, benchmark) }

func parse(args []string, help io.Writer) (o options, err error) {
	cache, _ := os.UserCacheDir()
	flags := flag.NewFlagSet("advise", flag.ContinueOnError)
	flags.IntVar(&o.workloads, "workloads", 1000, "the number of workloads")
	flags.DurationVar(&o.interval, "interval", time.Minute, "the time between scrapes")
	flags.IntVar(&o.runs, "runs", 3, "how often to run the command")
	flags.StringVar(&o.cache, "cache", filepath.Join(cache, "headroom-bench"), "the `folder` that keeps the backfilled history")
	err = command.Parse(flags, args, help)
	if err == nil && (o.workloads < 20 || o.interval < time.Second || o.interval > 5*time.Minute || o.runs < 1) {
		err = errors.New("give at least 20 workloads, an interval from 1s to 5m, and at least 1 run")
	}
	return o, err
}

func benchmark(ctx context.Context, o options) error {
	fleet, truth := newFleet(o.workloads, o.interval)
	dir := filepath.Join(o.cache, fmt.Sprintf("advise-v%d-%d-%v", fleetVersion, o.workloads, o.interval))
	if err := backfillOnce(ctx, fleet, dir); err != nil {
		return err
	}
	url, stop, err := fleettest.Serve(ctx, dir)
	if err != nil {
		return err
	}
	defer stop()

	results := results{fleet: fleet, truth: truth}
	for range o.runs {
		whole, err := measure(ctx, url)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "%d workloads in %.1f s\n", len(whole.report.Workloads), whole.wall.Seconds())
		results.whole = append(results.whole, whole)
	}
	if results.tenth, err = measure(ctx, url, "--selector", "namespace=tenth"); err != nil {
		return err
	}
	return results.write(os.Stdout)
}

// backfillOnce renames the folder when it is whole, so that an interrupted backfill is never taken for the cache.
func backfillOnce(ctx context.Context, fleet *fleettest.Fleet, dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	err := fleet.Backfill(ctx, partial, 6*time.Hour, func(done time.Duration) {
		fmt.Fprintf(os.Stderr, "backfilled %.0f of %.0f hours\n", done.Hours(), span.Hours())
	})
	if err != nil {
		return err
	}
	return os.Rename(partial, dir)
}
