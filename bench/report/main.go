// Report measures the page of a 24-hour recording: its size, and how long Chromium takes to draw it.
// The run is made up, with ten samples a second and heap profiles of a large service.
//
// Results go to standard output and progress to standard error. A missed target is a result, so the exit status is still 0.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"time"

	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/target"
)

// patience is how long Chromium may take to start on a busy machine.
const patience = 2 * time.Minute

func main() {
	r := run{program: "shop", leaker: "cache.Put"}
	flag.DurationVar(&r.lasts, "lasts", 24*time.Hour, "the length of the run")
	flag.IntVar(&r.stacks, "stacks", 20_000, "the stacks in each heap profile")
	loads := flag.Int("loads", 7, "how often to load the page")
	keep := flag.String("keep", "", "keep the page in `FILE`")
	flag.Parse()
	if flag.NArg() > 0 || r.lasts < time.Second || r.stacks < 1 || r.stacks > 1<<20 || *loads < 1 {
		fmt.Fprintln(os.Stderr, "report: give -lasts of a second or more, -stacks from 1 to a million, -loads above zero, and no argument")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := benchmark(ctx, r, *loads, *keep, os.Stdout)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "report:", err)
		os.Exit(1)
	}
}

func benchmark(ctx context.Context, r run, loads int, page string, stdout io.Writer) error {
	dir, err := os.MkdirTemp("", "headroom-report-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if page == "" {
		page = filepath.Join(dir, "report.html")
	}
	if page, err = filepath.Abs(page); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "recording", r.lasts)
	if err := r.record(dir); err != nil {
		return err
	}
	began := time.Now()
	if err := savePage(ctx, page, dir); err != nil {
		return err
	}
	wrote := time.Since(began)
	info, err := os.Stat(page)
	if err != nil {
		return err
	}
	times, err := timeLoads(ctx, page, loads)
	if err != nil {
		return err
	}

	workload := fmt.Sprintf("%v, %d stacks", r.lasts, r.stacks)
	median := times[len(times)/2]
	tables := output.NewTables(stdout, output.ThisHost())
	tables.Verdicts([]target.Verdict{
		{Target: "the page is under 2 MB", Workload: workload, Status: target.MetIf(info.Size() < 2e6),
			Figure: fmt.Sprintf("%.2f MB, written in %.1f s", float64(info.Size())/1e6, wrote.Seconds())},
		{Target: "it is drawn within a second", Workload: workload, Status: target.MetIf(median < 1000),
			Figure: fmt.Sprintf("%.0f ms (%.0f to %.0f, %d loads)", median, times[0], times[len(times)-1], len(times))},
	})
	return tables.Flush()
}

// timeLoads returns sorted milliseconds. Each load is the first of a new browser, so no cache helps it.
func timeLoads(ctx context.Context, page string, loads int) (times []float64, _ error) {
	for range loads {
		took, err := timeLoad(ctx, page)
		if err != nil {
			return nil, err
		}
		times = append(times, took)
	}
	slices.Sort(times)
	return times, nil
}

func timeLoad(ctx context.Context, page string) (milliseconds float64, _ error) {
	b, err := openBrowser(ctx)
	if err != nil {
		return 0, err
	}
	defer b.close()
	if milliseconds, err = b.load(page); err != nil {
		return 0, err
	}
	var drawn bool
	err = b.evaluate(`["#timeline polygon", "#timeline .kill", "#flame .call"].every(s => document.querySelector(s))`, &drawn)
	if mishaps := b.takeMishaps(); err == nil && (!drawn || mishaps != nil) {
		err = fmt.Errorf("the page was not drawn whole: %q", mishaps)
	}
	return milliseconds, err
}
