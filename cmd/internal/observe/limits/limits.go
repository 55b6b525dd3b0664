// Package limits explains the memory limit, for the command `headroom limits`.
package limits

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/measure"
	"github.com/headroom/headroom/internal/policy"
)

// ErrNoLimit means that the system tells of no limit and the user gave none.
var ErrNoLimit = errors.New("this system tells of no memory limit; give one as a size in HEADROOM_LIMIT")

// A Report is the command's result. Its JSON form is a contract, which docs/reference.md describes.
type Report struct {
	Limit    int64    `json:"limit_bytes"`
	Source   string   `json:"source"`
	File     string   `json:"file"`
	Found    int64    `json:"found_limit_bytes"`
	HostRAM  int64    `json:"host_ram_bytes"`
	Use      *Use     `json:"use"`
	Governor Governor `json:"governor"`
	Process  *Process `json:"process,omitempty"` // only from ExplainProcess
	Notes    []string `json:"notes"`
}

// Use is cgroup.Use without its running count.
type Use struct {
	Total       int64 `json:"total_bytes"`
	Anonymous   int64 `json:"anonymous_bytes"`
	Tmpfs       int64 `json:"tmpfs_bytes"`
	Kernel      int64 `json:"kernel_bytes"`
	Dirty       int64 `json:"dirty_bytes"`
	Cache       int64 `json:"cache_bytes"`
	KernelCache int64 `json:"kernel_cache_bytes"`
	Swap        int64 `json:"swap_bytes"`
}

// Governor is what the governor would do in a program started now, beside all that is already in use.
type Governor struct {
	Mode        config.Mode `json:"mode"`
	MemoryLimit int64       `json:"gomemlimit_bytes"`
	Reserve     int64       `json:"reserve_bytes"`
	RaisesGOGC  bool        `json:"raises_gogc"`
}

// Explain reads the limit below root ("" for this machine's own). A file that is malformed is an error.
func Explain(root string, settings config.Config, getenv func(string) string) (Report, error) {
	if root != "" {
		if info, err := os.Stat(filepath.Join(root, "proc")); err != nil || !info.IsDir() {
			return Report{}, fmt.Errorf("%q has no proc directory; --root takes one that stands for /, with proc and sys in it", root)
		}
	}
	reader, err := cgroup.Open(root)
	memory, readErr := reader.Read()
	if err = errors.Join(err, readErr, reader.Close()); err != nil {
		return Report{}, fmt.Errorf("cannot read the limit: %w", err)
	}
	return explain(memory, reader.Hidden(), 0, settings, getenv)
}

// explain plans for a program that would take the place of one with that much memory of its own.
func explain(memory cgroup.Memory, hidden string, replaced int64, settings config.Config, getenv func(string) string) (Report, error) {
	if _, problems := settings.Within(memory.Limit); problems != nil {
		return Report{}, errors.Join(problems...)
	}
	r := Report{Limit: memory.Limit, Source: string(memory.Source), File: memory.File, Found: memory.Limit,
		HostRAM: memory.HostRAM, Notes: []string{}}
	if asked := settings.Limit.Of(memory.Limit); asked > 0 && (memory.Limit == 0 || asked <= memory.Limit) {
		r.Limit, r.Source, r.File = asked, config.UserSource, config.LimitVariable
	} else if asked > 0 {
		r.note("%s is %s, but the tighter limit holds.", config.LimitVariable, settings.Limit)
	}
	if r.Limit == 0 {
		return Report{}, ErrNoLimit
	}
	if u := memory.Use; memory.UseKnown {
		r.Use = &Use{u.Total, u.Anonymous, u.Tmpfs, u.Kernel, u.Dirty, u.Clean, u.KernelCache, u.Swap}
	} else {
		memory.Use = cgroup.Use{}
		r.note("The system does not tell what is in use, so the governor goes by its own process alone.")
	}
	memory.Use.Total = max(memory.Use.Total-replaced, 0)
	r.plan(memory, settings)
	r.addNotes(memory, hidden, settings, getenv)
	return r, nil
}

func (r *Report) plan(memory cgroup.Memory, settings config.Config) {
	sample := policy.Sample{Go: policy.Runtime{Mapped: 1, Processors: int64(runtime.GOMAXPROCS(0))}} // a program that has only just started
	measure.Describe(&sample, memory)
	_, decision := policy.Step(policy.State{}, settings.Policy(), sample)
	r.Governor = Governor{Mode: settings.Mode, MemoryLimit: decision.Settings.MemoryLimit, Reserve: decision.Reserve,
		RaisesGOGC: decision.MayRaiseGCPercent}
}

func (r *Report) addNotes(memory cgroup.Memory, hidden string, settings config.Config, getenv func(string) string) {
	switch {
	case r.Source == config.UserSource && memory.Limit > 0:
		r.note("The limit found is %s, in %s, and it holds too.", bytesize.Format(memory.Limit), memory.File)
	case r.Source == string(cgroup.Host) && hidden != "":
		r.note("Host RAM is a guess: %s. If there is one, set HEADROOM_LIMIT.", hidden)
	case r.Source == string(cgroup.Host):
		r.note("No cgroup limits this process. To give it a part of the host's RAM, set HEADROOM_LIMIT.")
	}
	if memory.Use.Swap > 0 {
		r.note("Swap is in use. The governor keeps to RAM, and does not count on it.")
	}
	if settings.Mode == config.Off || settings.Mode == config.Observe {
		r.note("HEADROOM is %s, so nothing would be set.", settings.Mode)
	}
	if settings.Mode == config.Force {
		return
	}
	if value := config.UsersMemoryLimit(getenv); value != "" {
		r.note("GOMEMLIMIT is %.40q here, and would stay so; HEADROOM=force overrides it.", value)
	}
	if value := getenv("GOGC"); value != "" {
		r.Governor.RaisesGOGC = false
		r.note("GOGC is %.40q here, and would stay so; HEADROOM=force overrides it.", value)
	}
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
