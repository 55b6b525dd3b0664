package headroom

import (
	"strconv"

	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/measure"
	"github.com/headroom/headroom/internal/policy"
)

// Pressure says how short memory is. It goes by what would be left after a collection, so garbage and page cache
// do not raise it.
type Pressure int

// The levels of pressure, in rising order.
const (
	Normal   Pressure = iota // there is room
	High                     // about 80% of the limit is needed, or the collector is short of room: shrink caches
	Critical                 // about 92% is needed, or collection runs back to back: refuse new work
)

// String returns "normal", "high" or "critical".
func (p Pressure) String() string {
	if p < Normal || p > Critical {
		return "Pressure(" + strconv.Itoa(int(p)) + ")"
	}
	return [...]string{"normal", "high", "critical"}[p]
}

// State is what the governor measured and decided at one moment. Sizes are in bytes.
// It is all zero while no governor runs.
type State struct {
	Running   bool // a governor is measuring
	Observing bool // but changes nothing

	// Limit is 0 if none could be found. Of the kernel's and the user's, it is the one under more pressure, or with less room.
	Limit int64
	// Source is "user" for HEADROOM_LIMIT and Options.Limit, and otherwise a Source of package cgroup.
	Source   string
	Use      Use
	LiveHeap int64 // as of the last collection
	Pressure Pressure

	// CollectorShare is the part of the process's CPU time that collection took lately, from 0 to 1.
	CollectorShare float64

	Settings    Settings // in force
	Wanted      Settings // what the governor chose, which differs from Settings only while it is observing
	Adjustments int64    // how often Wanted has changed
	Collections int64    // how many the governor has started

	Work Work

	// Unenforced means that use stayed above a limit and nothing happened, so the governor ignores that limit.
	Unenforced bool
	// Stuck means that refusing work has not helped: for 30 seconds pressure was Critical, or no request could be
	// served. Until pressure is Normal again that limit is lifted, holds no work back and raises Pressure to High at
	// most: the program makes progress, or the kernel ends it.
	Stuck bool
}

// Use is what counts against the limit, by kind, in bytes.
type Use struct {
	Total int64 // what the kernel could not reclaim: the sum of the next five

	Go     int64 // the runtime's resident memory, with its garbage
	Native int64 // the rest of this process: cgo and mmap
	Others int64 // other processes under the same limit
	Tmpfs  int64 // files that live in memory, and shared memory
	Kernel int64 // socket buffers, page tables and the like

	Cache int64 // page cache and slab that the kernel can take back; outside Total
	Swap  int64 // outside Total
}

// Work is what [Reserve] and the packages over it have let through or held back.
// While the governor is observing, the counts are of what they would have held back.
type Work struct {
	Promised int64 // bytes that are reserved now
	Waiting  int   // callers that wait now
	Delayed  int64 // how many have had to wait
	Refused  int64 // how many got no room, with the requests that were shed or cancelled
}

// Settings are the two settings of the collector.
type Settings struct {
	MemoryLimit int64 // GOMEMLIMIT in bytes; math.MaxInt64 for none
	GCPercent   int   // GOGC; negative for off
}

// Current returns the state at the governor's last tick. That is at most 1.5 seconds ago, and a few milliseconds ago
// when memory is short. It is cheap, and safe to call from any goroutine.
func Current() State { return published.current() }

// describe returns the part of the state that one reading and the decision on it give.
func describe(r measure.Reading, d policy.Decision) State {
	state := State{
		Running: true, Limit: d.Limit, Source: string(r.Memory.Source), Use: Use(r.UseByKind(d.OwnUse)),
		LiveHeap: r.Sample.Go.Live, Pressure: Pressure(d.Pressure), CollectorShare: d.CollectorShare,
		Wanted: Settings(d.Settings), Unenforced: d.Unenforced, Stuck: d.Stuck,
	}
	if d.Declared {
		state.Source = config.UserSource
	}
	return state
}
