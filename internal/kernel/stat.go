package kernel

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A Stat is what we need of /proc/PID/stat.
type Stat struct {
	Name       string // as the process calls itself, so it may hold any byte
	Parent     int
	Started    time.Duration // after boot, which tells it from a later owner of its PID
	ForkedOnly bool          // it has not called exec, so it may still be in its parent's memory
	Dead       bool          // all of its threads have ended
	OnDisk     bool          // its first thread waits for a disk, or for something else that no signal ends
	CPU        time.Duration // that it has used

	Faults      int64 // minor page faults
	ChildFaults int64 // those of the descendants that were waited for
	MajorFaults int64 // its own that had to read a page
}

// MaxName is the length in bytes at which the kernel cuts a process's name.
const MaxName = 15

// Tick is the resolution of a Stat's times.
const Tick = 10 * time.Millisecond

func ticks(n int64) time.Duration { return time.Duration(min(n, 1<<38)) * Tick }

// Stat reads who the process is, and reports whether there is one.
func (p Proc) Stat() (stat Stat, ok bool) {
	_ = readOnce(p.Path("stat"), false, func(text []byte) error {
		stat, ok = parseStat(text)
		return nil
	})
	return stat, ok
}

// WaitsForDisk reports whether one of the process's first threads does.
func (p Proc) WaitsForDisk() bool {
	const mostThreads = 64
	dir, err := os.Open(p.Path("task"))
	if err != nil {
		return false
	}
	defer dir.Close()
	threads, _ := dir.Readdirnames(mostThreads)
	return slices.ContainsFunc(threads, func(id string) bool {
		thread := p
		thread.dir = filepath.Join(p.dir, "task", id)
		stat, _ := thread.Stat()
		return stat.OnDisk
	})
}

func parseStat(text []byte) (Stat, bool) {
	// The numbers of proc_pid_stat(5).
	const state, parent, flags, faults, childFaults, majorFaults, user, system, threads, started = 3, 4, 9, 10, 11, 12, 14, 15, 20, 22
	const forkNoExec = 0x40 // PF_FORKNOEXEC

	// A name may hold spaces and parentheses, but nothing after it does.
	open, end := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	if open < 0 || end < open {
		return Stat{}, false
	}
	var fields [started + 1][]byte
	next := state
	for word := range bytes.FieldsSeq(text[end+1:]) {
		if fields[next], next = word, next+1; next == len(fields) {
			break
		}
	}
	valid := true
	number := func(field int) int64 {
		n, ok := ParseNumber(fields[field])
		valid = valid && ok
		return n
	}
	stat := Stat{
		Name: string(text[open+1 : end]), Parent: int(min(number(parent), 1<<31-1)), Started: ticks(number(started)),
		ForkedOnly: number(flags)&forkNoExec != 0,
		Dead:       number(threads) <= 1 && bytes.ContainsAny(fields[state], "ZX"),
		OnDisk:     string(fields[state]) == "D",
		CPU:        ticks(number(user)) + ticks(number(system)),
		Faults:     number(faults), ChildFaults: number(childFaults), MajorFaults: number(majorFaults),
	}
	if !valid {
		return Stat{}, false
	}
	return stat, true
}
