// Recorder measures the black box: how often a real kill gets the right verdict, and what a kill at a random moment loses.
// Its cost is the workload "recorded" of bench/inflight.
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"os"

	"github.com/headroom/headroom/bench/internal/command"
	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/internal/testenv"
)

type options struct{ runs, kills, together int }

func main() { command.Main("recorder", parse, run) }

func parse(args []string, help io.Writer) (options, error) {
	var o options
	flags := flag.NewFlagSet("recorder", flag.ContinueOnError)
	flags.IntVar(&o.runs, "runs", 10, "runs of each fault")
	flags.IntVar(&o.kills, "kills", 200, "kills at random moments")
	flags.IntVar(&o.together, "together", 4, "programs that run at once")
	err := command.Parse(flags, args, help)
	if err == nil && min(o.runs, o.kills) < 0 {
		err = errors.New("-runs and -kills cannot be negative; 0 leaves that part out")
	}
	return o, err
}

func run(ctx context.Context, o options) error {
	victim, err := testenv.Build("github.com/headroom/headroom/internal/testenv/victim")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "recorder")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var verdicts []target.Verdict
	for _, measure := range []func(context.Context, options, string, string) ([]target.Verdict, error){diagnoseFaults, killAtRandom} {
		more, err := measure(ctx, o, victim, dir)
		if err != nil {
			return err
		}
		verdicts = append(verdicts, more...)
	}
	tables := output.NewTables(os.Stdout, output.ThisHost())
	tables.Verdicts(verdicts)
	return tables.Flush()
}
