package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/cmd/internal/sizing/budget"
	"github.com/headroom/headroom/cmd/internal/sizing/tune"
	"github.com/headroom/headroom/cmd/internal/sizing/tune/render"
	"github.com/headroom/headroom/cmd/internal/sizing/tune/trial"
	"github.com/headroom/headroom/cmd/internal/ui/htmlpage"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

type tuneFlags struct {
	search tuneSearchFlags
	server tuneServerFlags
	gate   budgetFlags

	prepare, stdin, html                  string
	json, csv, quiet, showOutput, noTrace bool
}

func newTuneCommand() *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:   "tune [flags] -- COMMAND [ARG...]",
		Short: "Find the smallest container in which a Go program keeps its speed",
		Long: `Tune runs a command about 25 times, under different memory limits and values of
GOGC. It recommends the smallest container that stays within --max-slowdown,
with a margin, confirms that with fresh runs, and prints the lines to paste.

Give the command its largest real input. It must be safe to run again and again;
--prepare can reset what it leaves behind. Its output is discarded.

For a server, give --url, --targets or --drive. Each run then starts the server,
waits until it is ready, sends it load and stops it, and is judged by p99
latency and errors.`,
		Example: `  headroom tune -- ./import big.csv
  headroom tune --limits 256MiB,384MiB,512MiB --html curve.html -- ./import big.csv
  headroom tune --url http://localhost:8080/search --rate 200 -- ./server`,
		DisableFlagsInUseLine: true,
		RunE:                  f.run,
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // Flags after the command are the command's.
	flags.SortFlags = false
	f.search.add(cmd)
	flags.StringVar(&f.prepare, "prepare", "", "a shell `COMMAND` to run before each run, untimed")
	flags.StringVar(&f.stdin, "stdin", "", "a `FILE` for each run to read; - waits for all of tune's own input")
	flags.BoolVar(&f.showOutput, "show-output", false, "pass the command's output to stderr")
	flags.BoolVar(&f.noTrace, "no-trace", false, "do not set GODEBUG, for a command that its lines on stderr would break")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	flags.BoolVar(&f.csv, "csv", false, "print CSV, a line for each run")
	flags.StringVar(&f.html, "html", "", "also write a page with the curve to this `FILE`")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "show no progress")
	f.server.add(cmd)
	f.gate.add(cmd)
	return cmd
}

func (f *tuneFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd, args); err != nil {
		return err
	}
	options, err := f.search.options(cmd)
	if err != nil {
		return err
	}
	gate, err := f.gate.open(cmd)
	if err != nil {
		return err
	}
	// This may restart the process, so it comes before any input is read.
	machine, err := trial.OpenMachine(true)
	if err != nil {
		return err
	}
	defer machine.Close()
	if err := fitToMachine(&options, machine); err != nil {
		return err
	}
	program := &trial.Program{Args: args, Machine: machine, Env: os.Environ(), Prepare: f.prepare, NoTrace: f.noTrace}
	if program.Server, err = f.server.open(cmd); err != nil {
		return err
	}
	if f.showOutput {
		program.Output = os.Stderr
	}

	supervise.SurviveBrokenPipes()
	ctx, stop := signal.NotifyContext(cmd.Context(), tuneSignals()...)
	defer stop()
	removeInput, err := f.openInput(ctx, program, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer removeInput()
	if options.Budget > 0 {
		ctx, stop = context.WithTimeout(ctx, options.Budget)
		defer stop()
	}

	result := render.Result{Program: filepath.Base(args[0]), Enforcer: machine.Enforcer, CountsTmpfs: machine.CountsTmpfs, CPUs: runtime.GOMAXPROCS(0)}
	result.Report = tune.Search(ctx, f.withProgress(program, cmd.ErrOrStderr()), options)
	return f.finish(result, gate, cmd.OutOrStdout())
}

// tuneSignals end the search and its child.
func tuneSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT}
	if signal.Ignored(syscall.SIGHUP) { // As under nohup.
		return signals
	}
	return append(signals, syscall.SIGHUP)
}

func (f *tuneFlags) check(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return usageErrorf("no command to tune; name one, like: headroom tune -- ./app")
	case cmd.ArgsLenAtDash() < 0 && slices.Contains(args, "--"):
		return usageErrorf("%q comes before --, and belongs to no flag; --json and --csv take no file, and write to stdout", args[0])
	case f.json && f.csv:
		return usageErrorf("--json and --csv both write to stdout; use one of them")
	case cmd.Flags().Changed("html"):
		if err := htmlpage.File.Check(f.html); err != nil {
			return usageErrorf("--html: %w", err)
		}
	}
	return nil
}

func (f *tuneFlags) withProgress(program *trial.Program, stderr io.Writer) tune.Runner {
	if names := trial.Overridden(program.Env); len(names) > 0 {
		fmt.Fprintf(stderr, "headroom: the runs do not inherit your %s\n", strings.Join(names, " and "))
	}
	if args := program.Args; len(args) > 1 && strings.TrimSuffix(filepath.Base(args[0]), ".exe") == "go" && args[1] == "run" {
		fmt.Fprintln(stderr, "headroom: the go command's own memory will count too; build the program, and tune that")
	}
	if f.quiet {
		return program
	}
	progress := &render.Progress{Runner: program, Out: stderr}
	if !f.showOutput && tty.TakesEscapes(stderr, os.Getenv) {
		progress.Width = tty.StyleFor(stderr, os.Getenv).Width
	}
	if program.Server == nil {
		progress.Hint = "the first run has not ended yet; if the command is a server, give --url or --drive"
	}
	return progress
}

// finish writes every output that was asked for, even if one of them fails.
func (f *tuneFlags) finish(result render.Result, gate *budget.Gate, stdout io.Writer) error {
	var errs []error
	if result.Problem != nil {
		errs = append(errs, result.Problem)
	} else if gate.Active() {
		outcome, err := gate.Judge(result.Measurement())
		result.Gate, errs = &outcome, append(errs, err)
		for _, check := range outcome.Checks {
			if !check.Passed {
				errs = append(errs, errors.New(check.Text))
			}
		}
	}
	switch {
	case f.json:
		errs = append(errs, result.WriteJSON(stdout))
	case f.csv:
		errs = append(errs, result.WriteCSV(stdout))
	default:
		errs = append(errs, result.WriteText(stdout, tty.StyleFor(stdout, os.Getenv)))
	}
	if f.html != "" && len(result.Runs) > 0 {
		page, err := result.Page()
		if err == nil {
			err = page.Save(f.html)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
