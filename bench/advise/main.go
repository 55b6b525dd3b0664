//go:build linux

// Advise measures "headroom advise" against a real Prometheus that holds a week of a made-up fleet,
// and sets each target beside its figure. It needs prometheus and promtool.
//
// The first run backfills the history, and keeps it in the user's cache folder.
// A missed target is a result, so the exit status is still 0.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/headroom/headroom/internal/advise/fleettest"
	"github.com/headroom/headroom/internal/rig"
)

func main() {
	cache, _ := os.UserCacheDir()
	workloads := flag.Int("workloads", 1000, "the number of workloads")
	interval := flag.Duration("interval", time.Minute, "the time between scrapes")
	runs := flag.Int("runs", 3, "how often to run the command")
	flag.StringVar(&cache, "cache", filepath.Join(cache, "headroom-bench"), "the `folder` that keeps the backfilled history")
	flag.Parse()
	if *workloads < 20 || *interval < time.Second || *interval > 5*time.Minute || *runs < 1 || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "advise: give at least 20 workloads, an interval from 1s to 5m, and at least 1 run")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := benchmark(ctx, *workloads, *interval, *runs, cache)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "advise:", err)
		os.Exit(1)
	}
}

func benchmark(ctx context.Context, workloads int, interval time.Duration, runs int, cache string) error {
	fleet, truth := newFleet(workloads, interval)
	dir := filepath.Join(cache, fmt.Sprintf("advise-v%d-%d-%v", fleetVersion, workloads, interval))
	if err := backfillOnce(ctx, fleet, dir); err != nil {
		return err
	}
	headroom, err := rig.Build("github.com/headroom/headroom/cmd/headroom")
	if err != nil {
		return err
	}
	url, stop, err := fleettest.Serve(ctx, dir)
	if err != nil {
		return err
	}
	defer stop()

	results := results{fleet: fleet, truth: truth}
	for range runs {
		whole, err := measure(ctx, headroom, url)
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "%d workloads in %.1f s\n", len(whole.report.Workloads), whole.wall.Seconds())
		results.whole = append(results.whole, whole)
	}
	if results.tenth, err = measure(ctx, headroom, url, "--selector", "namespace=tenth"); err != nil {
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
