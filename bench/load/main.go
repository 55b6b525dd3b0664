//go:build linux

// Load measures "headroom load" beside vegeta's own command, against a server on loopback,
// and sets each target beside its figure.
package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
)

// The figures of a run.
const (
	rate      = "Requests/s"
	arrived   = "Arrived" // as the server counted them
	failed    = "Failed"
	offRate   = "Off the rate %" // by the command's count or the server's, whichever is worse
	early     = "RSS MiB, second quarter"
	growth    = "Growth by the last MiB"
	peak      = "Peak RSS MiB"
	allocated = "Server KiB a request"
)

var (
	percentiles = []string{"p50 ms", "p90 ms", "p99 ms"}
	columns     = []harness.Column{
		harness.Plain(rate), harness.Plain(arrived), harness.Less(early), harness.Plain(growth), harness.Less(peak),
		harness.Plain(percentiles[0]), harness.Plain(percentiles[1]), harness.Plain(percentiles[2]),
	}
)

type plan struct {
	rate, runs int
	duration   time.Duration
	upload     string

	headroom, vegeta, server string // binaries
}

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	p := new(plan)
	f.Count(&p.rate, "rate", 1000, 1, "requests a second")
	f.Count(&p.runs, "runs", 2, 1, "of both commands")
	f.DurationVar(&p.duration, "duration", time.Minute, "of each run")
	f.StringVar(&p.upload, "upload", "5GiB", "the `size` of the one upload")
	f.Require("-duration must be at least 4s", func() bool { return p.duration >= 4*time.Second })
	return p.measure
}

func (p *plan) measure(ctx context.Context, r *harness.Results) error {
	if err := p.build(ctx, r.Dir); err != nil {
		return err
	}
	workload := fmt.Sprintf("%d a second for %v", p.rate, p.duration)
	ours := harness.Series{Workload: workload, Peer: "headroom load", Ours: true, Columns: columns, Trials: make([]harness.Trial, p.runs)}
	theirs := harness.Series{Workload: workload, Peer: "vegeta attack", Columns: columns, Trials: make([]harness.Trial, p.runs)}
	for i := range p.runs {
		r.Logf("run %d of %d", i+1, p.runs)
		// Side by side, each with its own server, so that whatever else the machine does slows both alike.
		var both errgroup.Group
		both.Go(func() error { return p.withServer(ctx, &theirs.Trials[i], p.runVegeta) })
		both.Go(func() error { return p.withServer(ctx, &ours.Trials[i], p.runHeadroom) })
		if err := both.Wait(); err != nil {
			return err
		}
	}
	r.Series = append(r.Series, ours, theirs)
	found := ours.Figure(allocated)
	r.Add(workload,
		harness.Under("the rate within 1%, by its own count and the server's", 1, ours.Figure(offRate), "% off"),
		harness.Under("under 2 MiB more in the last quarter than in the second", 2, ours.Figure(growth), "MiB"),
		harness.Judge("finds the handler's 32 KiB, and under 4 KiB for net/http", found.Min >= 32 && found.Max < 36, "%v KiB a request", found))
	for _, name := range percentiles {
		r.Add(workload, harness.Ratio(name+" within 5% of vegeta's", ours.Figure(name), theirs.Figure(name), "vegeta's",
			func(ratio float64) bool { return math.Abs(ratio-1) <= 0.05 }))
	}

	var upload harness.Trial
	err := p.withServer(ctx, &upload, p.runUpload)
	most := upload.Figures[peak]
	r.Add("one upload of "+p.upload, harness.Judge("streamed, in under 32 MiB", upload.Figures[failed] == 0 && most > 0 && most < 32, "%.1f MiB", most))
	return err
}

// build takes vegeta's command from a module of its own, whose requirements then reach no other.
func (p *plan) build(ctx context.Context, dir string) (err error) {
	if p.headroom, err = cli.Build(); err != nil {
		return err
	}
	if p.server, err = testenv.Build(harness.Module + "/bench/load/server"); err != nil {
		return err
	}
	here, err := exec.CommandContext(ctx, "go", "list", "-f", "{{.Dir}}", harness.Module+"/bench/load").Output()
	if err != nil {
		return err
	}
	p.vegeta = filepath.Join(dir, "vegeta")
	build := exec.CommandContext(ctx, "go", "build", "-o", p.vegeta, "github.com/tsenart/vegeta/v12")
	build.Dir = filepath.Join(strings.TrimSpace(string(here)), "vegeta")
	build.Env, build.Stderr = append(build.Environ(), "GOWORK=off", "CGO_ENABLED=0"), os.Stderr
	return build.Run()
}
