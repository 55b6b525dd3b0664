package metricset

import (
	"fmt"
	"maps"
	"math"
	"runtime"
	"unicode/utf8"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bufpool"
	"github.com/headroom/headroom/cgroup"
)

// An Observer is given one value, with a value for each of the metric's labels.
type Observer func(m *Metric, value float64, labels ...string)

// A Reader reads the process's governor and some pools. It is safe for concurrent use.
type Reader struct {
	current func() headroom.State
	totals  *totals
	pools   map[string]*bufpool.Pool
}

// NewReader refuses a pool that would spoil a whole scrape later on.
func NewReader(pools map[string]*bufpool.Pool) (Reader, error) {
	for name, pool := range pools {
		if name == "" || !utf8.ValidString(name) {
			return Reader{}, fmt.Errorf("a pool is named %q: give it a name in UTF-8 that is not empty", name)
		}
		if pool == nil {
			return Reader{}, fmt.Errorf("the pool %q is nil: make it with bufpool.New first", name)
		}
	}
	return Reader{headroom.Current, new(totals), maps.Clone(pools)}, nil
}

// Read gives every figure that is known now. One that is not is left out, since a zero would be believed.
func (r Reader) Read(observe Observer) {
	observe.state(r.totals.read(r.current), runtime.GOOS == "linux")
	for name, pool := range r.pools {
		observe.pool(name, pool.Stats())
	}
}

func (observe Observer) state(s headroom.State, kernelTells bool) {
	observe(Running, oneIf(s.Running))
	if !s.Running {
		return
	}
	observe(Observing, oneIf(s.Observing))
	observe(Adjustments, float64(s.Adjustments))
	observe(Collections, float64(s.Collections))
	observe.settings(MemoryLimit, GCPercent, s.Settings)
	if s.Source == "" {
		return // no tick has worked yet
	}
	observe.use(s, kernelTells && s.Source != string(cgroup.None))
	observe(CollectorShare, s.CollectorShare)
	if s.LiveHeap > 0 {
		observe(LiveHeap, float64(s.LiveHeap))
	}
	observe(Promised, float64(s.Work.Promised))
	observe(Waiting, float64(s.Work.Waiting))
	observe(Delayed, float64(s.Work.Delayed))
	observe(Refused, float64(s.Work.Refused))
	if s.Limit > 0 {
		observe(Limit, float64(s.Limit), s.Source)
		observe(Utilization, float64(s.Use.Total)/float64(s.Limit))
		observe(Pressure, float64(s.Pressure))
		observe(Stuck, oneIf(s.Stuck))
		observe(Unenforced, oneIf(s.Unenforced))
		observe.settings(WantedMemoryLimit, WantedGCPercent, s.Wanted)
	}
}

func (observe Observer) use(s headroom.State, byKind bool) {
	observe(Usage, float64(s.Use.Go), KindGo)
	if byKind {
		observe(Usage, float64(s.Use.Native), KindNative)
		observe(Usage, float64(s.Use.Others), KindOthers)
		observe(Usage, float64(s.Use.Tmpfs), KindTmpfs)
		observe(Usage, float64(s.Use.Kernel), KindKernel)
		observe(Cache, float64(s.Use.Cache))
		observe(Swap, float64(s.Use.Swap))
	}
}

func (observe Observer) settings(memoryLimit, gcPercent *Metric, s headroom.Settings) {
	if s.MemoryLimit < math.MaxInt64/2 { // some programs write "none" as a little under the largest number
		observe(memoryLimit, float64(s.MemoryLimit))
	}
	if s.GCPercent >= 0 {
		observe(gcPercent, float64(s.GCPercent))
	}
}

func (observe Observer) pool(name string, s bufpool.Stats) {
	if s.Budget > 0 {
		observe(PoolLimit, float64(s.Budget), name)
	}
	observe(PoolUsage, float64(s.InUse), name, "used")
	observe(PoolUsage, float64(s.Idle), name, "idle")
	observe(PoolWaiting, float64(s.Waiting), name)
	observe(PoolDelayed, float64(s.Delayed), name)
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
