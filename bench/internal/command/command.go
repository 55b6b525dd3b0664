// Package command holds what the benchmark commands do alike: flags, Ctrl-C and
// the exit status.
package command

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
)

// Main is [Run] for a command that begins by building programs for containers.
func Main[Options any](name string, parse func(args []string, help io.Writer) (Options, error), run func(context.Context, Options) error) {
	Run(name, parse, func(ctx context.Context, opts Options) error {
		fmt.Fprintln(os.Stderr, "building, and proving that Docker's limits kill")
		return run(ctx, opts)
	})
}

// Run parses the arguments and runs the command, with a context that Ctrl-C
// ends. It exits with 2 for a wrong call and with 1 for a failure.
func Run[Options any](name string, parse func(args []string, help io.Writer) (Options, error), run func(context.Context, Options) error) {
	opts, err := parse(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	status := 2
	if err == nil {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		status, err = 1, run(ctx, opts)
		stop()
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(status)
	}
}

// Parse reads args into flags. If they ask for help it calls flags.Usage, with help as flags.Output. It prints nothing else.
func Parse(flags *flag.FlagSet, args []string, help io.Writer) error {
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		flags.SetOutput(help)
		flags.Usage()
	}
	if err == nil && flags.NArg() > 0 {
		var names []string
		flags.VisitAll(func(f *flag.Flag) { names = append(names, "-"+f.Name) })
		return fmt.Errorf("unexpected %q; it takes only flags: %s", flags.Arg(0), strings.Join(names, ", "))
	}
	return err
}

// List splits a comma-separated list, and drops repeats.
func List(list string) (names []string) {
	for name := range strings.SplitSeq(list, ",") {
		if list != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
