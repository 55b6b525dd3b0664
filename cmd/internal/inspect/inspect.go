// Package inspect reads a running Go process from outside, through /proc/PID/mem: the runtime's figures, the
// allocation profile, the goroutines, and what holds the heap.
//
// It needs no change to the program and no symbols, and knows Go 1.19 to 1.27 on linux/amd64 and linux/arm64. It only
// reads. Names, types, counts and sizes leave the process; no value from its memory does. Names come from an untrusted
// executable, but hold no control characters.
package inspect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"time"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
	"github.com/headroom/headroom/cmd/internal/inspect/graph"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
	"github.com/headroom/headroom/internal/kernel"
)

// Every error of this package names its cause and remedy, and most wrap one of these.
var (
	ErrNoProcess   = errors.New("no such process")
	ErrExited      = errors.New("the process has exited or started another program")
	ErrPermission  = errors.New("permission denied")
	ErrNoRoom      = graph.ErrNoRoom // to walk the heap would risk the memory limit that we run under
	ErrNotGo       = gobin.ErrNotGo
	ErrUnsupported = gobin.ErrUnsupported // the system, the Go version, or a layout that did not validate
	ErrStarting    = gobin.ErrStarting    // try again in a moment
)

type (
	// A Frame is a line of a function. In JSON it is the doctor's location.
	Frame = gobin.Frame
	// A Stack has the innermost call first.
	Stack = gobin.Stack
	// Figures are the runtime's own counters at one moment.
	Figures = goruntime.Figures
	// Waits says how long some goroutines have waited, and which started them.
	Waits = goruntime.Waits
	// Controls are the addresses of the runtime's settings.
	Controls = goruntime.Controls
)

// A Process is an open Go process. It is not safe for concurrent use.
type Process struct {
	pid int
	exe *os.File
	mem *memory.File
	rt  *goruntime.Runtime
}

// Open finds the Go runtime in a process, which takes some milliseconds. The Process stays bound to that program: after
// an exit or an exec, its methods return [ErrExited].
func Open(pid int) (*Process, error) { return open(&Process{pid: pid}) }

// OpenThrough is like [Open], and reads through the caller's own /proc/PID/mem, so that all it finds is true of the very
// address space which that file is bound to. It takes over the closing of the file.
func OpenThrough(pid int, mem *os.File) (*Process, error) {
	return open(&Process{pid: pid, mem: memory.From(mem)})
}

func open(p *Process) (*Process, error) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		p.Close()
		return nil, fmt.Errorf("reading a process is %w on %s/%s: run headroom beside the program, on linux/amd64 or linux/arm64",
			ErrUnsupported, runtime.GOOS, runtime.GOARCH)
	}
	if err := p.open(); err != nil {
		err = p.explain(err)
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Process) open() (err error) {
	proc := kernel.System.Proc(p.pid)
	if p.mem == nil {
		if p.mem, err = memory.Open(proc.Path("mem")); err != nil {
			return err
		}
	}
	// This is the file that was started, even if an upgrade has replaced it or it is in another mount namespace.
	if p.exe, err = os.Open(proc.Path("exe")); err != nil {
		return err
	}
	auxv, err := os.ReadFile(proc.Path("auxv"))
	if err != nil {
		return err
	}
	entry := entryPoint(auxv)
	if entry == 0 { // it is in the midst of an exec
		return ErrStarting
	}
	binary, err := gobin.Open(p.mem.ShareRation(p.exe), p.mem, entry)
	if err != nil {
		return err
	}
	p.rt, err = goruntime.Open(binary, p.mem)
	return err
}

// entryPoint finds AT_ENTRY in the auxiliary vector, which tells where a position-independent executable was loaded.
func entryPoint(auxv memory.Bytes) uint64 {
	const atEntry = 9
	for i := 0; i < len(auxv)/8; i += 2 {
		if auxv.Word(i) == atEntry {
			return auxv.Word(i + 1)
		}
	}
	return 0
}

// loading is how long the kernel and the dynamic loader may take to put an executable in place.
const loading = 2 * time.Second

// explain adds the process and the remedy to an error. It also turns whatever was read from a process that has gone,
// with or without an error, into [ErrExited].
func (p *Process) explain(err error) error {
	if p.mem != nil && p.mem.Refused() {
		return ErrNoRoom
	}
	if p.mem != nil && err != nil {
		p.mem.Read(0, make([]byte, 1))
	}
	gone := p.mem != nil && p.mem.Gone()
	if err == nil && !gone {
		return nil
	}
	stat, exists := kernel.System.Proc(p.pid).Stat()
	switch {
	case p.mem == nil && !exists:
		return fmt.Errorf("process %d: %w; in a container, use its PID there, and share its PID namespace", p.pid, ErrNoProcess)
	case p.exe == nil && exists && !stat.Dead && !errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("process %d: %w: it has no executable, like a thread of the kernel; check the PID", p.pid, ErrNotGo)
	case gone || stat.Dead || !exists:
		return fmt.Errorf("process %d: %w; if it was restarted, try its new PID", p.pid, ErrExited)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("process %d: %w to read its memory; run headroom as the same user and group, or with CAP_SYS_PTRACE, "+
			"which is also needed if kernel.yama.ptrace_scope is set or the program has file capabilities or is setuid", p.pid, ErrPermission)
	case errors.Is(err, ErrNotGo):
		return fmt.Errorf("process %d: %w; if it is a shell or an init that started the program, give the PID of its child", p.pid, err)
	case errors.Is(err, ErrUnsupported) && p.rt == nil && kernel.System.Uptime()-stat.Started < loading:
		return fmt.Errorf("process %d: %w; try again in a moment", p.pid, ErrStarting)
	case errors.Is(err, ErrUnsupported):
		return fmt.Errorf("process %d: %w; try a newer headroom, or give the program's pprof address to headroom doctor", p.pid, err)
	case errors.Is(err, ErrStarting):
		return fmt.Errorf("process %d: %w; try again in a moment", p.pid, err)
	}
	return fmt.Errorf("process %d: %w", p.pid, err)
}

// Close releases the process's files.
func (p *Process) Close() (err error) {
	if p.mem != nil {
		err = p.mem.Close()
	}
	if p.exe != nil {
		err = errors.Join(err, p.exe.Close())
	}
	return err
}

// Program describes the executable.
func (p *Process) Program() Program {
	build := p.rt.Build
	return Program{GoVersion: build.GoVersion, Package: build.Path, Module: build.Main.Path, HasDWARF: p.rt.HasDWARF()}
}

// Figures reads the runtime's counters. It is cheap enough for a sampler.
func (p *Process) Figures() (Figures, error) {
	figures, err := p.rt.Figures()
	if err = p.explain(err); err != nil {
		return Figures{}, err
	}
	return figures, nil
}
