package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
)

// A fault is one of the victim's, with its known cause.
type fault struct {
	name     string
	kind     string
	function string
}

var faults = []fault{
	{"leak", "heap_growth", "main.rememberSessions"},
	{"burst", "heap_growth", "main.loadEverything"},
	{"huge", "large_allocation", "main.readWhole"},
	{"pileup", "goroutine_pileup", "main.saveUpload"},
	{"goroutines", "goroutine_leak", "main.awaitReply"},
	{"native", "off_heap", ""},
	{"child", "other_process", ""},
}

// check adds to right if the doctor finds the fault in the input.
func (f fault) check(ctx context.Context, input string, right *atomic.Int64) error {
	d, err := cli.Doctor(ctx, input)
	if d.First().Is(f.kind, f.function) {
		right.Add(1)
	} else {
		fmt.Fprintf(os.Stderr, "%s: %v\n", filepath.Base(input), d.First())
	}
	return err
}

func diagnoseFaults(ctx context.Context, r *harness.Results, o options) error {
	docker, err := testenv.Docker()
	if err != nil {
		return err
	}
	type tally struct{ files, log atomic.Int64 }
	right := make([]tally, len(faults))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(o.together)
	for n := range o.runs * len(faults) {
		f, right := faults[n%len(faults)], &right[n%len(faults)]
		group.Go(func() error {
			folder := filepath.Join(r.Dir, fmt.Sprint(f.name, n))
			res, err := docker.Run(ctx, testenv.Spec{
				Command: []string{"/victim", f.name}, Mounts: map[string]string{"/victim": o.victim}, Limit: 128 << 20,
				Shared: r.Dir, Env: []string{"HEADROOM_DIR=" + folder}, User: fmt.Sprint(os.Getuid()),
			})
			if err != nil || !res.OOMKilled {
				return fmt.Errorf("%s was not killed: %v, %v", f.name, err, res)
			}
			log := folder + ".log"
			return errors.Join(os.WriteFile(log, []byte(res.Stderr), 0o600), f.check(ctx, folder, &right.files), f.check(ctx, log, &right.log))
		})
	}
	if err := group.Wait(); err != nil || o.runs == 0 {
		return err
	}
	for i, f := range faults {
		files, log := int(right[i].files.Load()), int(right[i].log.Load())
		r.Add(f.name, harness.Judge("the right cause and function in 9 runs of 10", 10*files >= 9*o.runs && (f.name != "leak" || 10*log >= 9*o.runs),
			"%d of %d; from the log alone, %d", files, o.runs, log))
	}
	return nil
}
