// Package procfs tells the commands which processes there are, and who each is. On a system with no /proc it finds none.
package procfs

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
)

// A Dir is the directory where proc is mounted.
type Dir string

// Proc is this system's.
const Proc Dir = "/proc"

// IsOurs reports whether [Proc] is mounted and belongs to our PID namespace. In another's, our child's PID would
// name a stranger.
func IsOurs() bool {
	self, err := os.Readlink("/proc/self")
	return err == nil && self == strconv.Itoa(os.Getpid())
}

// Path returns the path of a process's file.
func (d Dir) Path(pid int, name string) string {
	return filepath.Join(string(d), strconv.Itoa(pid), name)
}

// Read returns a small file of a process, or nil.
func (d Dir) Read(pid int, name string) []byte {
	text, _ := os.ReadFile(d.Path(pid, name))
	return text
}

// Stat reads who a process is, and reports whether there is one.
func (d Dir) Stat(pid int) (Stat, bool) { return ParseStat(d.Read(pid, "stat")) }

// PIDs lists the processes, in no order.
func (d Dir) PIDs() (list []int) {
	dir, err := os.Open(string(d))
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

// TicksSinceBoot returns the time in the unit of Stat.Started.
func (d Dir) TicksSinceBoot() int64 {
	text, _ := os.ReadFile(filepath.Join(string(d), "uptime"))
	word, _, _ := bytes.Cut(text, []byte(" "))
	seconds, _ := strconv.ParseFloat(string(word), 64)
	return int64(seconds * 100)
}
