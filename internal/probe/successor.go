package probe

import (
	"crypto/sha256"
	"os"
	"runtime"
	"time"
)

// kinOf sums up what a restarted process has in common with the one before: its name and its arguments. Anyone may read
// them, unlike its executable. Only the sum is kept, since arguments may be secret.
func (p procFS) kinOf(pid int, id identity) (sum [32]byte, hasArguments bool) {
	arguments := p.read(pid, "cmdline")
	return sha256.Sum256(append([]byte(id.name+"\x00"), arguments...)), len(arguments) > 0
}

// Successor looks for the restart of a process that has ended: one with the same name and arguments that started after it
// was last seen, whatever its PID. Of several it takes the first to have started. It returns nil if there is none yet.
func (p *Process) Successor() *Process {
	const slack = 3 // ticks, for rounding
	since := p.proc.ticksSinceBoot() - int64(time.Since(p.lastSeen)/(10*time.Millisecond)) - slack
	var found int
	var first identity
	for _, pid := range p.proc.pids() {
		id, ok := p.proc.identity(pid)
		if !ok || id.dead || id.started < since || id.name != p.id.name || pid == os.Getpid() ||
			pid == p.PID && id.started == p.id.started {
			continue
		}
		if kin, _ := p.proc.kinOf(pid, id); kin == p.kin && (found == 0 || id.started < first.started) {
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
	before := p.proc.ticksSinceBoot() - int64(minAge/(10*time.Millisecond))
	for _, pid := range p.others.family(p.PID)[1:] {
		if id, ok := p.proc.identity(pid); !ok || id.started > before || id.forkedOnly {
			continue
		}
		if a, _ := arenasOf(p.proc.path(pid, "maps")); a.found {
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
	const proc, longestName = procFS("/proc"), 15
	var found int
	var first identity
	for _, pid := range proc.pids() {
		id, ok := proc.identity(pid)
		if ok && !id.dead && id.name == name[:min(len(name), longestName)] && pid != os.Getpid() && (found == 0 || id.started < first.started) {
			if _, alive := parseFootprint(proc.read(pid, "status")); alive {
				found, first = pid, id
			}
		}
	}
	return OpenProcess(found)
}
