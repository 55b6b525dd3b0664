package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/cmd/internal/observe/record"
	"github.com/headroom/headroom/cmd/internal/run/gobuild"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/config"
)

type runFlags struct {
	limit                string
	enforce, exec, quiet bool
	build, gctrace       bool
	batch, fixed         bool
	recording            recordFlags
}

func newRunCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run [--limit SIZE] [--batch] [--enforce] [--record DIR] [FLAG...] -- COMMAND [ARG...]",
		Short: "Run a Go binary that cannot be rebuilt inside a memory limit",
		Long: `Run sets GOMEMLIMIT for a command, from the container's limit or from --limit,
and watches its processes. At the end it prints their peak memory, their CPU
and any OOM kill to stderr. Input, output, the terminal, signals and the exit
status pass through.

With --record it keeps a recording that outlives a kill, and prints the
doctor's verdict when the command runs out of memory, or at its next start.

Under the go command, or a make or script that starts it, run also fits the
number of compilers, linkers and tests at once, and their memory, to the limit.

On Linux it then steers each Go program among them, by writing the runtime's
settings in its memory: it moves the memory limit as other use comes and goes,
and stops the world to collect when the program would otherwise be killed.
With --fixed it never writes.`,
		Example: `  headroom run -- ./server --port 8080
  headroom run --batch -- golangci-lint run
  headroom run --limit 512MiB --enforce -- ./import big.csv
  headroom run --record /var/lib/headroom --pprof localhost:6060 -- ./server
  headroom run -- go test ./...`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			supervise.SurviveBrokenPipes()
			request, err := flags.request(cmd, args)
			if err != nil {
				return err
			}
			recording, err := flags.recordOptions(cmd)
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("build") {
				flags.build = gobuild.Likely(args)
			}
			err = flags.run(request, recording, args, cmd.ErrOrStderr())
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
	cmd.Flags().BoolVar(&flags.batch, "batch", false, "trade pauses and spare memory for CPU (Linux)")
	cmd.Flags().BoolVar(&flags.fixed, "fixed", false, "set the environment, and never write to the command's memory")
	cmd.Flags().BoolVar(&flags.exec, "exec", false, "become the command: no wrapper, and no summary")
	cmd.Flags().BoolVarP(&flags.quiet, "quiet", "q", false, "print only errors and OOM kills")
	cmd.Flags().BoolVar(&flags.build, "build", false, "fit the go commands that COMMAND starts; on by itself for go, make and the like")
	cmd.Flags().StringVar(&flags.recording.dir, "record", "", "keep a recording in `DIR`, and give the verdict on a kill (Linux)")
	cmd.Flags().BoolVar(&flags.gctrace, "gctrace", false, "with --record: also record each collection, from the command's stderr")
	cmd.Flags().StringVar(&flags.recording.url, "pprof", "", "with --record: take figures and profiles from the command's net/http/pprof at `URL`")
	flags.recording.addShared(cmd)
	return cmd
}

// recordOptions checks the flags of --record. Its Dir is "" without it.
func (f runFlags) recordOptions(cmd *cobra.Command) (record.Options, error) {
	switch given := cmd.Flags().Changed; {
	case !given("record"):
		for _, name := range []string{"gctrace", "pprof", "budget", "termination-log"} {
			if given(name) {
				return record.Options{}, usageErrorf("--%s is for a recording; add --record DIR", name)
			}
		}
		return record.Options{}, nil
	case f.recording.dir == "" || f.recording.dir == "--":
		return record.Options{}, usageErrorf("--record needs a folder, like --record /var/lib/headroom")
	case f.exec:
		return record.Options{}, usageErrorf("--record needs the wrapper that --exec removes; use one of them")
	case runtime.GOOS != "linux":
		return record.Options{}, usageErrorf("--record works only on Linux; here, use: headroom record URL")
	}
	return f.recording.options(cmd)
}

// request checks the call.
func (f runFlags) request(cmd *cobra.Command, args []string) (supervise.Request, error) {
	request := supervise.Request{Enforce: f.enforce, Env: os.Environ()}
	switch {
	case len(args) == 0:
		return request, usageErrorf("no command to run; name one, like: headroom run -- ./app")
	case f.enforce && f.exec:
		return request, usageErrorf("--enforce needs the wrapper that --exec removes; use one of them")
	case f.batch && f.exec:
		return request, usageErrorf("--batch needs the wrapper that --exec removes; use one of them")
	case f.batch && f.fixed:
		return request, usageErrorf("--batch writes to the command, which --fixed forbids; use one of them")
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
	request.Config, errs = config.FromEnv(os.Getenv)
	// A misspelt mode must not keep a server from starting. Its error comes first.
	if len(errs) > 0 && strings.HasPrefix(errs[0].Error(), config.ModeVariable+":") {
		printNotes(cmd.ErrOrStderr(), request.Config.Log, supervise.Note{Level: config.LogWarn, Text: errs[0].Error() + "; taking it as observe"})
		errs = errs[1:]
	}
	// Turning headroom off must work even when the other variables are the trouble.
	if len(errs) > 0 && request.Config.Mode != config.Off {
		return request, usageError{errors.Join(errs...)}
	}
	return request, nil
}

// run returns only if it fails: otherwise the process ends as the child did.
func (f runFlags) run(request supervise.Request, recording record.Options, args []string, stderr io.Writer) error {
	child := supervise.Command{Args: args}
	if request.Config.Mode == config.Off {
		if os.Getpid() == 1 && !f.exec {
			// A container still needs its orphans reaped and its SIGTERM delivered.
			return supervise.Wrap(child, func(supervise.Result) {})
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
	child.Env, child.Cgroup, child.Describe = plan.Env, reader, gobuild.Describe

	if plan.Cap > 0 {
		if request.Found.Source == cgroup.Host {
			supervise.RestartInScope(reader.Group())
		}
		if child.Cap, err = supervise.NewCap(plan.Cap, reader.Group()); err != nil {
			return err
		}
		defer child.Cap.Close()
		plan.Notes.Add(config.LogInfo, "%v", child.Cap)
	}

	var build *gobuild.Build
	if f.build {
		build = gobuild.Prepare(&child, &plan, request.Config, !f.exec)
		defer build.Close()
	}

	level := request.Config.Log
	if f.quiet {
		level = min(level, config.LogWarn)
	}
	steerer := f.steer(request, &plan, &child, func(note supervise.Note) { printNotes(stderr, level, note) })
	if !f.quiet {
		printNotes(stderr, level, plan.Notes...)
	}
	if f.exec {
		return supervise.Exec(child)
	}

	// The wrapper shares the child's limit, and has inherited settings that were meant for the child.
	runtime.MemProfileRate = 0
	debug.SetGCPercent(25)
	debug.SetMemoryLimit(math.MaxInt64)
	if recording.Dir == "" && build == nil {
		runtime.GOMAXPROCS(1) // with more, each of its timers wakes a second thread
	} else if build == nil {
		runtime.GOMAXPROCS(2) // one for a capture, and one to watch the program meanwhile; each more holds memory
	}

	child.OnWatchdogKill = func(victim supervise.Process, treeUse int64) {
		printNotes(stderr, level, plan.WatchdogNote(victim, treeUse))
	}
	// Trouble with a recording is a warning, and so is a verdict.
	var recorder *record.Child
	warnings := stderr
	if level < config.LogWarn {
		warnings = io.Discard
	}
	if recording.Dir != "" {
		recording.Warn = func(text string) { fmt.Fprintf(warnings, "headroom: %s\n", tty.Safe(text)) }
		if plan.Source != cgroup.Host {
			recording.Limit = plan.Limit
		}
		recording.Permit, recording.Enforced = steerer.Permit(), plan.Cap > 0
		recording.MayPause = !f.fixed && request.Config.Mode != config.Observe
		recording.Inform = func(text string) {
			if !f.quiet {
				printNotes(stderr, level, supervise.Note{Level: config.LogInfo, Text: text})
			}
		}
		recorder = record.NewChild(recording, &child, f.gctrace)
		recorder.ReportLastRun(warnings)
	}
	return supervise.Wrap(child, func(result supervise.Result) {
		notes := append(plan.Summary(result), steerer.Summary()...)
		if build != nil {
			build.Close()
			notes = append(notes, build.Advice(result)...)
		}
		if recorder != nil {
			recorder.Stop(result)
			defer recorder.ReportEnd(warnings)
		}
		if err := child.Cap.Close(); err != nil {
			notes.Add(config.LogInfo, "%v", err)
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
