package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// TestMain lets the test binary be the subject, with a stand-in for go-rtml.
func TestMain(m *testing.M) {
	if len(os.Args) != 2 || !strings.HasPrefix(os.Args[1], "{") {
		m.Run()
		return
	}
	work.IsMemLimitReached = func() bool { return false }
	if err := work.Main(os.Args[1:], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// child runs the subject as a plain process, with no limit.
type child struct{}

func (child) Run(ctx context.Context, spec testenv.Spec) (testenv.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, spec.Timeout)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, os.Args[0], spec.Command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(spec.Env, "GORACE=atexit_sleep_ms=0"), &stdout, &stderr
	if err := cmd.Start(); err != nil {
		return testenv.Result{}, err
	}
	cmd.Wait() // the exit code tells
	return testenv.Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}, nil
}

// killedAtOnce is a container whose server never comes up.
type killedAtOnce struct{}

func (killedAtOnce) Run(context.Context, testenv.Spec) (testenv.Result, error) {
	return testenv.Result{OOMKilled: true}, nil
}

func find(t *testing.T, workload string, name string) (work.Workload, work.Peer) {
	t.Helper()
	w, err := work.Find(workload)
	p, ok := w.Peer(name)
	if !ok {
		t.Fatalf("no %s under %s: %v", workload, name, err)
	}
	return w, p
}

func tiny(t *testing.T, w work.Workload, p work.Peer) setup {
	if runtime.GOOS != "linux" {
		t.Skip("the workloads need Linux")
	}
	c := plan{}.setup(w, p)
	c.Job.Length = min(c.Job.Length, 100*time.Millisecond)
	c.Job.Scale = 0.01
	return c
}

func TestEveryWorkloadAndPeerAtATinyScale(t *testing.T) {
	for _, w := range work.All() {
		for _, p := range w.Peers {
			t.Run(w.Name+"/"+p.Name, func(t *testing.T) {
				t.Parallel()
				got, err := runner{backend: child{}}.run(t.Context(), tiny(t, w, p))
				if err != nil || got.Outcome != harness.Finished {
					t.Fatalf("got %+v, %v", got, err)
				}
				for _, c := range w.Columns {
					if _, ok := got.Figures[c.Name]; !ok {
						t.Errorf("no figure for %q", c.Name)
					}
				}
			})
		}
	}
}

func TestAWrongAnswerFailsTheRun(t *testing.T) {
	w, p := find(t, "flags", work.Gzhttp)
	w.Drive = func(context.Context, *work.Client) (meter.Figures, error) { return nil, errors.New("wrong") }
	got, err := runner{backend: child{}}.run(t.Context(), tiny(t, w, p))
	if err != nil || got.Outcome != harness.Failed || got.Detail != "wrong" || len(got.Figures) > 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAKillEndsTheLoad(t *testing.T) {
	got, err := runner{backend: killedAtOnce{}}.run(t.Context(), plan{}.setup(find(t, "overload", peer.Default)))
	if err != nil || got.Outcome != harness.Killed || got.Figures[killedInProbe] != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestLengths(t *testing.T) {
	for _, c := range []struct {
		plan     plan
		workload string
		peer     string
		want     time.Duration
	}{
		{plan{}, "overload", "admit", work.OverloadLength},
		{plan{full: true}, "overload", work.RTML80, work.OverloadLength},
		{plan{full: true, seconds: 1}, "overload", work.RTML80, time.Second},
		{plan{seconds: 1}, "burst", peer.Default, 0},
	} {
		if got := c.plan.setup(find(t, c.workload, c.peer)).Job.Length; got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestRealContainersServeAndAreKilled(t *testing.T) {
	testenv.NeedDocker(t)
	if got, err := inDocker(t.Context(), plan{}.setup(find(t, "burst", peer.Default))); err != nil || got.Outcome != harness.Killed {
		t.Errorf("a burst with no gate: %+v, %v", got, err)
	}
	w, p := find(t, "overload", work.RTML80)
	if got, err := inDocker(t.Context(), tiny(t, w, p)); err != nil || got.Outcome != harness.Finished {
		t.Errorf("a tiny load behind go-rtml: %+v, %v", got, err)
	}
}
