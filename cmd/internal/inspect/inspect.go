// Package inspect reads a running Go process from outside, through /proc/PID/mem: the runtime's figures, the
// allocation profile, the goroutines, and what holds the heap.
//
// It needs no change to the program and no symbols, and knows Go 1.19 to 1.27 on linux/amd64 and linux/arm64. It only
// reads. Names, types, counts and sizes leave the process; no value from its memory does. Names come from an untrusted
// executable, but hold no control characters.
package inspect

import (
	"context"
	"errors"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
)

// Every error of this package names its cause and remedy, and most wrap one of these.
var (
	ErrNoProcess   = errors.New("no such process")
	ErrExited      = errors.New("the process has exited or started another program")
	ErrPermission  = errors.New("permission denied")
	ErrNotGo       = errors.New("not a Go program")
	ErrUnsupported = errors.New("not supported")                      // the system, the Go version, or a layout that did not validate
	ErrStarting    = errors.New("the Go runtime has not started yet") // try again in a moment
)

type (
	// A Frame is a line of a function. In JSON it is the doctor's location.
	Frame = gobin.Frame
	// A Stack has the innermost call first.
	Stack = gobin.Stack
	// Figures are the runtime's own counters at one moment.
	Figures = goruntime.Figures
	// Controls are the addresses of the runtime's settings.
	Controls = goruntime.Controls
)

// A Process is an open Go process. It is not safe for concurrent use.
type Process struct{}

// Open finds the Go runtime in a process, which takes some milliseconds. The Process stays bound to that program: after
// an exit or an exec, its methods return [ErrExited].
func Open(pid int) (*Process, error) { return nil, ErrUnsupported }

// Close releases the process's files.
func (p *Process) Close() error { return nil }

// Program describes the executable.
func (p *Process) Program() Program { return Program{} }

// Figures reads the runtime's counters. It is cheap enough for a sampler.
func (p *Process) Figures() (Figures, error) { return Figures{}, ErrUnsupported }

// Controls returns where the runtime keeps its settings, for a supervisor that steers its own child.
func (p *Process) Controls() Controls { return Controls{} }

// Profile reads the allocation profile, which has what the program's own /debug/pprof/heap would.
func (p *Process) Profile() (*Profile, error) { return nil, ErrUnsupported }

// Goroutines reads the program's goroutines, grouped by state, stack and creator, the largest group first.
func (p *Process) Goroutines() ([]Goroutines, error) { return nil, ErrUnsupported }

// Options change how [Process.Heap] reads.
type Options struct {
	// Stop pauses the program while its memory is read, for an exact answer. The kernel resumes it if we die.
	Stop bool
	// Progress, if not nil, is called now and then on the caller's goroutine, and must return quickly.
	Progress func(Progress)
}

// Progress tells how far [Process.Heap] has come.
type Progress struct {
	Phase       string // in words for a person, such as "reading the heap"
	Done, Total int64  // of this phase, in bytes of heap; Total is an estimate, and 0 if there is none
}

// Heap walks the heap from its roots and reports what holds it.
func (p *Process) Heap(ctx context.Context, options Options) (*Report, error) {
	return nil, ErrUnsupported
}
