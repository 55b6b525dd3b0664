package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workload"
	"github.com/headroom/headroom/internal/testenv"
)

const subjectPackage = "github.com/headroom/headroom/bench/subject"

// roomy is a container so large that the work never feels it. It stands for no
// limit, under which the meter would read the whole host's use.
func roomy(c Case) int64 { return max(4<<30, wholeMiB(4*float64(c.Workload.Limit)*c.Scale)) }

// InDocker builds what the workloads need, so that no compiler competes with a
// run, and returns a RunFunc that gives each run a new container.
func InDocker(workloads []workload.Workload) (RunFunc, error) {
	docker, err := testenv.Docker()
	if err != nil {
		return nil, err
	}
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("go env GOROOT: %w", err)
	}
	for _, w := range workloads {
		if _, err := buildSubject(w); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context, c Case) (Trial, error) {
		binary, err := buildSubject(c.Workload)
		if err != nil {
			return Trial{}, err
		}
		res, err := docker.Run(ctx, specFor(c, binary, strings.TrimSpace(string(goRoot))))
		if err != nil {
			return Trial{}, err
		}
		return From(res), nil
	}, nil
}

func buildSubject(w workload.Workload) (string, error) {
	if w.SQLite {
		return testenv.BuildCgo(subjectPackage, "sqlite", "sqlite_omit_load_extension")
	}
	return testenv.Build(subjectPackage)
}

func specFor(c Case, binary, goRoot string) testenv.Spec {
	job := workload.Job{
		Workload: c.Workload.Name, Peer: c.Peer, Scale: c.Scale,
		DiskDir: testenv.DiskDir, TmpfsDir: "/spool", GoRoot: "/goroot",
	}
	spec := testenv.Spec{
		Mounts:  map[string]string{"/subject": binary, job.GoRoot: goRoot},
		Tmpfs:   []string{job.TmpfsDir},
		Disk:    true,
		Limit:   cmp.Or(c.Limit, roomy(c)),
		Timeout: c.Timeout,
	}
	if c.Workload.ShrinksFrom > 0 && c.Limit > 0 {
		spec.Limit, job.ShrinksTo = c.Limit*c.Workload.ShrinksFrom, c.Limit
		spec.Resizes = []testenv.Resize{{On: workload.ShrinkLine, Limit: c.Limit}}
	}
	if c.Workload.Kind == workload.Unenforced {
		spec.Limit = roomy(c)
		switch c.Peer {
		case peer.Headroom:
			spec.Env = []string{fmt.Sprint("HEADROOM_LIMIT=", c.Limit)}
		case peer.Fixed:
			spec.Env = []string{fmt.Sprint("GOMEMLIMIT=", c.Limit)}
		}
	}
	spec.Command = []string{"/subject", job.Arg()}
	return spec
}

// From tells how a container's run went.
func From(res testenv.Result) Trial {
	report, err := meter.LastReport(res.Stdout)
	t := Trial{Lifetime: res.Wall, Report: report}
	switch {
	case res.OOMKilled:
		t.Outcome = Killed
	case res.TimedOut:
		t.Outcome = TimedOut
	case res.OK() && report.Done:
		t.Outcome = Finished
	default:
		t.Outcome = Failed
		t.Detail = errors.Join(fmt.Errorf("exit %d: %s", res.ExitCode, strings.TrimSpace(res.Stderr)), res.ResizeErr, err).Error()
	}
	return t
}
