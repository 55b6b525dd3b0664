package probe

import (
	"crypto/sha256"
	"os"
	"runtime"
	"time"

	"github.com/headroom/headroom/internal/kernel/procfs"
	"github.com/headroom/headroom/internal/kernel/procmem"
)

// kinOf sums up what a restarted process has in common with the one before: its name and its arguments. Anyone may read
// them, unlike its executable. Only the sum is kept, since arguments may be secret.
func kinOf(proc procfs.Dir, pid int, id procfs.Stat) (sum [32]byte, hasArguments bool) {
	arguments := proc.Read(pid, "cmdline")
	return sha256.Sum256(append([]byte(id.Name+"\x00"), arguments...)), len(arguments) > 0
}

// Successor looks for the restart of a process that has ended: one with the same name and arguments that started after it
// was last seen, whatever its PID. Of several it takes the first to have started. It returns nil if there is none yet.
func (p *Process) Successor() *Process {
	const slack = 3 // ticks, for rounding
	since := p.proc.TicksSinceBoot() - int64(time.Since(p.lastSeen)/(10*time.Millisecond)) - slack
	var found int
	var first procfs.Stat
	for _, pid := range p.proc.PIDs() {
		id, ok := p.proc.Stat(pid)
		if !ok || id.Dead || id.Started < since || id.Name != p.id.Name || pid == os.Getpid() ||
			pid == p.PID && id.Started == p.id.Started {
			continue
		}
		if kin, _ := kinOf(p.proc, pid, id); kin == p.kin && (found == 0 || id.Started < first.Started) {
			found, first = pid, id
		}
	}
	if found == 0 {
		return nil
	}
	return p.open(found)
}

// GoDescendant returns the first Go program among the descendants of a process, such as the server that an entry script
// starts, or nil. It passes over those that have run for less than minAge.
func (p *Process) GoDescendant(minAge time.Duration) *Process {
	before := p.proc.TicksSinceBoot() - int64(minAge/(10*time.Millisecond))
	for _, pid := range p.others.family(p.PID)[1:] {
		if id, ok := p.proc.Stat(pid); !ok || id.Started > before || id.ForkedOnly {
			continue
		}
		if a, _ := arenasOf(p.proc.Path(pid, "maps")); a.found {
			return p.open(pid)
		}
	}
	return nil
}

func (p *Process) open(pid int) *Process {
	next, err := openProcess(string(p.proc)+"/..", pid)
	if err != nil {
		return nil
	}
	next.Limit = p.Limit
	return next
}

// FindProcess opens the oldest process of that name, which is the parent of any others that it started.
// The error matches [ErrGone] if there is none.
func FindProcess(name string) (*Process, error) {
	if runtime.GOOS != "linux" {
		return nil, errNotLinux
	}
	const proc, longestName = procfs.Proc, 15
	var found int
	var first procfs.Stat
	for _, pid := range proc.PIDs() {
		id, ok := proc.Stat(pid)
		if ok && !id.Dead && id.Name == name[:min(len(name), longestName)] && pid != os.Getpid() && (found == 0 || id.Started < first.Started) {
			if _, alive := procmem.ParseStatus(proc.Read(pid, "status")); alive {
				found, first = pid, id
			}
		}
	}
	return OpenProcess(found)
}
