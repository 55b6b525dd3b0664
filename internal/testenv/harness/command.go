// Package harness is what every benchmark shares: its flags, running peers in turn under a real limit, summaries with
// their spread, verdicts on targets, and the output as Markdown or JSON.
//
// Results go to standard output and progress to standard error. Ctrl-C prints the results so far. A missed target is
// a result, so the exit status is still 0; it is 1 for a failure and 2 for a wrong call.
package harness

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

// Module is the path under which the programs to build are found.
const Module = "github.com/headroom/headroom"

// A Benchmark declares its flags, and returns what to run once they are parsed.
type Benchmark func(*Flags) Measure

// A Measure adds its figures and verdicts to the results. They are printed even if it fails.
type Measure func(context.Context, *Results) error

// ErrUsage marks the error of a wrong call.
var ErrUsage = errors.New("wrong call")

// Main runs a benchmark as the process's command.
func Main(b Benchmark) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := Run(ctx, b, os.Args[1:], os.Stdout, os.Stderr)
	if stop(); err == nil || errors.Is(err, flag.ErrHelp) {
		return
	}
	fmt.Fprintln(os.Stderr, err)
	if errors.Is(err, ErrUsage) {
		os.Exit(2)
	}
	os.Exit(1)
}

// Run parses args, measures and prints.
func Run(ctx context.Context, b Benchmark, args []string, stdout, stderr io.Writer) (err error) {
	flags := &Flags{FlagSet: flag.NewFlagSet("the benchmark", flag.ContinueOnError)}
	asJSON := flags.Bool("json", false, "print every run as JSON in place of the tables")
	measure := b(flags)
	if err := flags.parse(args, stderr); err != nil {
		return fmt.Errorf("%w: %w", ErrUsage, err)
	}
	r := &Results{Host: fmt.Sprintf("%s, %s, %d cores", runtime.Version(), runtime.GOARCH, runtime.NumCPU()), Progress: stderr}
	if r.Dir, err = os.MkdirTemp("", "bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.Dir)
	err = measure(ctx, r)
	if *asJSON {
		return errors.Join(err, json.NewEncoder(stdout).Encode(r))
	}
	return errors.Join(err, r.write(stdout))
}
