// Package kernel is the one reader of /proc and of cgroup files. Every read goes through an [FS], so a copy of another
// machine's files serves as well as this one's. On a system with no /proc it finds nothing.
//
// What the governor reads at every tick stays open, and is read again without allocating: see [File].
package kernel

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An FS is a directory that stands for "/", and holds proc and sys.
type FS string

// System is this machine's own.
const System FS = ""

// Path returns where a file of the machine is.
func (fs FS) Path(elements ...string) string {
	return filepath.Join(cmp.Or(string(fs), "/"), filepath.Join(elements...))
}

// ShowsSelf reports whether proc is mounted and belongs to our PID namespace. In another's, our child's PID would name a
// stranger.
func (fs FS) ShowsSelf() bool {
	self, err := os.Readlink(fs.Path("proc/self"))
	return err == nil && self == strconv.Itoa(os.Getpid())
}

// PIDs lists the processes in ascending order. It returns nil if it cannot list them all.
func (fs FS) PIDs() []int {
	dir, err := os.Open(fs.Path("proc"))
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return nil
	}
	return slices.Sorted(slices.Values(parsePIDs(names)))
}

func parsePIDs(words []string) (pids []int) {
	for _, word := range words {
		if pid, ok := ParseNumber([]byte(word)); ok && pid > 0 && pid < 1<<31 {
			pids = append(pids, int(pid))
		}
	}
	return pids
}

// Uptime returns the time since boot, on the clock of Stat.Started.
func (fs FS) Uptime() time.Duration {
	text, _ := os.ReadFile(fs.Path("proc/uptime"))
	word, _, _ := bytes.Cut(text, []byte(" "))
	seconds, _ := strconv.ParseFloat(string(word), 64)
	return time.Duration(seconds * float64(time.Second))
}

// A Proc names a process, which need not exist.
type Proc struct {
	PID int // 0 for [FS.Self]
	fs  FS
	dir string
}

// Proc returns the process with that PID.
func (fs FS) Proc(pid int) Proc { return Proc{pid, fs, fs.Path("proc", strconv.Itoa(pid))} }

// Self returns the calling process.
func (fs FS) Self() Proc { return Proc{0, fs, fs.Path("proc/self")} }

// Path returns the path of one of the process's files.
func (p Proc) Path(name string) string { return p.dir + string(filepath.Separator) + name }

// Args returns the command line. It is empty for a process that is starting or ending.
func (p Proc) Args() []string {
	args, _ := p.list("cmdline")
	return args
}

// Environ returns the environment that the process was started with.
func (p Proc) Environ() ([]string, error) { return p.list("environ") }

func (p Proc) list(name string) ([]string, error) {
	text, err := os.ReadFile(p.Path(name))
	if len(text) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00"), err
}

// Descriptors lists the process's open file descriptors.
func (p Proc) Descriptors() ([]int, error) { return Descriptors(p.Path("fd")) }

// Descriptors lists those in a directory such as /dev/fd.
func Descriptors(dir string) (fds []int, _ error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil {
			fds = append(fds, fd)
		}
	}
	return fds, err
}
