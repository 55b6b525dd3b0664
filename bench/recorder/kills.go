package main

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/recording"
	"github.com/headroom/headroom/internal/testenv/harness"
)

// killAtRandom runs on the host, in one shared folder. No program lives long enough to take more than 100 MiB.
func killAtRandom(ctx context.Context, r *harness.Results, o options) error {
	if o.kills == 0 {
		return nil
	}
	random := rand.New(rand.NewPCG(1, 2))
	missing := make([]float64, o.kills) // ms
	var opened atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(o.together)
	for i := range o.kills {
		fault, life := []string{"calm", "leak", "goroutines"}[i%3], time.Duration(random.Int64N(int64(1500*time.Millisecond)))
		group.Go(func() error {
			run, killed, err := killAfter(ctx, life, o.victim, fault, filepath.Join(r.Dir, "kills"))
			if err != nil {
				return err
			}
			d, err := cli.Doctor(ctx, run)
			t, readErr := recording.ReadRun(run)
			if err != nil || readErr != nil || slices.ContainsFunc(d.Sources, func(s cli.Source) bool { return s.Problem != "" }) {
				fmt.Fprintln(os.Stderr, run, readErr, d.Sources)
				return err
			}
			opened.Add(1)
			missing[i] = float64((killed.Sub(t.Started) - t.Lasted()).Milliseconds())
			return nil
		})
	}
	err := group.Wait()
	lost := harness.Summarise(missing)
	r.Add(fmt.Sprint(o.kills, " kills"),
		harness.Judge("every recording opens", int(opened.Load()) == o.kills, "%d", opened.Load()),
		harness.Judge("at most the last 250 ms is missing", lost.Max <= 250, "median %.0f ms, worst %.0f ms", lost.Median, lost.Max).If(err == nil))
	return err
}

// killAfter counts the program's life from the line that names its run's folder.
func killAfter(ctx context.Context, life time.Duration, victim, fault, dir string) (run string, killed time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, victim, fault)
	cmd.Env = []string{"HEADROOM_DIR=" + dir, "HEADROOM_LIMIT=128MiB"}
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", killed, err
	}
	defer cmd.Wait() // which reports the kill
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if _, rest, ok := strings.Cut(lines.Text(), "recording dir="); ok {
			run, _, _ = strings.Cut(rest, " ")
			time.Sleep(life)
			return run, time.Now(), cmd.Process.Kill()
		}
	}
	return "", killed, fmt.Errorf("%s never said where it records", fault)
}
