package main

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"os"
	"time"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
	"github.com/headroom/headroom/share/internal/bench/work"
)

const runTimeout = 30 * time.Minute

// A place runs a plan under a limit.
type place func(context.Context, work.Plan, int64) (harness.Trial, error)

// programs maps each program's path in a container or machine to its path on the host.
type programs map[string]string

func buildPrograms() (programs, error) {
	server, err := testenv.Build(harness.Module + "/share/cmd/headroom-share")
	if err != nil {
		return nil, err
	}
	subject, err := testenv.Build(harness.Module + "/share/internal/bench/subject")
	return programs{"/server": server, "/subject": subject}, err
}

// planFor returns a plan for "headroom-share", "before" or "plain".
func planFor(server string, files int, size int64) work.Plan {
	plan := work.Plan{Server: []string{"/subject", server}, RawBody: server == "plain", Dir: testenv.DiskDir, Files: files, Size: size}
	if server == ours {
		plan.Server = []string{"/server"}
	}
	return plan
}

// onHost calls run with the plan moved to a folder of the host, where there is no limit.
func (p programs) onHost(plan work.Plan, run func(work.Plan) error) (err error) {
	if plan.Dir, err = os.MkdirTemp("", "share-bench-"); err != nil {
		return err
	}
	plan.Server = append([]string{p[plan.Server[0]]}, plan.Server[1:]...)
	return errors.Join(run(plan), os.RemoveAll(plan.Dir))
}

// unlimited is the host as a place.
func (p programs) unlimited(_ context.Context, plan work.Plan, _ int64) (t harness.Trial, err error) {
	err = p.onHost(plan, func(plan work.Plan) error {
		result, err := work.Run(plan)
		t = harness.Measured(figures(plan, result))
		return err
	})
	return t, err
}

// inContainer runs the server and its client under one limit, so the server has less than all of it.
func (p programs) inContainer(ctx context.Context, plan work.Plan, limit int64) (harness.Trial, error) {
	encoded, _ := json.Marshal(plan) // which cannot fail for this type
	spec := testenv.Spec{Command: []string{"/subject", "run", string(encoded)}, Mounts: p, Disk: true, Limit: limit, Timeout: runTimeout}
	return harness.InDocker(spec, func(res testenv.Result) harness.Trial { return read(plan, res) })(ctx, 0)
}

func read(plan work.Plan, res testenv.Result) harness.Trial {
	var result work.Result
	t := harness.Ended(res)
	if t.Outcome != harness.Finished {
		return t
	}
	if err := json.Unmarshal([]byte(res.Stdout), &result); err != nil {
		return harness.Trial{Outcome: harness.Failed, Detail: err.Error()}
	}
	t.Figures = figures(plan, result)
	return t
}

// The figures of a run in which every byte matched.
const (
	rss, litestreamRSS, wal = "Peak RSS MiB", "Litestream MiB", "Log MiB"
	up, upCPU, down         = "Upload MB/s", "Upload CPU s/GB", "Download MB/s"
	firstByte, lastByte     = "First byte µs", "Last byte µs"
)

var columns = []harness.Column{
	harness.Less(rss), harness.More(up), harness.Less(upCPU), harness.More(down),
	harness.Plain(wal), harness.Plain(litestreamRSS), harness.Plain(firstByte), harness.Plain(lastByte),
}

// figures leaves out what the plan did not measure.
func figures(plan work.Plan, r work.Result) meter.Figures {
	megabytes := float64(plan.Files) * float64(plan.Size) / 1e6
	all := meter.Figures{
		rss: float64(r.PeakRSS) / mib, litestreamRSS: float64(r.LitestreamRSS) / mib, wal: float64(r.PeakWAL) / mib,
		up: megabytes / r.Upload.Seconds(), upCPU: r.UploadCPU.Seconds() / megabytes * 1000, down: megabytes / r.Download.Seconds(),
		firstByte: float64(r.FirstByte.Microseconds()), lastByte: float64(r.LastByte.Microseconds()),
	}
	maps.DeleteFunc(all, func(_ string, value float64) bool { return value == 0 || math.IsInf(value, 0) })
	return all
}
