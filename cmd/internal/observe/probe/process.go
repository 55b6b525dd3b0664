package probe

import (
	"cmp"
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

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/internal/kernel/procfs"
	"github.com/headroom/headroom/internal/kernel/procmem"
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

	proc                 procfs.Dir
	id                   procfs.Stat
	kin                  [32]byte // see kinOf
	identified, lastSeen time.Time

	hostRAM    int64
	group      *group // nil if it cannot be seen
	killsSoFar int64  // the group's count when it was opened
	kills      int64  // since then
	split      split
	others     neighbours
}

// OpenProcess starts to read a process. The error matches [ErrGone] if there is none.
func OpenProcess(pid int) (*Process, error) {
	if runtime.GOOS != "linux" {
		return nil, errNotLinux
	}
	return openProcess("/", pid)
}

var errNotLinux = errors.New("only Linux tells of a process; give the URL of its net/http/pprof or metrics")

type noSuchProcess int

func (pid noSuchProcess) Error() string {
	return fmt.Sprintf("there is no process %d here; a sidecar sees it only with shareProcessNamespace, or Docker's --pid", int(pid))
}
func (noSuchProcess) Is(target error) bool { return target == ErrGone }

func openProcess(root string, pid int) (*Process, error) {
	proc := procfs.Dir(filepath.Join(root, "proc"))
	id, ok := proc.Stat(pid)
	if !ok || id.Dead {
		return nil, noSuchProcess(pid)
	}
	p := &Process{PID: pid, proc: proc, id: id, lastSeen: time.Now(), others: newNeighbours(proc)}
	p.identify()

	own, _ := cgroup.Open(root) // which is usable despite an error
	defer own.Close()
	memory, _ := own.Read()
	p.hostRAM = memory.HostRAM
	if p.group = openGroup(proc, pid, own.Group()); p.group != nil {
		p.killsSoFar, _ = p.group.kills()
	} else {
		p.Notes = append(p.Notes, fmt.Sprintf("cannot read the cgroup of process %d, so its limit and OOM kills are unknown; "+
			"run as its user or with CAP_SYS_PTRACE, or give --limit", pid))
	}
	if file, err := os.Open(proc.Path(pid, "smaps")); err == nil {
		file.Close()
	} else if errors.Is(err, fs.ErrPermission) {
		p.Notes = append(p.Notes, fmt.Sprintf("cannot read the mappings of process %d, so Go's memory is not told from cgo's; "+
			"run as its user or with CAP_SYS_PTRACE", pid))
	}
	return p, nil
}

// identify notes which program the process runs.
func (p *Process) identify() {
	p.Program, p.Go, p.split, p.identified = p.id.Name, "", newSplit(), time.Now()
	p.kin, _ = kinOf(p.proc, p.PID, p.id)
	exe := p.proc.Path(p.PID, "exe")
	// The kernel cuts a name at 15 bytes.
	if path, err := os.Readlink(exe); err == nil && len(p.Program) == 15 && strings.HasPrefix(filepath.Base(path), p.Program) {
		p.Program = strings.TrimSuffix(filepath.Base(path), " (deleted)")
	}
	if info, err := buildinfo.ReadFile(exe); err == nil {
		p.Go = info.GoVersion
	}
}

// Read takes a sample, in some tenths of a millisecond. Its Kills count from OpenProcess. The only error is [ErrGone].
func (p *Process) Read() (Reading, error) {
	// The group is read on either side of the process, so that the process's own growth or exit is not taken for another's.
	s, limited := p.readGroup()
	own, measured := procmem.ParseStatus(p.proc.Read(p.PID, "status"))
	if later, _ := p.readGroup(); later.Others < s.Others {
		s = later
	}
	id, ok := p.proc.Stat(p.PID)
	if !ok || id.Dead || id.Started != p.id.Started || !measured {
		return Reading{}, ErrGone
	}
	if p.lastSeen = time.Now(); id.Name != p.id.Name { // it has become another program
		p.id = id
		p.identify()
	} else if time.Since(p.identified) < time.Second { // exec sets the name before the arguments
		if kin, ok := kinOf(p.proc, p.PID, id); ok {
			p.kin = kin
		}
	}

	if limited && (p.Limit == 0 || p.Limit >= s.Limit) {
		p.others.update(p.PID, p.group.members)
		s.Others = max(s.Others-own.Anonymous, 0)
	} else {
		p.others.update(p.PID, func() []int { return p.others.family(p.PID) })
		s = recording.Sample{Limit: p.Limit, Others: p.others.total, Tmpfs: own.Shared}
	}
	s.Resident, s.Swap = own.Resident, own.Swap
	s.Kills, _ = p.Kills()
	if native, isGo := p.split.update(p.proc.Path(p.PID, "smaps"), own.Anonymous); isGo {
		s.Go, s.Native = own.Anonymous-native, native
	} else {
		s.Unsplit = own.Anonymous
	}
	return Reading{Sample: s, Processes: slices.Clone(p.others.largest), CPU: id.CPU}, nil
}

func (p *Process) readGroup() (recording.Sample, bool) {
	if p.group == nil {
		return recording.Sample{}, false
	}
	return p.group.read(cmp.Or(p.hostRAM, 1<<42))
}

// Kills returns how many processes of its cgroup the kernel has killed for lack of memory since OpenProcess, and whether
// that figure is current. It works after the process has ended, until the cgroup is removed.
func (p *Process) Kills() (count int64, current bool) {
	if p.group != nil {
		if count, current = p.group.kills(); current {
			p.kills = max(count-p.killsSoFar, 0)
		}
	}
	return p.kills, current
}

// Close closes the Process's files. Successor still works afterwards.
func (p *Process) Close() {
	if p.group != nil {
		p.group.close()
		p.group = nil
	}
}

// Settings returns GOMEMLIMIT and GOGC as the process was started with them, in the form of an environment.
func (p *Process) Settings() (settings []string) {
	for entry := range strings.SplitSeq(string(p.proc.Read(p.PID, "environ")), "\x00") {
		if strings.HasPrefix(entry, "GOMEMLIMIT=") || strings.HasPrefix(entry, "GOGC=") {
			settings = append(settings, strings.Clone(entry))
		}
	}
	return settings
}
