package probe

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/observe/inspected"
	"github.com/headroom/headroom/internal/recording"
)

var (
	// ErrNoRuntime is in every error of [Runtime.Open].
	ErrNoRuntime = errors.New("no figures from the Go runtime")
	// ErrNotYet means that the program is starting or ending, so that it is not worth a word.
	ErrNotYet = fmt.Errorf("%w yet", ErrNoRuntime)
)

// A Runtime reads the Go runtime from the memory of a process, which does nothing for it and is never paused.
// It is safe for concurrent use.
type Runtime struct {
	pid       int
	closed    atomic.Bool
	last      atomic.Pointer[recording.Sample]
	heapPages atomic.Int64

	mu      sync.Mutex
	process *inspect.Process // nil until it is open
	refusal error            // that waiting will not change
}

// Runtime returns that of the program which the process runs now. The Process closes it.
func (p *Process) Runtime() *Runtime {
	if p.runtime == nil {
		p.runtime = &Runtime{pid: p.PID}
	}
	return p.runtime
}

// closeRuntime does not wait for an Open.
func (p *Process) closeRuntime() {
	if r := p.runtime; r != nil {
		p.runtime = nil
		r.closed.Store(true)
		go func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.drop()
		}()
	}
}

func (r *Runtime) drop() {
	if r.process != nil {
		r.process.Close()
		r.process = nil
	}
	r.last.Store(nil)
}

// Open finds the runtime, unless it has already or was refused. That takes longer than a sample may.
func (r *Runtime) Open() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.open()
}

func (r *Runtime) open() (err error) {
	switch {
	case r.closed.Load():
		return ErrNotYet
	case r.process != nil || r.refusal != nil:
		return r.refusal
	}
	if r.process, err = inspect.Open(r.pid); err == nil {
		_, err = r.process.Figures()
		r.process.Trim()
	}
	if err == nil {
		return nil
	}
	r.drop()
	if errors.Is(err, inspect.ErrStarting) || errors.Is(err, inspect.ErrExited) || errors.Is(err, inspect.ErrNoProcess) {
		return ErrNotYet
	}
	r.refusal = fmt.Errorf("%w: %w", ErrNoRuntime, err)
	return r.refusal
}

// Sample returns the runtime's figures, for [Merge], or none if it is not open. It never waits: while another
// call runs, they are the last ones.
func (r *Runtime) Sample() recording.Sample {
	if r.mu.TryLock() {
		r.refresh()
		r.mu.Unlock()
	}
	if s := r.last.Load(); s != nil {
		return *s
	}
	return recording.Sample{}
}

func (r *Runtime) refresh() {
	if r.process == nil {
		return
	}
	switch figures, err := r.process.Figures(); {
	case err == nil:
		s := sampleOf(inspected.Stats(figures, evidence.Snapshot{}))
		r.last.Store(&s)
		r.heapPages.Store(figures.HeapInUse + figures.HeapFree)
	case errors.Is(err, inspect.ErrExited): // or it has replaced itself, and is to be opened again
		r.drop()
	}
}

// HeapPages returns the bytes that had objects or were free for them, at the last Sample.
func (r *Runtime) HeapPages() int64 { return r.heapPages.Load() }

// PID returns that of the process.
func (r *Runtime) PID() int { return r.pid }
