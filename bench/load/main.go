//go:build linux

// Load measures "headroom load" beside vegeta's own command, against a server on loopback,
// and sets each target beside its figure. A missed target is a result, so the exit status is still 0.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/headroom/headroom/bench/internal/command"
	"github.com/headroom/headroom/internal/testenv"
)

const module = "github.com/headroom/headroom"

type plan struct {
	rate, runs int
	duration   time.Duration
	upload     string

	headroom, vegeta, server string // binaries
}

func main() {
	command.Run("load", parse, func(ctx context.Context, p plan) error { return p.benchmark(ctx) })
}

func parse(args []string, help io.Writer) (p plan, err error) {
	flags := flag.NewFlagSet("load", flag.ContinueOnError)
	flags.IntVar(&p.rate, "rate", 1000, "requests a second")
	flags.DurationVar(&p.duration, "duration", time.Minute, "of each run")
	flags.IntVar(&p.runs, "runs", 2, "of both commands")
	flags.StringVar(&p.upload, "upload", "5GiB", "the `size` of the one upload")
	err = command.Parse(flags, args, help)
	if err == nil && (p.rate < 1 || p.duration < 4*time.Second || p.runs < 1) {
		err = errors.New("give a rate and runs of at least 1, and a duration of at least 4s")
	}
	return p, err
}

func (p plan) benchmark(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "bench-load")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := p.build(ctx, dir); err != nil {
		return err
	}
	r := results{plan: p}
	for i := range p.runs {
		fmt.Fprintf(os.Stderr, "run %d of %d\n", i+1, p.runs)
		// Side by side, each with its own server, so that whatever else the machine does slows both alike.
		var (
			theirs  run
			errPeer error
			peer    sync.WaitGroup
		)
		peer.Go(func() { theirs, errPeer = p.withServer(ctx, p.runVegeta) })
		ours, err := p.withServer(ctx, p.runHeadroom)
		if peer.Wait(); err != nil || errPeer != nil {
			return errors.Join(err, errPeer)
		}
		r.ours, r.theirs = append(r.ours, ours), append(r.theirs, theirs)
	}
	if r.upload, err = p.withServer(ctx, p.runUpload); err != nil {
		return err
	}
	return r.write(os.Stdout)
}

// build takes vegeta's command from a module of its own, whose requirements then reach no other.
func (p *plan) build(ctx context.Context, dir string) (err error) {
	if p.headroom, err = testenv.Build(module + "/cmd/headroom"); err != nil {
		return err
	}
	if p.server, err = testenv.Build(module + "/bench/load/server"); err != nil {
		return err
	}
	here, err := exec.CommandContext(ctx, "go", "list", "-f", "{{.Dir}}", module+"/bench/load").Output()
	if err != nil {
		return err
	}
	p.vegeta = filepath.Join(dir, "vegeta")
	build := exec.CommandContext(ctx, "go", "build", "-o", p.vegeta, "github.com/tsenart/vegeta/v12")
	build.Dir = filepath.Join(strings.TrimSpace(string(here)), "vegeta")
	build.Env, build.Stderr = append(build.Environ(), "GOWORK=off", "CGO_ENABLED=0"), os.Stderr
	return build.Run()
}
