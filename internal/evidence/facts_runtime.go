package evidence

import "time"

// Collections are those of one run of a program, from gctrace or an execution trace.
type Collections struct {
	Snapshot
	Cycles []Cycle // in order; thinned out if there are very many, but never at the end
	Count  int     // before any were thinned out
}

// A Cycle is one collection.
type Cycle struct {
	At                     Origin
	Number                 int
	Since                  time.Duration // the program's start
	Start, End, Live, Goal int64         // of the heap
	Stacks                 int64
	Forced                 bool
}

// RuntimeStats are one reading of MemStats, expvar or Prometheus text.
type RuntimeStats struct {
	Snapshot
	Sys, HeapAlloc, HeapInuse, HeapIdle, HeapReleased, HeapSys, Stacks, NextGC Figure
	TotalAlloc, Cycles, Goroutines, Threads                                    Figure
	Resident, Virtual                                                          Figure // of the process
	Uptime                                                                     time.Duration
}

// A Fatal is the runtime's last word on memory that it could not get.
type Fatal struct {
	Snapshot
	Message      string
	Asked, InUse Figure
	Stack        Stack // of the goroutine that asked
}
