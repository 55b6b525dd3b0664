// Report measures the page of a 24-hour recording: its size, and how long Chromium takes to draw it.
// The run is made up, with ten samples a second and heap profiles of a large service.
//
// Results go to standard output and progress to standard error. A missed target is a result, so the exit status is still 0.
package main

import (
	"context"
	"errors"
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
	"github.com/headroom/headroom/internal/htmlpage"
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
	full, bare, err := timeLoads(ctx, page, filepath.Join(dir, "empty.html"), loads)
	if err != nil {
		return err
	}

	workload := fmt.Sprintf("%v, %d stacks", r.lasts, r.stacks)
	tables := output.NewTables(stdout, output.ThisHost())
	tables.Verdicts([]target.Verdict{
		{Target: "the page is under 2 MB", Workload: workload, Status: target.MetIf(info.Size() < 2e6),
			Figure: fmt.Sprintf("%.2f MB, written in %.1f s", float64(info.Size())/1e6, wrote.Seconds())},
		{Target: "it is drawn within a second", Workload: workload, Status: target.MetIf(median(full.wall) < 1000),
			Figure: fmt.Sprintf("%v; an empty page takes %v", full, bare)},
	})
	return tables.Flush()
}

// timeLoads takes turns between the page and an empty one, which shows what the browser and the machine cost.
func timeLoads(ctx context.Context, page, empty string, loads int) (full, bare timings, _ error) {
	const whole = `["#timeline polygon", "#timeline .kill", "#flame .call"].every(s => document.querySelector(s))`
	if err := (htmlpage.Page{Body: "empty"}).Save(empty); err != nil {
		return full, bare, err
	}
	for range loads {
		if err := errors.Join(full.load(ctx, page, whole), bare.load(ctx, empty, "true")); err != nil {
			return full, bare, err
		}
	}
	return full, bare, nil
}

// timings are in milliseconds: of the clock, and of the CPU on the page's main thread.
type timings struct{ wall, cpu []float64 }

// load uses a new browser, so that no cache helps. drawn must then be true in the page.
func (t *timings) load(ctx context.Context, page, drawn string) error {
	b, err := openBrowser(ctx)
	if err != nil {
		return err
	}
	defer b.close()
	wall, err := b.load(page)
	if err != nil {
		return err
	}
	cpu, err := b.busy()
	var ok bool
	err = errors.Join(err, b.evaluate(drawn, &ok))
	if mishaps := b.takeMishaps(); err == nil && (!ok || mishaps != nil) {
		err = fmt.Errorf("the page was not drawn whole: %q", mishaps)
	}
	t.wall, t.cpu = append(t.wall, wall), append(t.cpu, cpu)
	return err
}

func (t timings) String() string {
	return fmt.Sprintf("%.0f ms (%.0f to %.0f), %.0f ms of CPU", median(t.wall), slices.Min(t.wall), slices.Max(t.wall), median(t.cpu))
}

func median(list []float64) float64 { return slices.Sorted(slices.Values(list))[len(list)/2] }
