package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// grace is how long a run may outlast its load before it counts as hung.
const grace = 90 * time.Second

// killedInProbe is a figure that a run has only if its probe's server was killed.
const killedInProbe = "Killed in the probe"

// inDocker gives the run a new container. No compiler competes with it, since it waits for the build.
func inDocker(ctx context.Context, s setup) (harness.Trial, error) {
	docker, dockerErr := testenv.Docker()
	binary, err := testenv.Program{Package: harness.Module + "/bench/inflight/subject", Tags: "rtml", LDFlags: "-checklinkname=0"}.Build()
	if err = errors.Join(dockerErr, err); err != nil {
		return harness.Trial{}, err
	}
	return runner{docker, binary}.run(ctx, s)
}

type runner struct {
	backend testenv.Backend
	binary  string
}

func (r runner) run(ctx context.Context, c setup) (harness.Trial, error) {
	if c.Workload.Probe == nil {
		return r.once(ctx, c, c.Workload.Drive)
	}
	probe, err := r.once(ctx, c, c.Workload.Probe)
	if err != nil || probe.Outcome == harness.Failed || probe.Outcome == harness.TimedOut {
		return probe, err
	}
	t, err := r.once(ctx, c, c.Workload.Drive)
	if err != nil {
		return t, err
	}
	maps.Copy(t.Figures, probe.Figures)
	if probe.Outcome == harness.Killed {
		t.Figures[killedInProbe] = 1
	}
	return t, nil
}

// once starts one container, and loads it if there is a driver.
func (r runner) once(ctx context.Context, c setup, driver work.Driver) (harness.Trial, error) {
	dir, err := os.MkdirTemp("", "inflight")
	if err != nil {
		return harness.Trial{}, err
	}
	defer os.RemoveAll(dir)
	c.Job.Socket = filepath.Join(dir, "http")
	spec := testenv.Spec{
		Command: []string{"/subject", c.Job.Arg()},
		Mounts:  map[string]string{"/subject": r.binary},
		Shared:  dir,
		Limit:   c.Limit,
		Timeout: c.Job.Length + grace,
	}
	if share := c.Peer.MemoryLimit; share > 0 {
		spec.Env = []string{fmt.Sprint("GOMEMLIMIT=", int64(share*float64(c.Limit)))}
	}

	figures := meter.Figures{}
	alive, ended := context.WithCancel(ctx)
	loaded := make(chan error, 1)
	go func() {
		if driver == nil {
			loaded <- nil
			return
		}
		outside, err := driver.Load(alive, c.Job)
		maps.Copy(figures, outside)
		loaded <- err
	}()
	res, err := r.backend.Run(ctx, spec)
	ended()
	loadErr := <-loaded
	if err != nil {
		return harness.Trial{}, err
	}

	t := harness.Metered(res)
	if loadErr != nil && t.Outcome == harness.Finished {
		t.Outcome, t.Detail = harness.Failed, loadErr.Error()
	} else {
		maps.Copy(figures, t.Figures)
	}
	t.Figures = figures
	return t, nil
}
