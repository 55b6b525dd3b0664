package input

import (
	"cmp"
	"debug/buildinfo"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/formats"
	"github.com/headroom/headroom/internal/kernel"
)

// The files of a cgroup, v2 and v1, that are read where they exist.
var pidGroupFiles = []string{
	"memory.max", "memory.high", "memory.current", "memory.peak", "memory.events",
	"memory.limit_in_bytes", "memory.usage_in_bytes", "memory.kmem.usage_in_bytes", "memory.oom_control",
	"memory.stat",
}

// process reads what Linux tells of a running process. The result waits out the interval, and reads its memory again.
func (in *reader) process(pid int) (resample func()) {
	root, name := cmp.Or(in.opts.root, "/"), "--pid "+strconv.Itoa(pid)
	dir := filepath.Join(root, "proc", strconv.Itoa(pid))
	if _, err := os.Stat(dir); err != nil {
		if runtime.GOOS != "linux" {
			err = errors.New("only Linux tells of a process")
		} else if errors.Is(err, os.ErrNotExist) {
			err = errors.New("there is no such process")
		}
		in.skip(name, err)
		return func() {}
	}
	in.facts.Target.PID = pid
	in.kernelFile(filepath.Join(dir, "limits"))
	in.pidVariables(filepath.Join(dir, "environ"))
	if _, err := buildinfo.ReadFile(filepath.Join(dir, "exe")); err == nil {
		if name, err := os.ReadFile(filepath.Join(dir, "comm")); err == nil {
			at := evidence.Origin{Source: filepath.Join(dir, "exe")}
			in.facts.GoPrograms = append(in.facts.GoPrograms, evidence.Name{Text: strings.TrimSpace(string(name)), At: at})
		}
	}
	in.pidSample(root, dir)
	inside := in.openRuntime(pid)
	inside.sample()
	due := time.Now().Add(cmp.Or(in.opts.Interval, DefaultInterval))
	return func() {
		defer inside.finish()
		if !in.wait("process "+strconv.Itoa(pid), time.Until(due).Round(100*time.Millisecond)) {
			return
		}
		if _, err := os.Stat(dir); err != nil {
			in.skip(name+"#2", errors.New("the process ended before its second sample"))
			return
		}
		in.pidSample(root, dir)
		inside.sample()
	}
}

// pidSample reads the memory of the process in dir, and of the group or machine that bounds it.
func (in *reader) pidSample(root, dir string) {
	in.taken = time.Now()
	defer func() { in.taken = time.Time{} }()
	before := len(in.facts.Processes)
	in.kernelFile(filepath.Join(dir, "status"))
	in.kernelFile(filepath.Join(dir, "smaps_rollup"))
	for i := before; i < len(in.facts.Processes); i++ {
		in.facts.Processes[i].Sampled = true
	}

	// A group with no limit holds a whole session or machine, whose use says nothing of this process.
	group := pidBindingGroup(kernel.FS(root).Proc(in.facts.Target.PID))
	if group == "" {
		in.kernelFile(filepath.Join(root, "proc", "meminfo"))
		return
	}
	for _, name := range pidGroupFiles {
		in.kernelFile(filepath.Join(group, name))
	}
}

// kernelFile reads a file that the user did not name, so it is no problem if it is missing or tells nothing.
func (in *reader) kernelFile(name string) {
	if _, err := os.Stat(name); errors.Is(err, os.ErrNotExist) {
		return
	}
	in.file(name)
	if last := len(in.facts.Sources) - 1; last >= 0 && in.facts.Sources[last].Problem == formats.ErrUnknown.Error() {
		in.facts.Sources = in.facts.Sources[:last]
	}
}

// pidVariables keeps Go's variables and headroom's. The others may be secrets.
func (in *reader) pidVariables(name string) {
	environment, err := os.ReadFile(name)
	if err != nil {
		in.skip(name, err)
		return
	}
	kept := 0
	for entry := range strings.SplitSeq(string(environment), "\x00") {
		if variable, value, _ := strings.Cut(entry, "="); evidence.ValidSetting(variable, value) {
			kept++
			in.facts.Settings = append(in.facts.Settings, evidence.Setting{Name: variable, Value: value, At: evidence.Origin{Source: name, Line: kept}})
		}
	}
	if kept > 0 {
		in.facts.Sources = append(in.facts.Sources, evidence.Source{Name: name, Formats: []string{formats.Settings}})
	}
}

// pidBindingGroup returns the directory of the cgroup whose limit binds the process, or "" if none does.
func pidBindingGroup(proc kernel.Proc) string {
	group, _ := proc.OpenCgroup() // which is usable despite an error
	defer group.Close()
	if memory, _ := group.Read(); memory.Limit > 0 {
		return filepath.Dir(memory.File)
	}
	return ""
}
