package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
	"github.com/headroom/headroom/cmd/internal/sizing/budget"
	"github.com/headroom/headroom/cmd/internal/sizing/load"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

type loadCommand struct {
	options load.Options
	request requestFlags
	budget  budgetFlags

	rate, caFile string
	asJSON       bool
}

func newLoadCommand() *cobra.Command {
	var c loadCommand
	cmd := &cobra.Command{
		Use:   "load [flags] URL...",
		Short: "Send requests at a constant rate, and measure the server's memory",
		Long: `Send requests at a constant rate. Report the latency, the errors and the rate
reached beside the server's memory, its collections and what it allocates a
request. With a maximum or a baseline, fail when memory regresses. It sends only
to the targets given, and follows no redirect.`,
		Example: `  headroom load --rate 500 --duration 30s --server localhost:6060 http://localhost:8080/search?q=go
  headroom load --targets targets.txt --server localhost:6060 --profile profiles
  headroom load --upload 2GiB --rate 6/m --duration 1m --pid 4242 --max-peak 64MiB http://localhost:8080/files`,
		RunE: c.run,
	}
	flags, o := cmd.Flags(), &c.options
	flags.StringVar(&c.rate, "rate", "50", "the `RATE` of requests: 50 is a second; or as in 300/m")
	flags.DurationVar(&o.Duration, "duration", 10*time.Second, "how long to send for")
	flags.DurationVar(&o.Warmup, "warmup", 0, "how long to send for before measuring")
	flags.DurationVar(&o.Timeout, "timeout", 0, "the most that a request may take (default 30s, and 1s for each 4 MiB of its body)")
	flags.IntVar(&o.MaxInFlight, "max-in-flight", load.DefaultMaxInFlight, "the most requests at once, past which the rate falls")
	flags.StringVar(&c.caFile, "ca-file", "", "trust the certificates in this PEM `FILE`, and no others")
	flags.StringVar(&o.Server.URL, "server", "", "read the server's memory from this pprof, metrics or expvar `URL`")
	flags.IntVar(&o.Server.PID, "pid", 0, "read the resident memory of the server with this `PID` (Linux)")
	flags.StringVar(&o.ProfileDir, "profile", "", "capture profiles and a trace in this `DIR`, and end with the doctor's verdict")
	flags.String("limit", "", "the server's memory limit, as a `SIZE`, for the doctor's verdict")
	flags.String("max-errors", "1%", "fail if more than this `SHARE` of requests do; by default only with a maximum or a baseline")
	flags.BoolVar(&c.asJSON, "json", false, "print JSON")
	c.request.add(cmd)
	c.budget.add(cmd)
	return cmd
}

// check completes the options.
func (c *loadCommand) check(cmd *cobra.Command, urls []string) (err error) {
	o := &c.options
	if o.Rate, err = load.ParseRate(c.rate); err != nil {
		return usageErrorf("--rate: %w", err)
	}
	if o.TLS, err = endpoint.Trust(c.caFile); err != nil {
		return usageErrorf("--ca-file: %w", err)
	}
	for name, positive := range map[string]bool{"pid": o.Server.PID > 0, "timeout": o.Timeout > 0, "max-in-flight": o.MaxInFlight > 0} {
		if cmd.Flags().Changed(name) && !positive {
			return usageErrorf("--%s: it must be above zero", name)
		}
	}
	switch {
	case c.budget.maxAlloc != "" && o.Server.URL == "":
		return usageErrorf("--max-alloc-per-request needs the server's pprof or metrics URL; give it with --server")
	case c.budget.maxPeak+c.budget.baseline+c.budget.save != "" && o.Server == load.Server{}:
		return usageErrorf("a maximum or a baseline needs the server's memory; give its pprof or metrics URL with --server, or --pid")
	}
	if o.Targets, err = c.request.read(cmd, urls); err != nil {
		return err
	}
	if err := o.Check(); err != nil {
		return usageError{err}
	}
	return nil
}

func (c *loadCommand) run(cmd *cobra.Command, urls []string) error {
	limit, errLimit := givenLimit(cmd)
	maxErrors, errShare := percentFlag(cmd, "max-errors", 100)
	if err := cmp.Or(errLimit, errShare, c.check(cmd, urls)); err != nil {
		return err
	}
	c.options.Server.Limit = limit
	gate, err := c.budget.open(cmd)
	if err != nil {
		return err
	}
	result, err := c.send(cmd)
	if err != nil {
		return errors.New(tty.Safe(err.Error()))
	}

	out := loadOutput{Result: result, Warnings: result.Warnings()}
	var errDoctor, errGate error
	if result.Profiles != nil && !result.Interrupted {
		errDoctor = out.diagnose(cmd, limit)
	}
	if gate.Active() {
		out.Budget = new(budget.Outcome)
		*out.Budget, errGate = gate.Judge(budget.Measurement{Workload: c.options.Workload(), Figures: result.Figures(maxErrors)})
		if errGate == nil && !out.Budget.Passed {
			errGate = errors.New("the memory budget was not met")
		}
	} else if !cmd.Flags().Changed("max-errors") {
		maxErrors = 1
	}
	return cmp.Or(out.write(cmd.OutOrStdout(), c.asJSON), result.Failure(maxErrors), errGate, errDoctor)
}

// send runs the load. Ctrl-C ends it early, and a second one ends the program.
func (c *loadCommand) send(cmd *cobra.Command) (load.Result, error) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	status := tty.NewStatusLine(cmd.ErrOrStderr())
	defer status.Clear()
	c.options.Progress = func(p load.Progress) {
		phase, length := "Sending", c.options.Duration
		if p.WarmingUp {
			phase, length = "Warming up", c.options.Warmup
		}
		status.Show(fmt.Sprintf("%s: %v of %v, %d requests, %d failed", phase, p.Elapsed.Round(time.Second), length, p.Requests, p.Failed))
	}
	return load.Run(ctx, c.options)
}
