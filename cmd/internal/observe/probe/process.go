package probe

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/recording"
)

// A Process reads the memory of a process and of its cgroup. It never takes a later owner of the PID for it.
type Process struct {
	PID     int
	Program string   // the base name; it may hold any byte
	Go      string   // the version that built it, or ""
	Notes   []string // what cannot be seen from here, with the remedy

	// Limit, if it is set and tighter than the kernel's, is held against the process and its descendants.
	Limit int64

	fs                   kernel.FS
	proc                 kernel.Proc
	id                   kernel.Stat
	fingerprint          [32]byte // see fingerprintOf
	identified, lastSeen time.Time

	group       *kernel.Cgroup
	killsAtOpen int64 // the group's count when it was opened
	kills       int64 // since then
	split       split
	others      neighbours
	runtime     *Runtime // nil until it is asked for
}

// OpenProcess starts to read a process. The error matches [ErrGone] if there is none.
func OpenProcess(pid int) (*Process, error) {
	if runtime.GOOS != "linux" {
		return nil, errNotLinux
	}
	return openProcess(kernel.System, pid)
}

var errNotLinux = errors.New("only Linux tells of a process; give the URL of its net/http/pprof or metrics")

type noSuchProcess int

func (pid noSuchProcess) Error() string {
	return fmt.Sprintf("there is no process %d here; a sidecar sees it only with shareProcessNamespace, or Docker's --pid", int(pid))
}
func (noSuchProcess) Is(target error) bool { return target == ErrGone }

func openProcess(root kernel.FS, pid int) (*Process, error) {
	proc := root.Proc(pid)
	id, ok := proc.Stat()
	if !ok || id.Dead {
		return nil, noSuchProcess(pid)
	}
	p := &Process{PID: pid, fs: root, proc: proc, id: id, lastSeen: time.Now(), others: newNeighbours(root, pid)}
	p.identify()

	p.group, _ = proc.OpenCgroup() // which is usable despite an error
	p.killsAtOpen, _ = p.group.Kills()
	if p.group.Dir == "" {
		p.Notes = append(p.Notes, fmt.Sprintf("cannot read the cgroup of process %d, so its limit and OOM kills are unknown; "+
			"run as its user or with CAP_SYS_PTRACE, or give --limit", pid))
	}
	if smaps, err := proc.OpenSmaps(); err == nil {
		smaps.Close()
	} else if errors.Is(err, fs.ErrPermission) {
		p.Notes = append(p.Notes, fmt.Sprintf("cannot read the mappings of process %d, so Go's memory is not told from cgo's; "+
			"run as its user or with CAP_SYS_PTRACE", pid))
	}
	return p, nil
}

// identify notes which program the process runs.
func (p *Process) identify() {
	p.Program, p.Go, p.split, p.identified = p.id.Name, "", newSplit(), time.Now()
	p.fingerprint, _ = fingerprintOf(p.proc, p.id)
	p.closeRuntime()
	exe := p.proc.Path("exe")
	if path, err := os.Readlink(exe); err == nil && len(p.Program) == kernel.MaxName && strings.HasPrefix(filepath.Base(path), p.Program) {
		p.Program = strings.TrimSuffix(filepath.Base(path), " (deleted)")
	}
	if info, err := buildinfo.ReadFile(exe); err == nil {
		p.Go = info.GoVersion
	}
}

// Read takes a sample, in some tenths of a millisecond. Its Kills count from OpenProcess. The only error is [ErrGone].
func (p *Process) Read() (Reading, error) {
	group, _ := p.group.Read() // no limit if the group has just gone
	own, err := p.proc.Status()
	// The group is read on the other side of the process too, so that the process's own growth or exit is not taken for another's.
	if p.others.moved(group.Use.Anonymous - own.Anonymous) {
		if later, _ := p.group.Read(); later.UseKnown && later.Use.Anonymous < group.Use.Anonymous {
			group = later
		}
	}
	id, ok := p.proc.Stat()
	if !ok || id.Dead || id.Started != p.id.Started || err != nil {
		return Reading{}, ErrGone
	}
	if p.lastSeen = time.Now(); id.Name != p.id.Name { // it has become another program
		p.id = id
		p.identify()
	} else if time.Since(p.identified) < time.Second { // exec sets the name before the arguments
		if fingerprint, ok := fingerprintOf(p.proc, id); ok {
			p.fingerprint = fingerprint
		}
	}

	s := recording.Sample{Limit: Tighter(p.Limit, group.Limit)}
	if u := group.Use; group.UseKnown && s.Limit == group.Limit {
		p.others.follow(u.Anonymous-own.Anonymous, p.PID, func() []int { return kernel.Members(p.group.Dir) })
		s.Others, s.Tmpfs, s.Kernel = max(u.Anonymous-own.Anonymous, 0), u.Tmpfs, u.Kernel
		s.Cache, s.KernelCache, s.WorkingSet, s.Refaulted = u.Cache(), u.KernelCache, u.WorkingSet(), u.Refaulted&(1<<58-1)
	} else {
		p.others.update(p.PID, p.others.family)
		s.Others, s.Tmpfs = p.others.total, own.Shared
	}
	s.Resident, s.Swap = own.Resident, own.Swap
	s.Kills, _ = p.Kills()
	if native, isGo := p.split.update(p.proc, own.Anonymous); isGo {
		s.Go, s.Native = own.Anonymous-native, native
	} else {
		s.Unsplit = own.Anonymous
	}
	return Reading{Sample: s, Processes: slices.Clone(p.others.largest), CPU: id.CPU, Kills: s.Limit > 0 && s.Limit == group.Limit}, nil
}

// Kills returns how many processes of its cgroup the kernel has killed for lack of memory since OpenProcess, and whether
// that figure is current. It works after the process has ended, until the cgroup is removed.
func (p *Process) Kills() (count int64, current bool) {
	count, err := p.group.Kills()
	if err == nil {
		p.kills = max(count-p.killsAtOpen, 0)
	}
	return p.kills, err == nil
}

// Close closes the Process's files. Successor still works afterwards.
func (p *Process) Close() {
	p.group.Close()
	p.closeRuntime()
}

// Environ returns the environment that the process was started with, or nil if that cannot be read. It may hold secrets.
func (p *Process) Environ() []string {
	env, _ := p.proc.Environ()
	return env
}
