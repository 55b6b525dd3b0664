// Soak runs the file-sharing server and the flag API side by side in containers, through changing load, resized limits,
// a full disk and kills. It exits with 1 if either dies unasked, loses something or grows. docs/soak.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/headroom/headroom/bench/internal/command"
	"github.com/headroom/headroom/bench/internal/target"
)

const mib = 1 << 20

type options struct {
	duration time.Duration
	seed     uint64
}

func main() {
	command.Main("soak", parse, func(ctx context.Context, o options) error { return run(ctx, o, os.Stdout, os.Stderr) })
}

func parse(args []string, help io.Writer) (o options, err error) {
	flags := flag.NewFlagSet("soak", flag.ContinueOnError)
	flags.DurationVar(&o.duration, "duration", time.Hour, "how long to run: "+shortest.String()+" or more")
	flags.Uint64Var(&o.seed, "seed", 1, "chooses the schedule and the files")
	flags.Usage = func() {
		fmt.Fprintln(flags.Output(), "Usage: go run ./bench/soak [-duration 1h] [-seed 1]")
		flags.PrintDefaults()
	}
	err = command.Parse(flags, args, help)
	if err == nil && o.duration < shortest {
		err = fmt.Errorf("-duration is %v: every kind of event takes at least %v", o.duration, shortest)
	}
	return o, err
}

// run reports on what it has even if the soak broke off, unless it was interrupted.
func run(ctx context.Context, o options, out, progress io.Writer) (err error) {
	s, err := prepare(o.seed, progress)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	result := s.follow(ctx, newPlan(o.duration, o.seed))
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return conclude(out, o, result)
}

// conclude prints the verdicts, and fails unless all are met.
func conclude(out io.Writer, o options, r result) error {
	verdicts := judge(r)
	if err := report(out, o, r, verdicts); err != nil {
		return err
	}
	if r.brokeOff != nil {
		return r.brokeOff
	}
	if slices.ContainsFunc(verdicts, func(v target.Verdict) bool { return v.Status != target.Met }) {
		return errors.New("a target was missed")
	}
	return nil
}
