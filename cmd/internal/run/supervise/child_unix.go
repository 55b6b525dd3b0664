//go:build unix

package supervise

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Run runs the command in a process group of its own and waits for it. When ctx ends, it kills that group and
// returns the result so far with ctx's error. A failure to start is a [*StartError].
func Run(ctx context.Context, cmd Command) (Result, error) {
	child := newChild(cmd, false)
	if err := child.start(); err != nil {
		return Result{}, err
	}
	defer child.watcher.notices.Wait()
	if cmd.OnStart != nil {
		cmd.OnStart(child.pid)
	}
	if cmd.EndLeftovers {
		defer child.endLeftovers()
	}

	cancelled := ctx.Done()
	for !child.ended {
		select {
		case <-child.changed:
			child.reap()
		case <-cancelled:
			_ = syscall.Kill(-child.pid, syscall.SIGKILL) // Fails only if the child has left its group.
			child.signal(syscall.SIGKILL)
			cancelled = nil
		}
	}
	result, err := child.finish()
	if err == nil && cancelled == nil {
		err = ctx.Err()
	}
	return result, err
}

// A child is one run of a command. One goroutine starts, signals and reaps it, so a signal can never reach a later
// owner of its PID.
type child struct {
	cmd      Command
	pid      int
	wrapping bool           // it shares our process group, and its orphans become our children
	changed  chan os.Signal // SIGCHLD
	started  time.Time
	watcher  *watcher

	stoppedBy syscall.Signal // 0 while it runs
	ended     bool
	status    syscall.WaitStatus
	waitErr   error
	cpu       time.Duration
	maxRSS    int64
}

func newChild(cmd Command, wrapping bool) *child {
	return &child{cmd: cmd, wrapping: wrapping, changed: make(chan os.Signal, 1), watcher: newWatcher(cmd, wrapping)}
}

func (c *child) start() error {
	attr := &syscall.ProcAttr{Env: c.cmd.environ(), Sys: childAttributes(c.cmd.Cap)}
	// A wrapper shares its group, so that the terminal, pipelines and scripts see the child as part of the job.
	attr.Sys.Setpgid = !c.wrapping
	for _, stream := range c.cmd.streams() {
		attr.Files = append(attr.Files, stream.Fd())
	}

	signal.Notify(c.changed, syscall.SIGCHLD)
	// The parent-death signal follows the thread that forked, so that thread must outlive the child.
	runtime.LockOSThread()
	c.started = time.Now()
	err := launch(c.cmd.Args, func(path string, args []string) (err error) {
		c.pid, err = syscall.ForkExec(path, args, attr)
		return err
	})
	if err != nil {
		c.release()
		return err
	}
	c.watcher.start(c.pid)
	return nil
}

func (c *child) release() {
	runtime.UnlockOSThread()
	signal.Stop(c.changed)
}

func (c *child) signal(sig syscall.Signal) {
	if !c.ended {
		_ = syscall.Kill(c.pid, sig) // A child that became another user refuses it, as it would from the sender.
	}
}

// reap takes in every change of state that is waiting, without blocking.
func (c *child) reap() {
	if waits.TryRLock() {
		defer waits.RUnlock()
		c.reapUnheld()
	}
}

// reapUnheld is reap for a caller that keeps [HoldWaits] out.
func (c *child) reapUnheld() {
	if c.ended {
		return
	}
	c.watcher.statChild()
	target := c.pid
	if c.wrapping {
		target = -1
	}
	for {
		var status syscall.WaitStatus
		var usage syscall.Rusage
		pid, err := syscall.Wait4(target, &status, syscall.WNOHANG|syscall.WUNTRACED|unix.WCONTINUED, &usage)
		if err == syscall.EINTR {
			continue
		}
		if err != nil && !c.ended {
			c.ended, c.waitErr = true, fmt.Errorf("waiting for process %d: %w", c.pid, err)
		}
		if pid <= 0 {
			return
		}
		c.record(pid, status, &usage)
	}
}

func (c *child) record(pid int, status syscall.WaitStatus, usage *syscall.Rusage) {
	if !status.Exited() && !status.Signaled() {
		if pid == c.pid {
			c.stoppedBy = max(status.StopSignal(), 0)
		}
		return
	}
	c.cpu += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	if pid == c.pid {
		c.ended, c.status = true, status
		c.maxRSS = int64(usage.Maxrss)
		if runtime.GOOS != "darwin" {
			c.maxRSS *= 1024
		}
	}
}

func (c *child) finish() (Result, error) {
	c.release()
	result := Result{Status: c.status.ExitStatus(), Elapsed: time.Since(c.started), CPU: c.cpu}
	if c.status.Signaled() {
		result.Signal = c.status.Signal()
		result.Status = 128 + int(result.Signal)
	}
	c.watcher.finish(&result, c.maxRSS)
	return result, c.waitErr
}
