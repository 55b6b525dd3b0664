package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/supervise"
)

type runFlags struct {
	limit                string
	enforce, exec, quiet bool
}

func newRunCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run [--limit SIZE] [--enforce] [--exec] [--quiet] -- COMMAND [ARG...]",
		Short: "Run a Go binary that cannot be rebuilt inside a memory limit",
		Long: `Run sets GOMEMLIMIT for a command, from the container's limit or from --limit,
and watches its processes. At the end it prints their peak memory, their CPU
and any OOM kill to stderr. Input, output, the terminal, signals and the exit
status pass through.

The setting is fixed at the start. A program that can be rebuilt does better
by importing github.com/headroom/headroom/auto.`,
		Example: `  headroom run -- ./server --port 8080
  headroom run --limit 512MiB --enforce -- ./import big.csv`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			supervise.SurviveBrokenPipes()
			request, err := flags.request(cmd, args)
			if err != nil {
				return err
			}
			err = flags.run(request, args, cmd.ErrOrStderr())
			if notStarted, ok := errors.AsType[*supervise.StartError](err); ok {
				fmt.Fprintf(cmd.ErrOrStderr(), "headroom: %v\n", err)
				return exitStatus(notStarted.Status())
			}
			return err
		},
	}
	cmd.Flags().SetInterspersed(false) // Flags after the command are the command's.
	cmd.Flags().StringVar(&flags.limit, "limit", "", "a `SIZE` like 512MiB, or a share like 80% of the limit found")
	cmd.Flags().BoolVar(&flags.enforce, "enforce", false, "kill at the limit, by a cgroup or else a watchdog")
	cmd.Flags().BoolVar(&flags.exec, "exec", false, "become the command: no wrapper, and no summary")
	cmd.Flags().BoolVarP(&flags.quiet, "quiet", "q", false, "print only errors and OOM kills")
	return cmd
}

// request checks the call.
func (f runFlags) request(cmd *cobra.Command, args []string) (supervise.Request, error) {
	request := supervise.Request{Enforce: f.enforce, Env: os.Environ()}
	switch {
	case len(args) == 0:
		return request, usageErrorf("no command to run; name one, like: headroom run -- ./app")
	case f.enforce && f.exec:
		return request, usageErrorf("--enforce needs the wrapper that --exec removes; use one of them")
	case f.enforce && runtime.GOOS != "linux":
		return request, usageErrorf("--enforce works only on Linux; leave it out")
	}
	if cmd.Flags().Changed("limit") {
		var err error
		if request.Limit, err = config.ParseLimit(f.limit); err != nil {
			return request, usageErrorf("--limit: %w", err)
		}
	}
	var errs []error
	// Turning headroom off must work even when the other variables are the trouble.
	if request.Config, errs = config.FromEnv(os.Getenv); len(errs) > 0 && request.Config.Mode != config.Off {
		return request, usageError{errors.Join(errs...)}
	}
	return request, nil
}

// run returns only if it fails: otherwise the process ends as the child did.
func (f runFlags) run(request supervise.Request, args []string, stderr io.Writer) error {
	child := supervise.Command{Args: args}
	if request.Config.Mode == config.Off {
		if os.Getpid() == 1 && !f.exec {
			// A container still needs its orphans reaped and its SIGTERM delivered.
			return supervise.StandIn(child, func(supervise.Result) {})
		}
		return supervise.Exec(child)
	}

	reader, err := cgroup.Open("")
	if err != nil {
		return unreadableLimit(err)
	}
	defer reader.Close()
	if request.Found, err = reader.Read(); err != nil {
		return unreadableLimit(err)
	}
	plan, err := supervise.NewPlan(request)
	if err != nil {
		return usageError{err}
	}
	child.Env, child.Cgroup = plan.Env, reader

	if plan.Cap > 0 {
		if request.Found.Source == cgroup.Host {
			supervise.RestartInScope(reader.Group())
		}
		if child.Cap, err = supervise.NewCap(plan.Cap, reader.Group()); err != nil {
			return err
		}
		defer child.Cap.Close()
		plan.Notes = append(plan.Notes, supervise.Note{Level: config.LogInfo, Text: child.Cap.String()})
	}

	level := request.Config.Log
	if f.quiet {
		level = min(level, config.LogWarn)
	} else {
		printNotes(stderr, level, plan.Notes...)
	}
	if f.exec {
		return supervise.Exec(child)
	}

	// The wrapper shares the child's limit, and has inherited settings that were meant for the child.
	debug.SetGCPercent(25)
	debug.SetMemoryLimit(math.MaxInt64)

	child.OnWatchdogKill = func(victim supervise.Process, treeUse int64) {
		printNotes(stderr, level, plan.WatchdogNote(victim, treeUse))
	}
	return supervise.StandIn(child, func(result supervise.Result) {
		notes := plan.Summary(result)
		if err := child.Cap.Close(); err != nil {
			notes = append(notes, supervise.Note{Level: config.LogInfo, Text: err.Error()})
		}
		printNotes(stderr, level, notes...)
	})
}

func unreadableLimit(err error) error {
	return usageErrorf("cannot read the memory limit: %w; HEADROOM=off runs the command without it", err)
}

func printNotes(w io.Writer, level config.LogLevel, notes ...supervise.Note) {
	for _, note := range notes {
		if note.Level <= level {
			fmt.Fprintf(w, "headroom: %s\n", note.Text)
		}
	}
}
