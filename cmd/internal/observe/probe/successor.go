package probe

import (
	"crypto/sha256"
	"runtime"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/kernel"
)

// fingerprintOf sums up what a restarted process has in common with the one before: its name and its arguments. Anyone may read
// them, unlike its executable. Only the sum is kept, since arguments may be secret.
func fingerprintOf(proc kernel.Proc, id kernel.Stat) (sum [32]byte, hasArguments bool) {
	args := proc.Args()
	return sha256.Sum256([]byte(id.Name + "\x00" + strings.Join(args, "\x00"))), len(args) > 0
}

// Successor looks for the restart of a process that has ended: one with the same name and arguments that started after it
// was last seen, whatever its PID. Of several it takes the first to have started. It returns nil if there is none yet.
func (p *Process) Successor() *Process {
	since := p.fs.Uptime() - time.Since(p.lastSeen) - 3*kernel.Tick // for rounding
	return p.open(p.fs.Oldest(p.fs.PIDs(), func(proc kernel.Proc, id kernel.Stat) bool {
		if id.Started < since || id.Name != p.id.Name || proc.PID == p.PID && id.Started == p.id.Started {
			return false
		}
		fingerprint, _ := fingerprintOf(proc, id)
		return fingerprint == p.fingerprint
	}))
}

// GoDescendant returns the first Go program among the descendants of a process, such as the server that an entry script
// starts, or nil. It passes over those that have run for less than minAge.
func (p *Process) GoDescendant(minAge time.Duration) *Process {
	before := p.fs.Uptime() - minAge
	return p.open(p.fs.Oldest(p.others.family(), func(proc kernel.Proc, id kernel.Stat) bool {
		if proc.PID == p.PID || id.Started > before || id.ForkedOnly {
			return false
		}
		a, _ := readArenas(proc, "maps")
		return a.found
	}))
}

// open returns nil if there is no such process, as for a PID of 0.
func (p *Process) open(pid int) *Process {
	next, err := openProcess(p.fs, pid)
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
	return OpenProcess(kernel.System.Oldest(kernel.System.PIDs(), func(proc kernel.Proc, id kernel.Stat) bool {
		if id.Name != name[:min(len(name), kernel.MaxName)] {
			return false
		}
		_, err := proc.Status()
		return err == nil
	}))
}
