// Package supervise runs a child, measures its process tree from outside, and can cap its memory.
//
// [NewPlan] decides the child's settings and [NewCap] makes a limit real. [Run] runs a child and returns what it
// used; [Wrap] does so on behalf of a process that exists only to wrap the child; [Exec] replaces this process with it.
package supervise

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/headroom/headroom/cgroup"
)

// A Command is a child to run. Only Args is required.
type Command struct {
	Args []string // the program, looked for as a shell would, and its arguments
	Env  []string // nil for this process's

	Stdin, Stdout, Stderr *os.File // nil for this process's

	// Cgroup tells of the kernel's kills, and of use outside the tree. Nothing else may use it during the run.
	Cgroup *cgroup.Reader

	// Cap holds the tree to a limit.
	Cap *Cap

	// OnWatchdogKill is called, on a goroutine of its own, for each process that the watchdog ends.
	OnWatchdogKill func(victim Process, treeUse int64)

	// OnStart is given the child's PID, which under [Run] on Unix is also that of its process group. It must not block.
	OnStart func(pid int)

	// OnEnd is called by [Wrap] as soon as the child has ended, before anything that could hold up or skip the report.
	OnEnd func()

	// Describe may give a process of the tree a more telling name than its own, or else "". Only Linux calls it.
	Describe func(pid int, name string) string

	// EndLeftovers has [Run] kill the processes that outlive the child: its group, and on Linux any other that was seen.
	EndLeftovers bool

	// Adopted counts every new child of this process as part of the tree. It is for a subreaper that starts no other.
	Adopted bool
}

func (c Command) environ() []string {
	if c.Env == nil {
		return os.Environ()
	}
	return c.Env
}

func (c Command) streams() []*os.File {
	return []*os.File{cmp.Or(c.Stdin, os.Stdin), cmp.Or(c.Stdout, os.Stdout), cmp.Or(c.Stderr, os.Stderr)}
}

// A Process is one member of the child's tree.
type Process struct {
	Name string // as the process calls itself, so it may hold any byte; "" if it ended unseen
	Peak int64  // the most resident memory that it had, in bytes
}

// A Result is how a child ended and what its tree used. Sizes are in bytes.
type Result struct {
	Status int            // as a shell gives it: 128+N after signal N
	Signal syscall.Signal // the signal that ended the child, or 0

	Elapsed time.Duration
	CPU     time.Duration // of the child and of the descendants that were waited for

	Peak        int64 // the most memory resident in the tree at once, shared pages counted once; 0 if unknown
	PeakIsBound bool  // the tree was too small to measure, and Peak is only an upper bound
	PeakFiles   int64 // about how much of Peak was mapped files, which the kernel can drop
	PeakHeldSum int64 // the highest sum of the processes' undroppable memory: sampled more often, with shared pages in full
	CgroupPeak  int64 // the most unreclaimable memory seen under the kernel's limit, in the tree or not
	TmpfsGrowth int64 // the most that was added to tmpfs under that limit, and is not in Peak since no process mapped it
	Largest     Process

	KillsKnown     bool      // whether the kernel counts its kills where we can see
	KernelKills    int64     // processes in the child's cgroup that the kernel ended for lack of memory
	KernelVictims  []Process // for the first few of them, the member of the tree that vanished, if one was seen to
	WatchdogKills  int
	ChildOOMKilled bool // the child itself was ended for lack of memory, by the kernel or the watchdog
}

// A StartError says why a child could not be started.
type StartError struct {
	Program string
	Err     error
}

func (e *StartError) Error() string { return fmt.Sprintf("%s: %v", QuoteUnprintable(e.Program), e.Err) }

func (e *StartError) Unwrap() error { return e.Err }

// Status returns what a shell would exit with: 127 for a program that is not there, 126 for one that cannot be run.
func (e *StartError) Status() int {
	if errors.Is(e.Err, fs.ErrNotExist) {
		return 127
	}
	return 126
}

// notFound is fs.ErrNotExist in words that give the remedy.
type notFound string

func (n notFound) Error() string      { return string(n) }
func (notFound) Is(target error) bool { return target == fs.ErrNotExist }

const errNotInPath = notFound("command not found; check the name and PATH, or give the program's path")
