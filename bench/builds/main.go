// Builds runs a cold go build and then a go test in a container, with GOMAXPROCS=8, plainly and under headroom run, and
// counts the kills. It needs Docker and busybox.
//
//	go run ./bench/builds
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/headroom/headroom/bench/internal/command"
	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/testenv"
)

const targetRuns = 10

type options struct {
	limit           int64
	runs, plainRuns int
	together        int
	build, test     []string
}

func main() { command.Main("builds", parse, run) }

func parse(args []string, help io.Writer) (opts options, err error) {
	flags := flag.NewFlagSet("builds", flag.ContinueOnError)
	limit := flags.String("limit", "256MiB", "the container's `size`")
	build := flags.String("build", "go/...,text/...", "the standard library's `packages` to build")
	test := flags.String("test", "go/ast,go/scanner,text/scanner,text/tabwriter", "the `packages` to test afterwards")
	flags.IntVar(&opts.runs, "runs", targetRuns, "runs under headroom")
	flags.IntVar(&opts.plainRuns, "plain-runs", 2, "runs without it")
	flags.IntVar(&opts.together, "together", 2, "containers at once")
	if err := command.Parse(flags, args, help); err != nil {
		return opts, err
	}
	opts.build, opts.test = command.List(*build), command.List(*test)
	if opts.runs < 1 || opts.plainRuns < 1 || opts.together < 1 || len(opts.build) == 0 || len(opts.test) == 0 {
		return opts, errors.New("give at least one run and one package of each kind")
	}
	opts.limit, err = bytesize.Parse(*limit)
	return opts, err
}

// A series is the runs of one way to build.
type series struct {
	name                  string
	runs, killed, passed  int
	buildFails, testFails int
	quickest, slowest     time.Duration
}

// The two steps share a cache, and the test goes on after a build that failed, so that each shows its own fate.
const script = `$WRAP go build $BUILD; echo "build: $?"; $WRAP go test -short $TEST; echo "test: $?"`

var summaryLine = regexp.MustCompile(`(?m)^headroom: .*\n`)

func run(ctx context.Context, opts options) error {
	docker, err := testenv.Docker()
	if err != nil {
		return err
	}
	headroom, err := testenv.Build("github.com/headroom/headroom/cmd/headroom")
	if err != nil {
		return err
	}
	goroot, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return fmt.Errorf("go env GOROOT: %w", err)
	}
	measure := func(name, wrapper string, runs int) (series, error) {
		return repeat(ctx, docker, name, runs, opts.together, testenv.Spec{
			Script: "export PATH=/go/bin:$PATH; " + script, Limit: opts.limit, Disk: true, Timeout: 30 * time.Minute,
			Mounts: map[string]string{"/go": strings.TrimSpace(string(goroot)), "/opt/headroom": headroom},
			Env: []string{"GOMAXPROCS=8", "CGO_ENABLED=0", "HOME=" + testenv.DiskDir, "TMPDIR=" + testenv.DiskDir,
				"WRAP=" + wrapper, "BUILD=" + strings.Join(opts.build, " "), "TEST=" + strings.Join(opts.test, " ")},
		})
	}
	plain, err := measure("default", "", opts.plainRuns)
	if err != nil {
		return err
	}
	ours, err := measure("headroom run", "/opt/headroom run --", opts.runs)
	if err != nil {
		return err
	}
	return write(os.Stdout, opts, plain, ours)
}

// repeat fails if a run does for any reason but a kill.
func repeat(ctx context.Context, docker testenv.Backend, name string, runs, together int, spec testenv.Spec) (s series, err error) {
	s.name = name
	var mu sync.Mutex
	var all sync.WaitGroup
	slots := make(chan struct{}, together)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	for i := 0; i < runs && ctx.Err() == nil; i++ {
		slots <- struct{}{}
		all.Go(func() {
			defer func() { <-slots }()
			result, err := docker.Run(ctx, spec)
			if err != nil {
				cancel(err)
				return
			}
			mu.Lock()
			defer mu.Unlock()
			if s.add(result); s.passed+s.killed < s.runs {
				cancel(fmt.Errorf("a run failed without a kill: %v", result))
			}
			fmt.Fprintf(os.Stderr, "%s, run %d: killed %v, %v\n", name, s.runs, result.OOMKilled, result.Wall.Round(time.Second))
			if s.runs == 1 || result.OOMKilled {
				fmt.Fprint(os.Stderr, strings.Join(summaryLine.FindAllString(result.Stderr, -1), ""))
			}
		})
	}
	all.Wait()
	return s, context.Cause(ctx)
}

func (s *series) add(result testenv.Result) {
	built, tested := strings.Contains(result.Stdout, "build: 0\n"), strings.Contains(result.Stdout, "test: 0\n")
	if s.runs++; !built {
		s.buildFails++
	}
	if !tested {
		s.testFails++
	}
	if result.OOMKilled {
		s.killed++
	} else if built && tested {
		s.passed++
	}
	if s.runs == 1 || result.Wall < s.quickest {
		s.quickest = result.Wall
	}
	s.slowest = max(s.slowest, result.Wall)
}

func write(out io.Writer, opts options, plain, ours series) error {
	tables := output.NewTables(out, output.ThisHost())
	tables.Header("In "+bytesize.Format(opts.limit), "Runs", "With a kill", "Build failed", "Test failed", "Seconds")
	for _, s := range []series{plain, ours} {
		tables.Row(s.name, fmt.Sprint(s.runs), fmt.Sprint(s.killed), fmt.Sprint(s.buildFails), fmt.Sprint(s.testFails),
			fmt.Sprintf("%.0f to %.0f", s.quickest.Seconds(), s.slowest.Seconds()))
	}
	status := target.MetIf(ours.passed == ours.runs)
	if status == target.Met && (ours.runs < targetRuns || plain.killed < plain.runs) {
		status = target.Unmeasured
	}
	tables.Verdicts([]target.Verdict{{
		Target: "0 kills in 10, where the default dies", Workload: "cold go build, then go test", Status: status,
		Figure: fmt.Sprintf("%d in %d; the default %d in %d", ours.killed, ours.runs, plain.killed, plain.runs),
	}})
	return tables.Flush()
}
