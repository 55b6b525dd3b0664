package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/observe/watch"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

const shortestWatchInterval = 10 * time.Millisecond

type watchFlags struct {
	plain   bool
	tls     tlsFlags
	options watch.Options
}

func newWatchCommand() *cobra.Command {
	var flags watchFlags
	cmd := &cobra.Command{
		Use:   "watch [flags] PID|URL|DIR",
		Short: "Show memory live, and why RSS, working set and heap differ",
		Long: `Show a program's memory live against its limit, and why RSS, working set and
heap differ.

A PID gives what the kernel knows, and Go's figures from the process's memory
(Linux). A URL gives what the program tells through httpmem.Debug, Prometheus
metrics, expvar or net/http/pprof. Give both to join them. A folder is one that
the recorder writes to.

On a terminal, q quits and z shows the whole run. Elsewhere it prints a line for
each sample.`,
		Example: `  headroom watch 4242
  headroom watch 4242 localhost:6060
  headroom watch /var/lib/headroom
  headroom watch --count 10 localhost:6060 >memory.log`,
		RunE: flags.run,
	}
	cmd.Flags().DurationVar(&flags.options.Interval, "interval", time.Second, "the time between samples")
	cmd.Flags().IntVar(&flags.options.Count, "count", 0, "print plain lines, and stop after `N` samples")
	cmd.Flags().String("limit", "", "the memory limit's `SIZE`, where the target shows none or a looser one")
	cmd.Flags().BoolVar(&flags.plain, "plain", false, "print plain lines on a terminal too")
	flags.tls.add(cmd)
	return cmd
}

func (f *watchFlags) run(cmd *cobra.Command, args []string) error {
	limit, err := givenLimit(cmd)
	switch {
	case err != nil:
		return err
	case f.options.Interval < shortestWatchInterval:
		return usageErrorf("--interval: it must be at least %v", shortestWatchInterval)
	case cmd.Flags().Changed("count") && f.options.Count <= 0:
		return usageErrorf("--count: it must be above zero")
	}
	config, err := f.tls.config()
	if err != nil {
		return err
	}
	address, err := watch.Parse(args, config)
	if err != nil {
		return usageError{err}
	}
	address.PID = behindRun(cmd, address.PID)
	if err := f.show(cmd, address, limit); err != nil {
		return errors.New(tty.Safe(err.Error())) // it may quote a server, or a folder's names
	}
	return nil
}

func (f *watchFlags) show(cmd *cobra.Command, address watch.Address, limit int64) error {
	target, err := address.Open(limit)
	if err != nil {
		return err
	}
	defer target.Close()
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if f.plain || f.options.Count > 0 || !tty.TakesEscapes(os.Stdout, os.Getenv) {
		return watch.Lines(ctx, target, cmd.OutOrStdout(), f.options)
	}
	f.options.Colour = tty.StyleFor(os.Stdout, os.Getenv).Colour
	return watch.Screen(ctx, target, os.Stdin, os.Stdout, f.options)
}
