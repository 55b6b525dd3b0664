package policy

import (
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

// A Sample is all that the policy knows of one moment. Sizes are in bytes.
type Sample struct {
	Now  time.Duration // on any monotonic clock
	Cost time.Duration // how long the sample took

	// The limit that the system tells of (0 for none), and what counts against it.
	Limit     int64
	Kind      LimitKind
	Use       int64 // what the kernel could not reclaim
	KernelUse int64 // the kernel's own part of Use
	Cache     int64 // all that it could reclaim
	Refaulted int64 // a running count of cache that was dropped and read back

	Supervisor int64 // the part of Use that one holds, which steers from outside

	// This process.
	Own         int64 // its unreclaimable resident memory
	GoResident  int64 // the part of Own that belongs to the Go runtime
	Swapped     int64
	Stalled     bool          // at this moment it waits for its own code to be read back
	CPU         time.Duration // a running count, by the kernel; 0 if unknown
	Descriptors Descriptors
	Go          Runtime

	Demand     Demand
	Collecting bool // the last Action is still under way

	// Settings that someone else made, and that stay as they are.
	UsersMemoryLimit, UsersGCPercent bool
}

// A LimitKind says what happens at a limit.
type LimitKind int

// The kinds of limit.
const (
	Kills     LimitKind = iota // as far as we know, the process is ended
	Throttles                  // memory.high: it survives, but slowly
	Shared                     // the host's RAM, to which others have as good a claim
)

// Runtime holds the figures of runtime/metrics.
type Runtime struct {
	Mapped  int64 // what GOMEMLIMIT counts; pages that were never touched are mapped but not resident
	Objects int64 // live and dead
	Unused  int64 // gaps between objects
	Free    int64 // empty pages that have not been returned
	Live    int64 // as of the last collection
	Roots   int64 // stacks and globals, which GOGC counts too

	// Running counts. The CPU times move only when a collection ends.
	Allocated, Cycles, ForcedCycles int64
	Finalizers                      int64 // and cleanups, that have come due
	CollectorCPU, ProgramCPU        time.Duration

	Processors int64    // GOMAXPROCS
	Runnable   int64    // goroutines that wait for a processor
	Settings   Settings // in force

	// A supervisor can make collections stop the world, which is a hard limit.
	MayStopTheWorld, StopsTheWorld bool
}

// clamped returns the sample with every size in a range where sums cannot overflow and parts fit their wholes.
func (s Sample) clamped() Sample {
	for _, size := range [...]*int64{&s.Limit, &s.Use, &s.KernelUse, &s.Cache, &s.Supervisor, &s.Own, &s.GoResident, &s.Swapped,
		&s.Go.Mapped, &s.Go.Objects, &s.Go.Unused, &s.Go.Free, &s.Go.Live, &s.Go.Roots, &s.Demand.Wanted, &s.Demand.Held, &s.Demand.Owed} {
		*size = clamp(*size, 0, bytesize.Max)
	}
	s.GoResident = min(s.GoResident, s.Go.Mapped, s.Own)
	s.Go.Live = min(s.Go.Live, s.Go.Mapped)
	s.Cost = clamp(s.Cost, 0, time.Second)
	return s
}
