// Package control is the only code in headroom that writes to another process. It keeps these rules:
//
//   - It writes only the four [Word]s, each at an address that package inspect validated through the very descriptor
//     that is written to, and only values that the runtime accepts.
//   - It writes only to a descendant of this process that was started with the environment of a [Permit], and whose own
//     HEADROOM is not off or observe.
//   - It reads a word just before it writes it. Once a word has held a value that is not ours, it is never written again.
//     Nor is one that the user set in the environment, or one that the program's own governor steers.
//   - It sets gcstoptheworld to 1 only between collections, in a pause, since at any other time the runtime could deadlock.
//   - A [Program] is bound to one address space, so after an exec its writes fail, and the process must be opened anew.
//     A process that has forked and not yet called exec may share its parent's memory, and is refused.
//
// Make a [Permit] before the child starts, and learn of its Go programs from a [Finder].
package control

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/run/environ"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/kernel"
)

// permitVariable names the one wrapper that may write to a process. It is no secret: it only keeps two wrappers apart.
const permitVariable = "HEADROOM_STEERED_BY"

// The refusals, beside those of package inspect.
var (
	ErrNotOurs    = errors.New("not a descendant that this wrapper may write to")
	ErrForked     = errors.New("it has forked, and has not started a program of its own")
	ErrForeign    = errors.New("the setting is not ours to write")
	ErrCollecting = errors.New("a collection is under way; try again in a moment")
)

// A Permit allows writing to the descendants that inherit it. It is safe for concurrent use.
type Permit struct{ id string }

// NewPermit returns a Permit, and env with it in place of any outer wrapper's.
func NewPermit(env []string) (*Permit, []string) {
	p := &Permit{id: rand.Text()[:12]}
	return p, environ.With(env, permitVariable, p.id)
}

// WithoutPermit returns the environment of a child that no wrapper may write to.
func WithoutPermit(env []string) []string { return environ.Without(env, permitVariable) }

// A Program is an open Go descendant. It is not safe for concurrent use, but one process may be opened twice by
// callers that write different words.
type Program struct {
	*inspect.Process // for reading
	PID              int
	Name             string // as the process calls itself, so it may hold any byte

	mem   *os.File
	words [wordCount]word
}

// Open opens a Go descendant. The Program must be closed.
func (p *Permit) Open(pid int) (*Program, error) {
	proc := kernel.System.Proc(pid)
	before, ok := proc.Stat()
	switch {
	case !ok || before.Dead:
		return nil, fmt.Errorf("process %d: %w", pid, inspect.ErrExited)
	case p == nil || !kernel.System.ShowsSelf() || !descends(before):
		return nil, fmt.Errorf("process %d: %w", pid, ErrNotOurs)
	case before.ForkedOnly:
		return nil, fmt.Errorf("process %d: %w", pid, ErrForked)
	}
	// To open a program takes memory from the limit that we share. In the midst of an exec there is no environment yet.
	if env, _ := proc.Environ(); len(env) > 0 && !p.allows(env) {
		return nil, fmt.Errorf("process %d: %w", pid, ErrNotOurs)
	}
	mem, err := os.OpenFile(proc.Path("mem"), os.O_RDWR, 0)
	if err != nil {
		return nil, whyClosed(pid, err)
	}
	process, err := inspect.OpenThrough(pid, mem)
	if err != nil {
		return nil, err
	}
	program := &Program{Process: process, PID: pid, mem: mem}
	if err := p.admit(program, before); err != nil {
		process.Close()
		return nil, err
	}
	return program, nil
}

// whyClosed keeps quiet about a process that is not Go, or has gone.
func whyClosed(pid int, refusal error) error {
	process, err := inspect.Open(pid)
	if err != nil {
		return err
	}
	process.Close()
	return fmt.Errorf("process %d: %w", pid, refusal)
}

func (p *Permit) admit(program *Program, before kernel.Stat) error {
	proc := kernel.System.Proc(program.PID)
	env, _ := proc.Environ() // without it there is no permit
	after, ok := proc.Stat()
	// The address space has outlived those reads, so they were of this program.
	if _, err := program.Figures(); err != nil {
		return err
	}
	if !ok || after.Started != before.Started {
		return fmt.Errorf("process %d: %w", program.PID, inspect.ErrExited)
	}
	if !p.allows(env) {
		return fmt.Errorf("process %d: %w", program.PID, ErrNotOurs)
	}
	program.Name = after.Name
	program.claim(env)
	program.Trim()
	return nil
}

func (p *Permit) allows(env []string) bool {
	settings, _ := config.FromEnv(environ.Getter(env)) // a mode that is unknown gives Observe
	return environ.Get(env, permitVariable) == p.id && settings.Mode != config.Off && settings.Mode != config.Observe
}

// descends follows a process's parents up to this one.
func descends(stat kernel.Stat) bool {
	for range 1024 {
		if stat.Parent == os.Getpid() {
			return true
		}
		// A parent that is younger than its child is a later owner of the PID.
		parent, ok := kernel.System.Proc(stat.Parent).Stat()
		if !ok || parent.Started > stat.Started {
			return false
		}
		stat = parent
	}
	return false
}
