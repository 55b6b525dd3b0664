// Doctor runs each published case before and after its fix, in a container,
// gives headroom doctor the evidence that a person would have, and prints the
// verdict beside the known cause. It then times the doctor on large inputs.
//
//	go run ./bench/doctor
//	go run ./bench/doctor -workloads flags -keep evidence
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/bench/internal/command"
	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/internal/testenv"
)

func main() { command.Main("doctor", parse, run) }

const speed = "speed"

type options struct {
	workloads []string
	keep      string
	scale     float64
	runs      int
	json      bool
}

func parse(args []string, help io.Writer) (opts options, err error) {
	var all []string
	for _, f := range forms() {
		all = append(all, f.name)
	}
	all = append(slices.Compact(all), speed)
	flags := flag.NewFlagSet("doctor", flag.ContinueOnError)
	list := flags.String("workloads", strings.Join(all, ","), "what to run")
	flags.StringVar(&opts.keep, "keep", "", "a new `folder` to leave the evidence in")
	flags.Float64Var(&opts.scale, "scale", 1, "multiplies the 1 GB log and the million goroutines")
	flags.IntVar(&opts.runs, "runs", 3, "of the doctor, on each input that is timed")
	flags.BoolVar(&opts.json, "json", false, "print JSON")
	flags.Usage = func() {
		fmt.Fprint(flags.Output(), "Sets headroom doctor's verdicts beside known causes, and times it.\n\n\tgo run ./bench/doctor -workloads flags -keep evidence\n\n")
		flags.PrintDefaults()
	}
	err = command.Parse(flags, args, help)
	opts.workloads = command.List(*list)
	for _, name := range opts.workloads {
		if !slices.Contains(all, name) {
			err = cmp.Or(err, fmt.Errorf("no workload is called %q; choose from %s", name, strings.Join(all, ", ")))
		}
	}
	if !(opts.scale >= 0.001 && opts.scale <= 10) || opts.runs < 1 {
		err = cmp.Or(err, errors.New("-scale must be from 0.001 to 10, and -runs at least 1"))
	}
	return opts, err
}

func run(ctx context.Context, opts options) error {
	scratch, err := os.MkdirTemp("", "doctor")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	verdicts, err := measure(ctx, opts, scratch)
	if opts.json {
		return errors.Join(err, output.JSON(os.Stdout, verdicts))
	}
	tables := output.NewTables(os.Stdout, output.ThisHost())
	tables.Verdicts(verdicts)
	return errors.Join(err, tables.Flush())
}

// measure returns what it has so far with an error too.
func measure(ctx context.Context, opts options, scratch string) (verdicts []target.Verdict, err error) {
	if _, err := cli.Build(); err != nil {
		return nil, err
	}
	for _, f := range forms() {
		if !slices.Contains(opts.workloads, f.name) {
			continue
		}
		docker, err := testenv.Docker()
		if err != nil {
			return verdicts, err
		}
		fmt.Fprintf(os.Stderr, "%s, %s\n", f.name, f.form)
		out := filepath.Join(cmp.Or(opts.keep, scratch), f.name+"-"+f.form)
		if _, err := os.Stat(out); err == nil {
			return verdicts, fmt.Errorf("%s exists, and two runs' evidence must not mix; give -keep a new folder", out)
		}
		more, err := f.judge(ctx, docker, scratch, out)
		if verdicts = append(verdicts, more...); err != nil {
			return verdicts, fmt.Errorf("%s, %s: %w", f.name, f.form, err)
		}
	}
	if !slices.Contains(opts.workloads, speed) {
		return verdicts, nil
	}
	for _, in := range inputs(opts.scale) {
		fmt.Fprintln(os.Stderr, in.name)
		verdict, err := in.measure(ctx, scratch, opts.runs)
		if err != nil {
			return verdicts, fmt.Errorf("%s: %w", in.name, err)
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts, nil
}
