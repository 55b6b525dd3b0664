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
	"path/filepath"
	"time"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/bench/internal/command"
	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/trial"
)

// patience is how long Chromium may take to start on a busy machine.
const patience = 2 * time.Minute

type options struct {
	run
	loads int
	keep  string
}

func main() {
	command.Run("report", parse, func(ctx context.Context, o options) error { return benchmark(ctx, o.run, o.loads, o.keep, os.Stdout) })
}

func parse(args []string, help io.Writer) (o options, err error) {
	o.run = run{program: "shop", leaker: "cache.Put"}
	flags := flag.NewFlagSet("report", flag.ContinueOnError)
	flags.DurationVar(&o.lasts, "lasts", 24*time.Hour, "the length of the run")
	flags.IntVar(&o.stacks, "stacks", 20_000, "the stacks in each heap profile")
	flags.IntVar(&o.loads, "loads", 7, "how often to load the page")
	flags.StringVar(&o.keep, "keep", "", "keep the page in `FILE`")
	err = command.Parse(flags, args, help)
	if err == nil && (o.lasts < time.Second || o.stacks < 1 || o.stacks > 1<<20 || o.loads < 1) {
		err = errors.New("give -lasts of a second or more, -stacks from 1 to a million, and -loads above zero")
	}
	return o, err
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
	if _, err := cli.Build(); err != nil {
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
		{Target: "it is drawn within a second", Workload: workload, Status: target.MetIf(trial.Summarise(full.wall).Median < 1000),
			Figure: fmt.Sprintf("%v; an empty page takes %v", full, bare)},
	})
	return tables.Flush()
}

// timeLoads takes turns between the page and an empty one, which shows what the browser and the machine cost.
func timeLoads(ctx context.Context, page, empty string, loads int) (full, bare timings, _ error) {
	const whole = `["#timeline polygon", "#timeline .kill", "#flame .call"].every(s => document.querySelector(s))`
	if err := os.WriteFile(empty, []byte(`<!doctype html><link rel="icon" href="data:,">empty`), 0o600); err != nil {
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
	wall := trial.Summarise(t.wall)
	return fmt.Sprintf("%.0f ms (%.0f to %.0f), %.0f ms of CPU", wall.Median, wall.Min, wall.Max, trial.Summarise(t.cpu).Median)
}
