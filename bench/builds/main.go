// Builds runs a cold go build and then a go test in a container, with GOMAXPROCS=8, plainly and under headroom run, and
// counts the kills. It needs Docker and busybox.
//
//	go run ./bench/builds
package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

const targetRuns = 10

// The two steps share a cache, and the test goes on after a build that failed, so that each shows how it ends.
const script = `export PATH=/go/bin:$PATH; $WRAP go build $BUILD; echo "build: $?"; $WRAP go test -short $TEST; echo "test: $?"`

var columns = []harness.Column{harness.Plain("Build failed"), harness.Plain("Test failed"), harness.Less(meter.Wall)}

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	plain, ours := harness.Series{Peer: "default"}, harness.Series{Peer: "headroom run", Ours: true}
	var limit int64
	f.Size(&limit, "limit", "256MiB", "the container's `size`")
	build := f.String("build", "go/...,text/...", "the standard library's `packages` to build")
	test := f.String("test", "go/ast,go/scanner,text/scanner,text/tabwriter", "the `packages` to test afterwards")
	f.Count(&ours.Runs, "runs", targetRuns, 1, "runs under headroom")
	f.Count(&plain.Runs, "plain-runs", 2, 1, "runs without it")
	f.Require("give a limit, and at least one package of each kind", func() bool { return limit > 0 && *build != "" && *test != "" })

	return func(ctx context.Context, r *harness.Results) error {
		const workload = "cold go build, then go test"
		headroom, buildErr := cli.Build()
		goRoot, err := testenv.GoRoot()
		if err = errors.Join(buildErr, err); err != nil {
			return err
		}
		for s, wrapper := range map[*harness.Series]string{&plain: "", &ours: "/opt/headroom run --"} {
			s.Workload, s.Limit, s.Columns = workload, limit, columns
			s.Run = harness.InDocker(testenv.Spec{
				Script: script, Limit: limit, Disk: true, Timeout: 30 * time.Minute, Mounts: map[string]string{"/go": goRoot, "/opt/headroom": headroom},
				Env: []string{"GOMAXPROCS=8", "CGO_ENABLED=0", "HOME=" + testenv.DiskDir, "TMPDIR=" + testenv.DiskDir,
					"WRAP=" + wrapper, "BUILD=" + strings.ReplaceAll(*build, ",", " "), "TEST=" + strings.ReplaceAll(*test, ",", " ")},
			}, read)
		}
		all, err := r.Compare(ctx, plain, ours)
		plain, ours = all[0], all[1]
		r.Add(workload+", where the default dies", harness.AlwaysFinishes(ours, targetRuns).If(!ours.AllFinished() || plain.Count(harness.Killed) == plain.Runs))
		return err
	}
}

func read(res testenv.Result) harness.Trial {
	t := harness.Ended(res)
	t.Figures = meter.Figures{meter.Wall: res.Wall.Seconds()}
	for i, step := range []string{"build", "test"} {
		if !strings.Contains(res.Stdout, step+": 0\n") {
			if t.Figures[columns[i].Name] = 1; t.Outcome == harness.Finished {
				t.Outcome, t.Detail = harness.Failed, res.String()
			}
		}
	}
	return t
}
