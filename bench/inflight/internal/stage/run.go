package stage

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/trial"
	"github.com/headroom/headroom/internal/testenv"
)

const subjectPackage = "github.com/headroom/headroom/bench/inflight/subject"

// grace is how long a run may outlast its load before it counts as hung.
const grace = 90 * time.Second

// KilledInProbe is a figure that a run has only if its probe's server was killed.
const KilledInProbe = "Killed in the probe"

// InDocker builds the subject, so that no compiler competes with a run, and
// returns a RunFunc that gives each run a new container.
func InDocker() (RunFunc, error) {
	docker, err := testenv.Docker()
	if err != nil {
		return nil, err
	}
	binary, err := testenv.BuildTagged(subjectPackage, "-checklinkname=0", "rtml")
	if err != nil {
		return nil, err
	}
	return runner{docker, binary}.run, nil
}

type runner struct {
	backend testenv.Backend
	binary  string
}

func (r runner) run(ctx context.Context, c Case) (trial.Trial, error) {
	if c.Workload.Probe == nil {
		return r.once(ctx, c, c.Workload.Drive)
	}
	probe, err := r.once(ctx, c, c.Workload.Probe)
	if err != nil || probe.Outcome == trial.Failed || probe.Outcome == trial.TimedOut {
		return probe, err
	}
	t, err := r.once(ctx, c, c.Workload.Drive)
	if err != nil {
		return t, err
	}
	maps.Copy(t.Figures, probe.Figures)
	if probe.Outcome == trial.Killed {
		t.Figures[KilledInProbe] = 1
	}
	return t, nil
}

// once starts one container, and loads it if there is a driver.
func (r runner) once(ctx context.Context, c Case, driver work.Driver) (trial.Trial, error) {
	dir, err := os.MkdirTemp("", "inflight")
	if err != nil {
		return trial.Trial{}, err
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
		return trial.Trial{}, err
	}

	t := trial.From(res)
	if loadErr != nil && t.Outcome == trial.Finished {
		t.Outcome, t.Detail = trial.Failed, loadErr.Error()
	} else {
		maps.Copy(figures, t.Figures)
	}
	t.Figures = figures
	return t, nil
}
