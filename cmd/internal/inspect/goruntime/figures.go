// Package goruntime finds the Go runtime's structures in a process and reads them.
package goruntime

import "time"

// Figures are the runtime's own counters at one moment. Sizes are in bytes.
type Figures struct {
	Live        int64 // the heap that the last collection marked: /gc/heap/live:bytes
	Heap        int64 // Live and what was allocated since, which the runtime compares with Goal
	Goal        int64 // the heap at which the next collection should end: /gc/heap/goal:bytes
	HeapInUse   int64 // spans that hold objects: MemStats.HeapInuse
	HeapFree    int64 // free, and not returned to the kernel: /memory/classes/heap/free:bytes
	Released    int64 // returned to the kernel: /memory/classes/heap/released:bytes
	Stacks      int64 // /memory/classes/heap/stacks:bytes
	Mapped      int64 // all of Go's memory less Released, which is what the memory limit bounds
	Allocated   int64 // since the start: /gc/heap/allocs:bytes, which lags by what the processors have cached
	ScanStacks  int64 // /gc/scan/stack:bytes
	ScanGlobals int64 // /gc/scan/globals:bytes

	GCPercent   int   // GOGC; -1 is off
	MemoryLimit int64 // GOMEMLIMIT; math.MaxInt64 is none

	Collections       int64
	ForcedCollections int64
	LastCollection    time.Time     // zero before the first
	Paused            time.Duration // by all collections
	GCCPUFraction     float64       // of GOMAXPROCS, since the start: MemStats.GCCPUFraction

	Goroutines int // as runtime.NumGoroutine counts them; 0 if unknown
	Processors int // GOMAXPROCS; 0 if unknown
}

// Controls are the addresses of the runtime's settings in the process. One that did not validate is 0.
type Controls struct {
	MemoryLimit    uint64 // an int64
	GCPercent      uint64 // an int32
	MemProfileRate uint64 // an int64
}
