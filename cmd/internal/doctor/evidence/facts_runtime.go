package evidence

import (
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/gctrace"
)

// Collections are those of one run of a program, from gctrace or an execution trace.
type Collections struct {
	Snapshot
	Cycles []Cycle // in order; thinned out if there are very many, but never at the end
	Count  int     // before any were thinned out
	Writer string  // the unit, pod or process that the log names, or ""

	Restarted bool // the same writer went on to count from the start again

	Traced   bool      // from an execution trace, so that cycles and time count from its start and not the program's
	Triggers []Trigger // only a trace has them
}

// A Trigger is a stack whose allocation set off collections. The more it allocates, the more it sets off.
type Trigger struct {
	Stack Stack
	Count int
}

// A Cycle is one collection, and where it stands.
type Cycle struct {
	At Origin
	gctrace.Cycle
}

// RuntimeStats are one reading of MemStats, expvar or Prometheus text.
type RuntimeStats struct {
	Snapshot
	Sys, HeapAlloc, HeapInuse, HeapIdle, HeapReleased, HeapSys, Stacks, NextGC Figure
	TotalAlloc, Cycles, Goroutines, Threads                                    Figure
	Resident, Virtual                                                          Figure // of the process
	Uptime                                                                     time.Duration

	Series       string // the labels that tell one process from another, or ""
	Live         Figure // marked by the last collection
	MemoryLimit  Figure // GOMEMLIMIT; math.MaxInt64 if none is set
	GCPercent    Figure // GOGC; negative if off
	ForcedCycles Figure
	LimiterCycle Figure        // the last cycle in which the collector's CPU was capped
	GCShare      Figure        // millionths of the CPU spent in collection since the start
	RecentGap    time.Duration // the mean time between the latest collections, or 0
	PeakResident Figure
	OpenFiles    Figure
	VirtualLimit Figure    // ulimit -v, if one is set
	Started      time.Time // of the process, or zero
	LastGC       time.Time
}

// A Fatal is the runtime's last word on memory that it could not get.
type Fatal struct {
	Snapshot
	Message      string
	Asked, InUse Figure // Asked is the program's own request where the stack shows it, and else the runtime's
	Stack        Stack  // of the goroutine that asked

	RuntimeStack Stack // the system stack, if the runtime failed on it
	Narrow       bool  // its addresses are of 32 bits
	Thread       bool  // it was a thread that it could not get, which a limit on processes causes too
	Absurd       bool  // the runtime never asked the system: the length or the stack was past its own maximum
	Errno        int   // of a call that Windows refused, or 0
}
