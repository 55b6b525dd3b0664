package stage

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
	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/trial"
	"github.com/headroom/headroom/internal/testenv"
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

func find(t *testing.T, workload string, name peer.Peer) (work.Workload, work.Peer) {
	t.Helper()
	w, err := work.Find(workload)
	p, ok := w.Peer(name)
	if !ok {
		t.Fatalf("no %s under %s: %v", workload, name, err)
	}
	return w, p
}

func tiny(t *testing.T, w work.Workload, p work.Peer) Case {
	if runtime.GOOS != "linux" {
		t.Skip("the workloads need Linux")
	}
	c := Plan{Length: 100 * time.Millisecond}.caseFor(w, p)
	c.Job.Scale = 0.01
	return c
}

func TestEveryWorkloadAndPeerAtATinyScale(t *testing.T) {
	for _, w := range work.All() {
		for _, p := range w.Peers {
			t.Run(w.Name+"/"+string(p.Name), func(t *testing.T) {
				t.Parallel()
				got, err := runner{backend: child{}}.run(t.Context(), tiny(t, w, p))
				if err != nil || got.Outcome != trial.Finished {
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
	if err != nil || got.Outcome != trial.Failed || got.Detail != "wrong" || len(got.Figures) > 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAKillEndsTheLoad(t *testing.T) {
	got, err := runner{backend: killedAtOnce{}}.run(t.Context(), Plan{}.caseFor(find(t, "overload", peer.Default)))
	if err != nil || got.Outcome != trial.Killed || got.Figures[KilledInProbe] != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestLengths(t *testing.T) {
	for _, c := range []struct {
		plan     Plan
		workload string
		peer     peer.Peer
		want     time.Duration
	}{
		{Plan{}, "overload", "admit", work.OverloadLength},
		{Plan{Full: true}, "overload", work.RTML80, work.OverloadLength},
		{Plan{Full: true, Length: time.Second}, "overload", work.RTML80, time.Second},
		{Plan{Length: time.Second}, "burst", peer.Default, 0},
	} {
		if got := c.plan.caseFor(find(t, c.workload, c.peer)).Job.Length; got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestRealContainersServeAndAreKilled(t *testing.T) {
	testenv.NeedDocker(t)
	run, err := InDocker()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := run(t.Context(), Plan{}.caseFor(find(t, "burst", peer.Default))); err != nil || got.Outcome != trial.Killed {
		t.Errorf("a burst with no gate: %+v, %v", got, err)
	}
	w, p := find(t, "overload", work.RTML80)
	if got, err := run(t.Context(), tiny(t, w, p)); err != nil || got.Outcome != trial.Finished {
		t.Errorf("a tiny load behind go-rtml: %+v, %v", got, err)
	}
}
