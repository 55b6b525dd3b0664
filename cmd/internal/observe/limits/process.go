package limits

import (
	"errors"
	"fmt"
	"math"
	"runtime"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/run/environ"
	"github.com/headroom/headroom/cmd/internal/ui/files"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/kernel"
)

// A Process is the one whose limit is explained.
type Process struct {
	PID       int      `json:"pid"`
	Name      string   `json:"name"`
	Anonymous int64    `json:"anonymous_bytes"`
	Runtime   *Runtime `json:"runtime"` // nil if it cannot be read, or is not Go
}

// Runtime is what is in force in a Go process.
type Runtime struct {
	MemoryLimit *int64 `json:"gomemlimit_bytes"` // nil for none
	GCPercent   int    `json:"gogc"`             // -1 is off
	Live        int64  `json:"live_bytes"`
	Goal        int64  `json:"goal_bytes"`
}

// ExplainProcess is Explain for a running process: it goes by that process's cgroup and environment, and plans for a
// program that would take its place.
func ExplainProcess(root string, pid int) (Report, error) {
	if root == "" && runtime.GOOS != "linux" {
		return Report{}, errors.New("only Linux tells of a process")
	}
	proc := kernel.FS(root).Proc(pid)
	id, exists := proc.Stat()
	status, err := proc.Status()
	if !exists || id.Dead || err != nil {
		return Report{}, fmt.Errorf("there is no process %d here; in a container, use its PID there, and share its PID namespace", pid)
	}
	memory, hidden, err := memoryOf(proc)
	if err != nil {
		return Report{}, fmt.Errorf("cannot read the limit of process %d: %w; run as its user, or with CAP_SYS_PTRACE", pid, err)
	}
	env, envErr := proc.Environ()
	settings, problems := config.FromEnv(environ.Getter(env))
	r, err := explain(memory, hidden, status.Anonymous, settings, environ.Getter(env))
	if err != nil {
		return Report{}, fmt.Errorf("process %d: %w", pid, err)
	}
	r.Process = &Process{PID: pid, Name: tty.Safe(id.Name), Anonymous: status.Anonymous}
	if envErr != nil {
		r.note("Its environment cannot be read (%v), so any HEADROOM variables in it are left out.", files.Cause(envErr))
	}
	for _, problem := range problems {
		r.note("In its environment: %s.", tty.Safe(problem.Error()))
	}
	if root == "" { // or the PID is not of this machine
		r.addRuntime(pid)
	}
	return r, nil
}

func memoryOf(proc kernel.Proc) (_ cgroup.Memory, hidden string, _ error) {
	group, err := proc.OpenCgroup()
	if err != nil {
		group.Close() // it is open despite an error
		return cgroup.Memory{}, "", err
	}
	defer group.Close()
	found, err := group.Read()
	source := cgroup.Source(group.Version)
	if err == nil && found.Limit == 0 {
		found, err = group.ReadHost()
		source = cgroup.Host
	}
	return cgroup.Memory{Limit: found.Limit, Source: source, File: found.File, HostRAM: group.HostRAM,
		Use: cgroup.Use(found.Use), UseKnown: found.UseKnown}, group.Hidden, err
}

func (r *Report) addRuntime(pid int) {
	var figures inspect.Figures
	process, err := inspect.Open(pid)
	if err == nil {
		defer process.Close()
		figures, err = process.Figures()
	}
	if err != nil {
		r.note("No figures from the Go runtime: %v.", err)
		return
	}
	r.Process.Runtime = &Runtime{GCPercent: figures.GCPercent, Live: figures.Live, Goal: figures.Goal}
	if figures.MemoryLimit != math.MaxInt64 {
		r.Process.Runtime.MemoryLimit = &figures.MemoryLimit
	}
	if r.Source != string(cgroup.Host) && figures.MemoryLimit >= r.Limit {
		r.note("No GOMEMLIMIT keeps it under %s, so garbage alone can get it killed. Start it with headroom run.", bytesize.Format(r.Limit))
	}
}
