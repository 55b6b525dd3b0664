// Package selfsample takes a recording's samples of this process, with or without a governor.
package selfsample

import (
	"cmp"
	"io/fs"
	"math"
	"sync"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/measure"
	"github.com/headroom/headroom/internal/recording"
)

// A Meter measures this process. It is safe for concurrent use.
type Meter struct {
	started time.Time

	mu      sync.Mutex
	sampler *measure.Sampler
	closed  bool
	split   split

	killsBefore, kills int64
}

// Open returns a Meter whose samples count their time from started. What it cannot open, its samples lack.
func Open(started time.Time) *Meter {
	sampler, _ := measure.Open("") // the governor is what warns of the kernel's files
	m := &Meter{started: started, sampler: sampler}
	m.killsBefore, _ = sampler.Kills() // 0 where they are not counted
	return m
}

// Close closes the Meter's files.
func (m *Meter) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sampler.Close()
	m.closed = true
}

// Group returns the directory of this process's cgroup, or "".
func (m *Meter) Group() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sampler.Group()
}

// Read measures now, and adds what the governor last decided. It does not stop the world.
func (m *Meter) Read() (recording.Sample, headroom.State, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	state := headroom.Current()
	if m.closed {
		return recording.Sample{}, state, fs.ErrClosed
	}
	r, err := m.sampler.Read()
	if err != nil {
		return recording.Sample{}, state, err
	}
	limit, ownOnly := r.Memory.Limit, state.Source == config.UserSource
	if ownOnly {
		limit = state.Limit
	}
	use, runtime := r.UseByKind(ownOnly), r.Sample.Go
	s := recording.Sample{
		Time: time.Since(m.started), Limit: limit,
		Go: use.Go, Native: use.Native, Others: use.Others, Tmpfs: use.Tmpfs, Kernel: use.Kernel,
		Cache: use.Cache, Swap: use.Swap, Resident: cmp.Or(r.Own.Resident, r.Sample.Own),
		WorkingSet: workingSet(r),

		Heap: runtime.Objects, Live: runtime.Live, Goal: r.Goal, Stacks: r.Stacks, Mapped: runtime.Mapped, Goroutines: r.Goroutines,
		Allocated: runtime.Allocated, Cycles: runtime.Cycles, Refaulted: r.Sample.Refaulted,
		CollectorCPU: runtime.CollectorCPU, ProgramCPU: runtime.ProgramCPU,

		Pressure: int64(state.Pressure), GCPercent: int64(runtime.Settings.GCPercent),
		Promised: state.Work.Promised, Waiting: int64(state.Work.Waiting), Refused: state.Work.Refused,
	}
	if runtime.Settings.MemoryLimit != math.MaxInt64 {
		s.MemoryLimit = runtime.Settings.MemoryLimit
	}
	if !ownOnly {
		s.KernelCache = r.Memory.Use.KernelCache
	}
	m.split.correct(&s)
	if kills, err := m.sampler.Kills(); err == nil {
		m.kills = max(kills-m.killsBefore, m.kills)
	}
	s.Kills = m.kills
	return s, state, nil
}

// workingSet is 0 where no cgroup has a limit, since the figures are then the whole machine's.
func workingSet(r measure.Reading) int64 {
	if r.Memory.Source == cgroup.Host || r.Memory.Limit == 0 {
		return 0
	}
	return kernel.Use(r.Memory.Use).WorkingSet()
}
