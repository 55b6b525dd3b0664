// Report measures the page of a 24-hour recording: its size, and how long Chromium takes to draw it.
// The run is made up, with ten samples a second and heap profiles of a large service.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// patience is how long Chromium may take to start on a busy machine.
const patience = 2 * time.Minute

const drawn, mainThread = "Drawn ms", "Main thread's CPU ms"

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	made := run{program: "shop", leaker: "cache.Put"}
	var loads int
	f.DurationVar(&made.lasts, "lasts", 24*time.Hour, "the length of the run")
	f.Count(&made.stacks, "stacks", 20_000, 1, "the stacks in each heap profile")
	f.Count(&loads, "loads", 7, 1, "how often to load the page")
	keep := f.String("keep", "", "keep the page in `FILE`")
	f.Require("give -lasts of a second or more, and at most a million -stacks", func() bool { return made.lasts >= time.Second && made.stacks <= 1<<20 })

	return func(ctx context.Context, r *harness.Results) error {
		page, err := filepath.Abs(cmp.Or(*keep, filepath.Join(r.Dir, "report.html")))
		if err = errors.Join(err, made.record(r.Dir)); err != nil {
			return err
		}
		usage, err := cli.Run(ctx, nil, "doctor", "--html", page, r.Dir)
		info, statErr := os.Stat(page)
		// An empty page shows what the browser and the machine cost.
		empty := filepath.Join(r.Dir, "empty.html")
		if err = errors.Join(err, statErr, os.WriteFile(empty, []byte(`<!doctype html><link rel="icon" href="data:,">empty`), 0o600)); err != nil {
			return err
		}
		const whole = `["#timeline polygon", "#timeline .kill", "#flame .call"].every(s => document.querySelector(s))`
		workload, columns := fmt.Sprintf("%v, %d stacks", made.lasts, made.stacks), []harness.Column{harness.Plain(drawn), harness.Plain(mainThread)}
		all, err := r.Compare(ctx,
			harness.Series{Workload: workload, Peer: "the report", Columns: columns, Runs: loads, Run: load(page, whole)},
			harness.Series{Workload: workload, Peer: "an empty page", Columns: columns, Runs: loads, Run: load(empty, "true")})
		took := all[0].Figure(drawn)
		r.Add(workload,
			harness.Judge("the page is under 2 MB", info.Size() < 2e6, "%.2f MB, written in %.1f s", float64(info.Size())/1e6, usage.Wall.Seconds()),
			harness.Judge("it is drawn within a second", took.N > 0 && took.Median < 1000, "%v ms", took))
		return err
	}
}

// load uses a new browser each time, so that no cache helps. The expression whole must then be true in the page.
func load(page, whole string) harness.RunFunc {
	return func(ctx context.Context, _ int) (harness.Trial, error) {
		b, err := openBrowser(ctx)
		if err != nil {
			return harness.Trial{}, err
		}
		defer b.close()
		wall, loadErr := b.load(page)
		cpu, err := b.busy()
		var ok bool
		err = errors.Join(loadErr, err, b.evaluate(whole, &ok))
		if problems := b.takeProblems(); err == nil && (!ok || problems != nil) {
			err = fmt.Errorf("the page was not drawn whole: %q", problems)
		}
		return harness.Measured(meter.Figures{drawn: wall, mainThread: cpu}), err
	}
}
