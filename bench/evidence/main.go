// Evidence checks that a recording from outside has the cause of a kill, and that taking it does no harm. README.md has
// the method.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
)

const (
	mib        = 1 << 20
	targetRuns = 20
)

// The peers, as scripts in which "$@" is the subject.
const (
	goDefault = `exec "$@"`
	fixed90   = `GOMEMLIMIT=$((LIMIT/10*9)) exec "$@"`
	wrapped   = `exec /opt/headroom run --termination-log= --record "$DIR" -- "$@"`
	sidecar   = goDefault + " # and record runs outside the container"
)

type bench struct {
	*harness.Results
	runs, first int
	keep        string
	mounts      map[string]string
}

func main() { harness.Main(benchmark) }

func benchmark(f *harness.Flags) harness.Measure {
	b := new(bench)
	parts := map[string]func(context.Context, string) error{
		"leak": b.kills(leaks, wrapped), "burst": b.kills(bursts, wrapped), "goroutines": b.kills(goroutineLeaks, wrapped),
		"sidecar": b.kills(slices.Concat(leaks, goroutineLeaks), sidecar), "fits": b.fits, "steady": b.steady,
	}
	var chosen []string
	f.Choose(&chosen, "parts", []string{"leak", "burst", "goroutines", "sidecar", "fits", "steady"}, "a `list`")
	f.Count(&b.runs, "runs", targetRuns, 1, "runs of each part, each of another case")
	f.Count(&b.first, "first", 0, 0, "the number of the first case")
	f.StringVar(&b.keep, "keep", "", "keep the recordings in `DIR`")
	return func(ctx context.Context, r *harness.Results) error {
		b.Results = r
		headroom, err := cli.Build()
		subject, subjectErr := testenv.Program{Package: harness.Module + "/bench/evidence/subject", LDFlags: "-s -w"}.Build()
		if err = errors.Join(err, subjectErr); err != nil {
			return err
		}
		b.mounts = map[string]string{"/opt/headroom": headroom, "/opt/subject": subject}
		for _, name := range chosen {
			if err := parts[name](ctx, name); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	}
}

// A trial is one run of the subject. Sizes are in MiB.
type trial struct {
	fault       string // and the flags that go with it
	limit, base int
	most        int // 0 to grow until it is killed
	pace, calm  time.Duration
}

func (t trial) String() string {
	return fmt.Sprintf("%s beside %d of %d MiB", t.fault, t.base, t.limit)
}

// run returns the folder of the recording too.
func (b *bench) run(ctx context.Context, t trial, peer string) (_ testenv.Result, dir string, err error) {
	docker, err := testenv.Docker()
	if err != nil {
		return testenv.Result{}, "", err
	}
	if dir, err = os.MkdirTemp(cmp.Or(b.keep, b.Dir), fmt.Sprintf("%s-%d-", strings.Fields(t.fault)[0], t.limit)); err == nil {
		err = os.Chmod(dir, 0o777)
	}
	if err != nil {
		return testenv.Result{}, "", err
	}
	spec := testenv.Spec{
		Script: fmt.Sprintf("set -- /opt/subject -base %d -most %d -pace %v -calm %v -fault %s\n%s",
			t.base, cmp.Or(t.most, 2*t.limit), t.pace, t.calm, t.fault, peer),
		Env:    []string{"DIR=" + dir, fmt.Sprint("LIMIT=", t.limit*mib)},
		Mounts: b.mounts, Shared: dir, Limit: int64(t.limit) * mib, User: fmt.Sprint(cmp.Or(os.Getuid(), 1000)), Timeout: 90 * time.Second,
	}
	if peer == sidecar {
		res, err := recordBeside(ctx, spec, dir)
		return res, dir, err
	}
	res, err := docker.Run(ctx, spec)
	return res, dir, err
}

func recordBeside(ctx context.Context, spec testenv.Spec, dir string) (_ testenv.Result, err error) {
	ctx, cancel := context.WithTimeout(ctx, spec.Timeout)
	defer cancel()
	spec.Timeout = 0
	container, err := testenv.Serve(spec, io.Discard)
	if err != nil {
		return testenv.Result{}, err
	}
	defer func() { err = errors.Join(err, container.Close()) }()
	pid, err := container.PID()
	for pid == 0 && err == nil && ctx.Err() == nil { // it has not started yet
		pid, err = container.PID()
	}
	if err == nil {
		_, err = cli.Run(ctx, nil, "record", "--once", "--termination-log=", "--dir", dir, fmt.Sprint(pid))
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return testenv.Result{}, err
	}
	return container.Wait()
}

// lastFigure returns the last number that the subject printed after a word, or 0.
func lastFigure(res testenv.Result, word string) (n int64) {
	for line := range strings.Lines(res.Stdout) {
		_, _ = fmt.Sscanf(line, word+" %d\n", &n) // other lines leave it as it is
	}
	return n
}

// row adds a line to the last table.
func (b *bench) row(cells ...any) {
	var row []string
	for _, cell := range cells {
		row = append(row, fmt.Sprint(cell))
	}
	b.Logf("%s", strings.Join(row, " | "))
	b.Tables[len(b.Tables)-1] = append(b.Tables[len(b.Tables)-1], row)
}
