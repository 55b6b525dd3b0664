package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/workload"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
)

// inDocker gives the run a new container. No compiler competes with it, since it waits for the build.
func inDocker(ctx context.Context, s setup) (harness.Trial, error) {
	subject := testenv.Program{Package: harness.Module + "/bench/subject"}
	if s.SQLite {
		subject.Cgo, subject.Tags = true, "sqlite,sqlite_omit_load_extension"
	}
	binary, buildErr := subject.Build()
	goRoot, err := testenv.GoRoot()
	if err = errors.Join(buildErr, err); err != nil {
		return harness.Trial{}, err
	}
	// A container that the work never feels stands for no limit, under which the meter would read the whole host's use.
	own, _ := workload.Find(s.Name)
	roomy := max(4<<30, wholeMiB(4*float64(own.Limit)*s.scale))

	job := workload.Job{Workload: s.Name, Peer: s.peer, Scale: s.scale, DiskDir: testenv.DiskDir, TmpfsDir: "/spool", GoRoot: "/goroot"}
	spec := testenv.Spec{
		Mounts: map[string]string{"/subject": binary, job.GoRoot: goRoot}, Tmpfs: []string{job.TmpfsDir}, Disk: true,
		Limit: cmp.Or(s.Limit, roomy), Timeout: s.Timeout,
	}
	if s.ShrinksFrom > 0 && s.Limit > 0 {
		spec.Limit, job.ShrinksTo = s.Limit*s.ShrinksFrom, s.Limit
		spec.Resizes = []testenv.Resize{{On: workload.ShrinkLine, Limit: s.Limit}}
	}
	if s.Kind == workload.Unenforced {
		if spec.Limit = roomy; peer.IsOurs(s.peer) {
			spec.Env = []string{fmt.Sprint("HEADROOM_LIMIT=", s.Limit)}
		} else if s.peer == peer.Fixed {
			spec.Env = []string{fmt.Sprint("GOMEMLIMIT=", s.Limit)}
		}
	}
	if s.peer == peer.Headroom50 {
		spec.Env = append(spec.Env, "HEADROOM_TARGET=50%")
	}
	spec.Command = []string{"/subject", job.Arg()}
	return harness.InDocker(spec, harness.Metered)(ctx, 0)
}
