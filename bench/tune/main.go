// Tune measures "headroom tune" against its targets: its search beside an exhaustive sweep, and its recommendation
// in real containers. With -sweep it repeats a published sweep of GOMEMLIMIT through it. Both need Docker.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/headroom/headroom/bench/internal/command"
	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/internal/testenv"
)

const module = "github.com/headroom/headroom"

type options struct {
	workloads           []string
	repeats, containers int
	sweep, json         bool
	n                   int
	rows, autoRows      []publishedRow
}

func main() { command.Main("tune", parse, run) }

func parse(args []string, help io.Writer) (opts options, err error) {
	flags := flag.NewFlagSet("tune", flag.ContinueOnError)
	names := flags.String("workloads", "gofmt,types,import", "the `NAMES` to measure")
	flags.IntVar(&opts.repeats, "repeats", 3, "`N` runs of each setting of a sweep")
	flags.IntVar(&opts.containers, "containers", 20, "`N` runs of each recommendation in a real container")
	flags.BoolVar(&opts.sweep, "sweep", false, "repeat the published limit sweep, in place of the targets")
	flags.BoolVar(&opts.json, "json", false, "with -sweep, print every run as JSON in place of the table")
	flags.IntVar(&opts.n, "n", 1000, "its size `N`; the published 5000 takes up to 20 GiB, and is best run with -repeats 1")
	limits := flags.String("limits", "7,6.5,6,5.5", "its published `LIMITS` to run, in GB")
	autoLimits := flags.String("auto-limits", "7,5.5", "the `LIMITS` among those to run with the governor")
	err = command.Parse(flags, args, help)
	if err == nil && (opts.repeats < 1 || opts.containers < 2 || opts.n < 500 || opts.n > publishedN) {
		err = errors.New("-repeats must be at least 1, -containers at least 2, and -n from 500 to 5000")
	}
	if err == nil && opts.json && !opts.sweep {
		err = errors.New("-json needs -sweep")
	}
	var rowsErr, autoErr error
	opts.rows, rowsErr = rowsFor(*limits)
	opts.autoRows, autoErr = rowsFor(*autoLimits)
	err = cmp.Or(err, rowsErr, autoErr)
	opts.workloads = command.List(*names)
	for _, name := range opts.workloads {
		if workloads[name] == nil {
			return opts, fmt.Errorf("no workload is called %q; choose from gofmt, types and import", name)
		}
	}
	return opts, err
}

// A stage is what the runs need.
type stage struct {
	options
	docker   testenv.Backend
	headroom string
	tables   output.Tables
}

func run(ctx context.Context, opts options) (err error) {
	s := stage{options: opts}
	if s.docker, err = testenv.Docker(); err != nil {
		return err
	}
	if s.headroom, err = testenv.Build(module + "/cmd/headroom"); err != nil {
		return err
	}
	if opts.sweep {
		return s.limitSweep(ctx)
	}
	s.tables = output.NewTables(os.Stdout, output.ThisHost())
	defer s.tables.Flush()
	return s.targets(ctx)
}

// tune runs headroom tune on this machine.
func (s stage) tune(ctx context.Context, flags, program []string) (document, error) {
	cmd := exec.CommandContext(ctx, s.headroom, tuneArgs(flags, program)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output() // It fails if it recommends nothing, which its JSON tells too.
	if ctx.Err() != nil {
		return document{}, ctx.Err()
	}
	return decode(string(stdout), stderr.String())
}

func tuneArgs(flags, program []string) []string {
	return append(append(append([]string{"tune", "--json", "--quiet"}, flags...), "--"), program...)
}

// decode accepts a list of limits of which none holds, since its runs are the result.
func decode(stdout, stderr string) (doc document, err error) {
	if json.Unmarshal([]byte(stdout), &doc) != nil || doc.Problem != nil && doc.Problem.Kind != "nothing_fits" {
		return doc, fmt.Errorf("headroom tune failed: %s", stderr)
	}
	return doc, nil
}
