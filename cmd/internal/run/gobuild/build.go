package gobuild

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/headroom/headroom/cmd/internal/run/environ"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/policy"
)

// The variables by which this program, started again below the command, finds the Build.
const (
	queueVariable   = "HEADROOM_RUN_USHER"  // the socket where tools wait for room
	budgetVariable  = "HEADROOM_RUN_BUDGET" // in bytes
	shimDirVariable = "HEADROOM_RUN_GO"     // that was put first in PATH
)

// A Build is a command that runs the go command.
type Build struct {
	queue   *toolQueue
	shimDir string
}

// Prepare changes cmd, whose Env must be the plan's, so that its builds fit the plan. With staying, this process will wrap
// the command, and must call Close after it. What cannot be arranged is left out, with a note in the plan.
func Prepare(cmd *supervise.Command, plan *supervise.Plan, settings config.Config, staying bool) *Build {
	b := new(Build)
	direct := isGo(cmd.Args[0])
	switch {
	case plan.Budget == 0 || !direct && !staying:
		return b
	case settings.Mode == config.Observe:
		if f := newCall(cmd.Args, cmd.Env, plan.Budget, staying && runtime.GOOS == "linux").fit(); direct && f.jobs > 0 {
			plan.Notes.Add(config.LogInfo, "HEADROOM=observe: would see that %v", f)
		}
		return b
	}
	if staying && runtime.GOOS == "linux" {
		b.listen(cmd, plan, settings)
	}
	if !direct {
		if err := b.installShim(cmd, plan.Budget); err != nil {
			plan.Notes.Add(config.LogWarn, "cannot fit the go commands that this one starts: %v; run go itself, or set TMPDIR", err)
		}
		return b
	}
	if f := newCall(cmd.Args, cmd.Env, plan.Budget, b.queue != nil).fit(); f.jobs > 0 {
		cmd.Args, cmd.Env, plan.MemoryLimit = f.args, f.env, environ.Get(f.env, "GOMEMLIMIT")
		plan.Notes.Add(config.LogInfo, "%v", f)
	}
	return b
}

func (b *Build) listen(cmd *supervise.Command, plan *supervise.Plan, settings config.Config) {
	fair := plan.Budget / int64(runtime.GOMAXPROCS(0)+1)
	q, err := newToolQueue(plan.Limit, memoryState{ceiling: policy.Fixed(plan.Limit, 0, settings.Reserve), fair: fair})
	if err != nil {
		plan.Notes.Add(config.LogWarn, "compilers will not wait for room: %v", err)
		return
	}
	b.queue, cmd.Env = q, environ.With(cmd.Env, queueVariable, q.address)
	others := cmd.OnStart
	cmd.OnStart = func(pid int) {
		if others != nil {
			others(pid)
		}
		go q.serve(pid)
	}
}

// installShim puts a link to this program, named go, first in the command's PATH. GOFLAGS would be simpler, but a
// Makefile's "GOFLAGS ?=" would then yield to ours, and the build would change.
func (b *Build) installShim(cmd *supervise.Command, budget int64) error {
	search := environ.Get(cmd.Env, "PATH")
	if runtime.GOOS == "windows" || findGo(search) == "" {
		return nil // a script that looks for go must not find one that is not there
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if b.shimDir, err = os.MkdirTemp("", "headroom-go-"); err != nil {
		return err
	}
	if err := os.Symlink(self, filepath.Join(b.shimDir, "go")); err != nil {
		return err
	}
	cmd.Env = environ.With(cmd.Env, "PATH", b.shimDir+string(filepath.ListSeparator)+search)
	cmd.Env = environ.With(environ.With(cmd.Env, shimDirVariable, b.shimDir), budgetVariable, strconv.FormatInt(budget, 10))
	return nil
}

// Close removes what Prepare made.
func (b *Build) Close() {
	if b.queue != nil {
		b.queue.close()
	}
	if b.shimDir != "" {
		_ = os.RemoveAll(b.shimDir) // one link in the temporary folder is not worth a message
	}
}

// Advice returns what to say after a kill.
func (b *Build) Advice(result supervise.Result) []supervise.Note {
	if result.KernelKills == 0 && result.WatchdogKills == 0 {
		return nil
	}
	return []supervise.Note{{Level: config.LogInfo,
		Text: "if it ran beside others, give go -p 1; for a test, also -parallel 1; if it ran alone, it needs a larger limit"}}
}
