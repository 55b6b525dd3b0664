package record

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/cmd/internal/run/environ"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/recording"
)

// A Child records a command that package supervise runs. Nothing that goes wrong with it reaches the command.
type Child struct {
	opts    Options
	program string
	message terminationLog

	untraceable bool

	pipe  *tracePipe // nil without gctrace
	ended chan struct{}
	run   *run

	outcome outcome
}

// NewChild prepares to record cmd, which it changes and whose Env must be set. With gctrace, the command's standard error
// passes through this process, which takes the runtime's lines out of it.
func NewChild(opts Options, cmd *supervise.Command, gctrace bool) *Child {
	c := &Child{opts: opts, program: filepath.Base(cmd.Args[0]), message: terminationLog{path: opts.TerminationLog}, ended: make(chan struct{})}
	c.untraceable = opts.MayPause && !mayTrace()
	c.opts.MayPause = opts.MayPause && !c.untraceable
	var theirs bool
	if gctrace {
		var err error
		if c.pipe, err = newTracePipe(); err != nil {
			c.pipe = nil
			opts.Warn(fmt.Sprintf("recording without gctrace, for lack of a pipe: %v", err))
		} else {
			cmd.Env, theirs = withGCTrace(cmd.Env)
			cmd.Stderr = c.pipe.childEnd
		}
	}
	env, others := cmd.Env, cmd.OnStart
	cmd.OnStart = func(pid int) {
		if others != nil {
			others(pid)
		}
		c.start(pid, env)
		if c.pipe != nil {
			c.pipe.childEnd.Close()
			go c.pipe.relay(os.Stderr, theirs, func(line string) { c.opts.safely(func() { c.run.addTraceLine(line) }) }, c.ended)
		}
	}
	return c
}

// withGCTrace turns gctrace on, unless the user has.
func withGCTrace(env []string) (_ []string, theirs bool) {
	settings := environ.Get(env, "GODEBUG")
	for setting := range strings.SplitSeq(settings, ",") {
		if value, ok := strings.CutPrefix(setting, "gctrace="); ok {
			theirs = value != "0" && value != ""
		}
	}
	if !theirs {
		env = environ.With(env, "GODEBUG", strings.TrimPrefix(settings+",gctrace=1", ","))
	}
	return env, theirs
}

// ReportLastRun writes the verdict on the last run to w and to the termination log, if that run ran out of memory.
// The log is read when this run ends, which may be by a kill that leaves no time to write.
func (c *Child) ReportLastRun(w io.Writer) {
	if text := lastVerdict(c.opts.Dir, c.program); text != "" {
		fmt.Fprintln(w, text)
		c.message.write(text)
		debug.FreeOSMemory() // the command will share our limit
	}
}

func (c *Child) start(pid int, env []string) {
	head := recording.Header{Program: c.program, PID: pid}
	var process *probe.Process
	if !kernel.System.ShowsSelf() {
		go c.opts.Warn("cannot record the command's memory, since /proc does not show it; mount proc there")
	} else if process, _ = probe.OpenProcess(pid); process != nil { // or it has ended already
		head.Go = process.Go
	}
	c.run = startRun(c.opts, head)
	c.run.noteSettings(env)
	if c.untraceable {
		c.run.event("skipped", "all pauses for evidence: seccomp refuses ptrace")
	}
	if process == nil {
		return
	}
	process.Limit, c.run.wraps = c.opts.Limit, true
	c.run.inspect(func(string) {}) // many commands are not Go, and the recording tells of the gap
	c.run.spawn(func() {
		defer process.Close()
		c.run.sampleProcess(process)
	})
	if c.opts.Server != nil {
		c.run.spawn(c.run.pollServer)
	}
}

// Stop ends the recording of a command that has ended, and returns when all of its standard error has been passed on.
func (c *Child) Stop(result supervise.Result) {
	close(c.ended)
	if c.pipe != nil {
		// The last collections belong in the recording, but a stderr that nobody reads must not keep its end from it.
		runWithTimeout(time.Second, c.pipe.wait)
		defer c.pipe.wait()
	}
	c.run.stop()
	kills := result.KernelKills + int64(result.WatchdogKills)
	// An entry script passes its program's death on as a status.
	end := recording.End{Status: int64(result.Status), Gone: true, OOMKilled: result.ChildOOMKilled || kills > 0 && result.Status == 137}
	c.outcome = c.run.finish(end, kills, result.KillsKnown)
}

// ReportEnd writes the verdict to w and to the termination log, if a process was killed for lack of memory, and else takes
// the last run's out of that log. Call it after Stop.
func (c *Child) ReportEnd(w io.Writer) {
	if pauses := c.run.pauses.Load(); pauses > 0 {
		times := map[bool]string{true: "once", false: fmt.Sprint(pauses, " times")}[pauses == 1]
		fmt.Fprintf(w, "headroom: the recording paused the command %s near its limit, for %v\n", times, time.Duration(c.run.paused.Load()).Round(time.Millisecond))
	}
	text := ""
	if c.outcome.died {
		text = c.outcome.heading(c.program) + c.outcome.verdict()
	}
	c.message.write(text)
	fmt.Fprint(w, text)
}

func (e outcome) heading(program string) string {
	if e.dir == "" {
		return fmt.Sprintf("headroom: the verdict on %s, from a few samples, since it could not be recorded\n", tty.Safe(program))
	}
	return fmt.Sprintf("headroom: the verdict on %s, whose recording is %s\n", tty.Safe(program), tty.Safe(e.dir))
}
