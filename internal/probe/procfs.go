package probe

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/headroom/headroom/internal/kernelfile"
)

// A procFS is the directory where proc is mounted.
type procFS string

func (p procFS) path(pid int, name string) string {
	return filepath.Join(string(p), strconv.Itoa(pid), name)
}

// read returns a small file of a process, or nil.
func (p procFS) read(pid int, name string) []byte {
	text, _ := os.ReadFile(p.path(pid, name))
	return text
}

func (p procFS) pids() (list []int) {
	dir, err := os.Open(string(p))
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			list = append(list, pid)
		}
	}
	return list
}

// ticksSinceBoot returns the time in the unit of identity.started.
func (p procFS) ticksSinceBoot() int64 {
	text, _ := os.ReadFile(filepath.Join(string(p), "uptime"))
	word, _, _ := bytes.Cut(text, []byte(" "))
	seconds, _ := strconv.ParseFloat(string(word), 64)
	return int64(seconds * 100)
}

// An identity is what /proc/PID/stat says of who a process is.
type identity struct {
	name       string
	parent     int
	started    int64 // in hundredths of a second since boot, which tells it from a later owner of its PID
	forkedOnly bool  // it has not called exec, so it may still be in its parent's memory
	dead       bool
	cpu        time.Duration // that it has used
}

func (p procFS) identity(pid int) (identity, bool) { return parseIdentity(p.read(pid, "stat")) }

func parseIdentity(text []byte) (id identity, ok bool) {
	// Counted from the state, which follows the name. A name may hold spaces and parentheses.
	const state, parent, flags, user, system, threads, started = 0, 1, 6, 11, 12, 17, 19
	const forkNoExec = 0x40
	open, end := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	fields := bytes.Fields(text[end+1:])
	if open < 0 || end < open || len(fields) <= started {
		return id, false
	}
	number := func(field int) int64 {
		n, _ := kernelfile.ParseNumber(fields[field])
		return n
	}
	return identity{
		name: string(text[open+1 : end]), parent: int(min(number(parent), 1<<31-1)), started: number(started),
		cpu:        time.Duration(min(number(user), 1<<38)+min(number(system), 1<<38)) * 10 * time.Millisecond,
		forkedOnly: number(flags)&forkNoExec != 0,
		dead:       (fields[state][0] == 'Z' || fields[state][0] == 'X') && number(threads) <= 1,
	}, true
}

// A footprint is the memory of one process, in bytes.
type footprint struct{ resident, anonymous, shared, swap int64 }

// parseFootprint reads /proc/PID/status, which has no figures once a process has begun to exit.
func parseFootprint(text []byte) (f footprint, ok bool) {
	fields := [...]kernelfile.Field{{Key: "VmRSS"}, {Key: "RssAnon"}, {Key: "RssShmem"}, {Key: "VmSwap"}}
	if kernelfile.Scan(text, fields[:]) != nil || !fields[0].Found {
		return f, false
	}
	if !fields[1].Found { // gVisor does not split it
		fields[1] = fields[0]
	}
	return footprint{fields[0].Value, fields[1].Value, fields[2].Value, fields[3].Value}, true
}

// Anonymous returns the resident memory of a process that no file backs, and whether it is running. It is cheap.
func Anonymous(pid int) (bytes int64, running bool) {
	memory, ok := parseFootprint(procFS("/proc").read(pid, "status"))
	return memory.anonymous, ok
}
