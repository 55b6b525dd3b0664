// Package trial makes the runs of a search with a real program: it sets the variables, caps and measures the process
// tree through package supervise, and reads the collector's trace.
package trial

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/cmd/internal/sizing/tune"
)

// A Program is a command to measure. It is a [tune.Runner]. Only Args and Machine are required.
type Program struct {
	Args    []string
	Machine *Machine

	Env     []string // to start from; see [Overridden]
	Stdin   string   // a file that each run reads from its start; "" for no input
	Silent  *Input   // takes the place of Stdin, if it begins before the first run has ended
	Prepare string   // a shell command to run before each run
	Output  *os.File // gets what the program prints; nil to discard it
	NoTrace bool     // leave GODEBUG alone, and do without the collector's figures
	Server  *Server  // nil for a command that ends by itself

	tmpfs int64 // the most that any run has added, since a later one may only overwrite its files
}

// Causes for which a run is ended.
var (
	errDeadline = errors.New("it passed its deadline")
	errKill     = errors.New("a process was killed")
)

// Run makes one run. It leaves no process behind, whatever it returns.
func (p *Program) Run(ctx context.Context, trial tune.Trial) (tune.Run, error) {
	if in := p.Silent; in != nil {
		p.Silent = nil
		return p.runBeforeInput(ctx, trial, in)
	}
	stdin, err := os.Open(cmp.Or(p.Stdin, os.DevNull))
	if err != nil {
		return tune.Run{}, err
	}
	defer stdin.Close()
	return p.run(ctx, trial, stdin)
}

func (p *Program) run(ctx context.Context, trial tune.Trial, stdin *os.File) (tune.Run, error) {
	began := time.Now()
	if p.Machine.ownsProcess {
		defer adoptOrphans()()
	}
	if err := p.prepare(ctx); err != nil {
		return tune.Run{}, err
	}
	if err := p.Server.checkFree(ctx); err != nil {
		return tune.Run{}, err
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd, log, release, err := p.command(trial)
	if err != nil {
		return tune.Run{}, err
	}
	cmd.Stdin, cmd.Adopted = stdin, p.Machine.ownsProcess && (p.Server == nil || !p.Server.DriveIsCommand)
	// A script may go on after its child's death, but the run has failed.
	cmd.OnWatchdogKill = func(supervise.Process, int64) { stop(errKill) }
	if trial.Deadline > 0 {
		defer time.AfterFunc(trial.Deadline, func() { stop(errDeadline) }).Stop()
	}

	var run tune.Run
	var result supervise.Result
	if p.Server != nil {
		run, result, err = p.Server.serve(running, cmd, func() { log.serving.Store(true) })
	} else {
		result, err = supervise.Run(running, cmd)
		run = outcomeOf(result)
	}
	release()
	switch {
	case ctx.Err() != nil:
		return run, ctx.Err()
	case err != nil && running.Err() == nil:
		return run, err
	// The kernel counts kills for a whole cgroup, which may hold other programs.
	case result.WatchdogKills > 0 || result.KernelKills > 0 && (p.Machine.Enforcer == Kernel || run.Outcome != tune.Finished):
		run.Outcome, run.Detail = tune.Killed, ""
	case err != nil && context.Cause(running) == errDeadline:
		run.Outcome, run.Detail = tune.TimedOut, ""
	}
	p.measure(&run, result, log)
	run.Spent = time.Since(began)
	return run, nil
}

// command returns the child of a trial. Its log is whole once release has returned.
func (p *Program) command(trial tune.Trial) (cmd supervise.Command, log *errorLog, release func(), err error) {
	cmd = supervise.Command{Args: p.Args, Env: p.environ(trial.Knobs), Cgroup: p.Machine.reader, EndLeftovers: true}
	var undo []func() error
	undoAll := func() {
		for _, step := range undo {
			_ = step() // Nothing of ours is written to these, and a cgroup that is still busy ends with its session.
		}
	}
	defer func() {
		if err != nil {
			undoAll()
		}
	}()

	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return cmd, nil, nil, err
	}
	undo = append(undo, null.Close)
	cmd.Stdout = null
	echo := io.Discard
	if p.Output != nil {
		cmd.Stdout, echo = p.Output, p.Output
	}
	log = &errorLog{echo: echo}
	var finish func() error
	if cmd.Stderr, finish, err = readLines(log.line); err != nil {
		return cmd, nil, nil, err
	}
	undo = append(undo, finish)
	if cmd.Cap, err = p.Machine.newCap(trial.Limit); err != nil {
		return cmd, nil, nil, err
	}
	undo = append(undo, cmd.Cap.Close)
	return cmd, log, undoAll, nil
}

func outcomeOf(result supervise.Result) tune.Run {
	if result.Status == 0 {
		return tune.Run{Outcome: tune.Finished}
	}
	return tune.Run{Outcome: tune.Failed, Detail: ending(result)}
}

func ending(result supervise.Result) string {
	if result.Signal != 0 {
		return fmt.Sprintf("signal %d (%v)", int(result.Signal), result.Signal)
	}
	return fmt.Sprintf("exit status %d", result.Status)
}

func (p *Program) measure(run *tune.Run, result supervise.Result, log *errorLog) {
	run.Elapsed, run.CPU = result.Elapsed, result.CPU
	run.Peak, run.PeakFiles, run.PeakIsBound = result.Peak, result.PeakFiles, result.PeakIsBound
	// The bound is our own size, which a load makes large. A server lives long enough to be seen.
	if run.PeakIsBound && p.Server != nil && result.Largest.Peak > 0 {
		run.Peak, run.PeakIsBound = result.Largest.Peak, false
	}
	// Go processes share no heap, so the sum is near the truth, and it misses fewer spikes.
	if sum := result.PeakHeldSum + result.PeakFiles; sum > run.Peak {
		run.Peak, run.PeakIsBound = sum, false
	}
	if p.Machine.CountsTmpfs {
		p.tmpfs = max(p.tmpfs, result.TmpfsGrowth)
		run.Peak += p.tmpfs
	}
	run.GC = log.collector()
	run.IsGo = run.GC.Traced || isGoBinary(p.Args[0])
	run.Governor = log.governor && governorIsOn(p.Env)
	if run.Outcome == tune.Failed || run.Outcome == tune.NotReady {
		run.Output = log.excerpt()
	}
}

func isGoBinary(name string) bool {
	path, _ := exec.LookPath(name) // A relative result comes with an error, and is the program all the same.
	_, err := buildinfo.ReadFile(path)
	return err == nil
}
