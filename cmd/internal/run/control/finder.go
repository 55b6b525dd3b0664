package control

import (
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/internal/kernel"
)

const (
	// maxPrograms bounds the memory and the descriptors that a Finder holds.
	maxPrograms = 64
	// In the midst of an exec nothing validates, so one failure to open a process says little.
	maxFailures = 3
	// maxWaits is for a runtime that never starts.
	maxWaits = 200
)

// A Finder follows this process's descendants, and keeps their Go programs open. It is not safe for concurrent use.
type Finder struct {
	// Refused, if set, is told once of each Go program that cannot be opened, with a name that may hold any byte.
	Refused func(name string, err error)

	permit   *Permit
	tree     *kernel.Tree
	programs map[int]*Program
	passed   map[int]identity // processes that are not to be opened until they change
}

// An identity changes with the owner of a PID, and with its executable.
type identity struct {
	started  time.Duration
	exe      os.FileInfo // nil if it is closed to us
	failures int         // to open it
	waits    int         // for its runtime
}

func (a identity) same(b identity) bool {
	return a.started == b.started && (a.exe == nil && b.exe == nil || os.SameFile(a.exe, b.exe))
}

// NewFinder must be called before the child starts: what runs by then is left alone, even a child of this process.
func NewFinder(permit *Permit) *Finder {
	f := &Finder{permit: permit, tree: kernel.System.NewTree(), programs: map[int]*Program{}, passed: map[int]identity{}}
	f.tree.ExcludeRunning()
	f.tree.AddChildrenOf(os.Getpid())
	return f
}

// Update returns the Go programs that run now, in order of PID. A Program that it returned before and leaves out now has
// ended or called exec, and is closed. starting is whether some process may soon become one.
func (f *Finder) Update() (programs []*Program, starting bool) {
	f.tree.Update()
	maps.DeleteFunc(f.passed, func(pid int, _ identity) bool { _, alive := f.tree.Members[pid]; return !alive })
	for pid, program := range f.programs {
		if _, err := program.Figures(); err != nil {
			program.Close()
			delete(f.programs, pid)
		}
	}
	for _, pid := range f.Descendants() {
		if stat := f.tree.Members[pid]; f.programs[pid] == nil && !stat.Dead && !stat.ForkedOnly && len(f.programs) < maxPrograms {
			starting = f.open(pid, stat) || starting
		}
		if program := f.programs[pid]; program != nil {
			programs = append(programs, program)
		}
	}
	return programs, starting
}

func (f *Finder) open(pid int, stat kernel.Stat) (starting bool) {
	now := identity{started: stat.Started}
	now.exe, _ = os.Stat(kernel.System.Proc(pid).Path("exe"))
	if before := f.passed[pid]; before.same(now) {
		now = before
	}
	if now.failures == maxFailures {
		return false
	}
	program, err := f.permit.Open(pid)
	switch {
	case err == nil:
		f.programs[pid] = program
		return false
	case errors.Is(err, inspect.ErrStarting) && now.waits < maxWaits:
		now.waits++
		f.passed[pid] = now
		return true
	case errors.Is(err, inspect.ErrExited), errors.Is(err, inspect.ErrNoProcess):
		return false
	}
	// The files of one that has begun to exit are root's.
	if _, err := kernel.System.Proc(pid).Status(); err != nil {
		return false
	}
	if now.failures++; errors.Is(err, inspect.ErrNotGo) && now.exe != nil {
		now.failures = maxFailures
	}
	if f.passed[pid] = now; now.failures < maxFailures {
		return true
	}
	if f.Refused != nil && !errors.Is(err, inspect.ErrNotGo) && !errors.Is(err, ErrNotOurs) {
		f.Refused(stat.Name, err)
	}
	return false
}

// Descendants returns the PIDs of all descendants, Go or not, as of the last Update.
func (f *Finder) Descendants() []int { return slices.Sorted(maps.Keys(f.tree.Members)) }

// Close closes every Program. It restores nothing.
func (f *Finder) Close() {
	for _, program := range f.programs {
		program.Close()
	}
	clear(f.programs)
}
