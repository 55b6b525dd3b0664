package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/testenv"
)

// A fault is one of the victim's, with its known cause.
type fault struct {
	name     string
	kind     diagnose.Kind
	function string
}

var faults = []fault{
	{"leak", diagnose.HeapGrowth, "main.rememberSessions"},
	{"burst", diagnose.HeapGrowth, "main.loadEverything"},
	{"huge", diagnose.LargeAllocation, "main.readWhole"},
	{"pileup", diagnose.GoroutinePileup, "main.saveUpload"},
	{"goroutines", diagnose.GoroutineLeak, "main.awaitReply"},
	{"native", diagnose.OffHeap, ""},
	{"child", diagnose.OtherProcess, ""},
}

func (f fault) isFoundIn(facts *evidence.Facts, where string) bool {
	found := diagnose.Diagnose(facts).Findings
	if len(found) > 0 && found[0].Kind == f.kind && (f.function == "" || found[0].Location != nil && found[0].Location.Function == f.function) {
		return true
	}
	fmt.Fprintf(os.Stderr, "%s, from the %s: %+.60v\n", f.name, where, found[:min(len(found), 1)])
	return false
}

func diagnoseFaults(ctx context.Context, o options, victim, dir string) ([]target.Verdict, error) {
	docker, err := testenv.Docker()
	if err != nil {
		return nil, err
	}
	type tally struct{ files, log atomic.Int64 }
	right := make([]tally, len(faults))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(o.together, 1))
	for n := range o.runs * len(faults) {
		f, right := faults[n%len(faults)], &right[n%len(faults)]
		group.Go(func() error {
			folder := filepath.Join(dir, fmt.Sprint(f.name, n))
			res, err := docker.Run(ctx, testenv.Spec{
				Command: []string{"/victim", f.name}, Mounts: map[string]string{"/victim": victim}, Limit: 128 << 20,
				Shared: dir, Env: []string{"HEADROOM_DIR=" + folder}, User: fmt.Sprint(os.Getuid()),
			})
			if err != nil || !res.OOMKilled {
				return fmt.Errorf("%s was not killed: %v, %v", f.name, err, res)
			}
			facts, err := evidence.Read(ctx, []string{folder}, evidence.Options{})
			if err == nil && f.isFoundIn(facts, "recording") {
				right.files.Add(1)
			}
			if f.isFoundIn(evidence.ReadText("log", res.Stderr), "log") {
				right.log.Add(1)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil || o.runs == 0 {
		return nil, err
	}
	var verdicts []target.Verdict
	for i, f := range faults {
		files, log := int(right[i].files.Load()), int(right[i].log.Load())
		verdicts = append(verdicts, target.Verdict{
			Target: "the right cause and function in 9 runs of 10", Workload: f.name,
			Figure: fmt.Sprintf("%d of %d; from the log alone, %d", files, o.runs, log),
			Status: target.MetIf(10*files >= 9*o.runs && (f.name != "leak" || 10*log >= 9*o.runs)),
		})
	}
	return verdicts, nil
}
