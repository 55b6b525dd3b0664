package main

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/cmd/internal/observe/record"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/recording"
)

// recordFlags are those of "record" and of "run --record".
type recordFlags struct {
	dir, url, budget, terminationLog string
	tls                              tlsFlags // only "record" has these
}

func (f *recordFlags) addShared(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.budget, "budget", "", "the most disk, as a `SIZE`, for all recordings in the folder (default 32MiB)")
	cmd.Flags().StringVar(&f.terminationLog, "termination-log", record.DefaultTerminationLog, "also put a verdict in this `FILE`, if it exists")
}

func (f recordFlags) options(cmd *cobra.Command) (opts record.Options, err error) {
	opts = record.Options{Dir: f.dir, Budget: recording.DefaultBudget, TerminationLog: f.terminationLog}
	name, budget := "--budget", f.budget
	if !cmd.Flags().Changed("budget") {
		name, budget = config.DirBudgetVariable, strings.TrimSpace(os.Getenv(config.DirBudgetVariable))
	}
	if budget != "" || name == "--budget" {
		if opts.Budget, err = recording.ParseBudget(budget); err != nil {
			return opts, usageErrorf("%s: %w", name, err)
		}
	}
	if f.url != "" || cmd.Flags().Changed("pprof") {
		config, err := f.tls.config()
		if err != nil {
			return opts, err
		}
		if opts.Server, err = probe.OpenServer(f.url, config); err != nil {
			return opts, usageErrorf("the program's URL: %w", err)
		}
	}
	return opts, nil
}

func newRecordCommand() *cobra.Command {
	var flags recordFlags
	var sidecar record.Sidecar
	var limit string
	cmd := &cobra.Command{
		Use:   "record [flags] [PID] [URL]",
		Short: "Record a program from beside it, and say why when it is killed",
		Long: `Record keeps a recording of a program that it did not start, as a sidecar does.
It outlives the program, prints the doctor's verdict if that ran out of memory,
and goes on with the next start. It ends at SIGINT or SIGTERM.

A PID or --name gives the process's memory, its cgroup and the kernel's kills
(Linux), and reads Go's figures and profiles from its memory. A URL of
net/http/pprof, /metrics or /debug/vars gives those where that is not allowed,
and fresher heap profiles.`,
		Example: `  headroom record 4242
  headroom record --limit 512MiB http://localhost:6060/debug/pprof
  headroom record --dir /var/lib/headroom --name server localhost:6060`,
		RunE: func(cmd *cobra.Command, args []string) error {
			supervise.SurviveBrokenPipes()
			err := flags.readTargets(&sidecar, args)
			if err != nil {
				return err
			}
			flags.dir = cmp.Or(flags.dir, strings.TrimSpace(os.Getenv(config.DirVariable)), "headroom-recordings")
			if sidecar.Options, err = flags.options(cmd); err != nil {
				return err
			}
			if cmd.Flags().Changed("limit") {
				amount, err := config.ParseLimit(limit)
				if err != nil {
					return usageErrorf("--limit: %w", err)
				}
				if sidecar.Limit = amount.Of(0); amount.Share > 0 {
					return usageErrorf("--limit: give a size, like 512MiB")
				}
			}
			say := func(text string) { fmt.Fprintf(cmd.ErrOrStderr(), "headroom: %s\n", tty.Safe(text)) }
			sidecar.Verdicts, sidecar.Progress, sidecar.Warn = cmd.OutOrStdout(), say, say

			debug.SetGCPercent(25) // it may share the program's limit
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			sidecar.PID = behindRun(cmd, sidecar.PID)
			return sidecar.Run(ctx)
		},
	}
	cmd.Flags().StringVar(&flags.dir, "dir", "", "record in `DIR` (default $HEADROOM_DIR, or else headroom-recordings)")
	cmd.Flags().StringVar(&sidecar.Name, "name", "", "in place of a PID, wait for a process with this `NAME`")
	cmd.Flags().StringVar(&limit, "limit", "", "the program's memory limit, as a `SIZE`, where it cannot be seen")
	cmd.Flags().BoolVar(&sidecar.Once, "once", false, "end when the program does")
	flags.addShared(cmd)
	flags.tls.add(cmd)
	return cmd
}

func (f *recordFlags) readTargets(sidecar *record.Sidecar, args []string) error {
	for _, arg := range args {
		pid, isPID, err := probe.ParsePID(arg)
		switch {
		case err != nil:
			return usageError{err}
		case isPID && (sidecar.PID != 0 || sidecar.Name != ""), !isPID && f.url != "":
			return usageErrorf("give one PID or --name, one URL, or one of each; the folder goes in --dir")
		case isPID:
			sidecar.PID = pid
		case !strings.Contains(arg, ":"):
			return usageErrorf("that is no PID, and no URL or host:port; for a process's name use --name, and for the folder --dir")
		default:
			f.url = arg
		}
	}
	if sidecar.PID == 0 && sidecar.Name == "" && f.url == "" {
		return usageErrorf("give a PID, --name or a URL to record")
	}
	return nil
}
