package goruntime

import (
	"math"
	"time"

	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// Figures are the runtime's own counters at one moment. Sizes are in bytes.
type Figures struct {
	Live        int64 // the heap that the last collection marked: /gc/heap/live:bytes
	Heap        int64 // Live and what was allocated since, which the runtime compares with Goal
	Goal        int64 // the heap at which the next collection should end: /gc/heap/goal:bytes
	HeapInUse   int64 // spans that hold objects: MemStats.HeapInuse
	HeapFree    int64 // free, and not returned to the kernel: /memory/classes/heap/free:bytes
	Objects     int64 // live and dead: /memory/classes/heap/objects:bytes, and what the processors have cached
	Released    int64 // returned to the kernel: /memory/classes/heap/released:bytes
	Stacks      int64 // /memory/classes/heap/stacks:bytes
	Mapped      int64 // all of Go's memory less Released, which is what the memory limit bounds
	Allocated   int64 // since the start: /gc/heap/allocs:bytes, which lags by what the processors have cached
	ScanStacks  int64 // /gc/scan/stack:bytes
	ScanGlobals int64 // /gc/scan/globals:bytes

	GCPercent   int   // GOGC; -1 is off
	MemoryLimit int64 // GOMEMLIMIT; math.MaxInt64 is none

	Marking           bool // a collection is under way
	Collections       int64
	ForcedCollections int64
	LastCollection    time.Time     // zero before the first
	Paused            time.Duration // by all collections
	GCCPUFraction     float64       // of GOMAXPROCS, since the start: MemStats.GCCPUFraction
	Times             Times

	Goroutines int // as runtime.NumGoroutine counts them; 0 if unknown
	Processors int // GOMAXPROCS; 0 if unknown
}

// gcControllerState has no type descriptor. These are its words, which are the same from Go 1.19 to 1.27 but for a gap.
const (
	// From its start.
	wordPercent, wordLimit, wordHeapMinimum = 0, 1, 2
	// From globalsScan.
	wordPercentGoal, wordSweepTrigger, wordTriggered, wordHeapLive, wordStackScan, wordMarked = -9, -8, -7, -5, -2, 1
	wordInUse, wordReleased, wordFree, wordAllocated, wordFreed, wordMapped                   = 16, 17, 18, 19, 20, 21
	wordAssistTime, wordDedicatedTime, wordFractionalTime, wordIdleTime                       = 6, 7, 8, 9

	controllerWords = 64
)

// Nor has mstats. These are offsets from its last_gc_unix.
const (
	statsPaused, statsCount, statsForced, statsFraction, statsNanotime = 8, 4112, 4116, 4120, 4128
	// The heap's statistics end this far before it, with three generations of heapStatsDelta.
	statsBefore, deltaStacks = 64, 24
)

// counters is where the figures are.
type counters struct {
	controller  uint64
	globalsScan int // its word in the controller
	stats       uint64
	clock       clock
	deltas      uint64 // 0 if not found
	deltaSize   uint64
	buffer      memory.Bytes
}

// findCounters finds gcController by two figures that we can work out ourselves, and memstats by the distances between
// the fields that a collection updates.
func (r *Runtime) findCounters() bool {
	c := &r.counters
	c.buffer = make(memory.Bytes, controllerWords*8)
	for _, addr := range r.variables("gcinit", "gcControllerCommit") {
		words := memory.Copy(r.mem, addr, controllerWords*8)
		percent := int32(words.Word(wordPercent))
		// A percentage that was written from outside leaves the default minimum.
		minimum := words.Word(wordHeapMinimum)
		if percent < -1 || int64(words.Word(wordLimit)) < 0 || minimum != 4<<20 && minimum != 4<<20*uint64(int64(percent))/100 {
			continue
		}
		for i := 12; i+wordMapped < controllerWords && c.controller == 0; i++ {
			if words.Word(i) == r.Data.Size()+r.BSS.Size() && words.Word(i+wordMapped) > 0 &&
				(words.Word(i+wordInUse)|words.Word(i+wordReleased)|words.Word(i+wordFree))%PageSize == 0 {
				c.controller, c.globalsScan = addr, i
			}
		}
	}
	updated := r.variables("gcMarkTermination")
	for _, addr := range updated {
		if hasAll(updated, addr+statsPaused, addr+statsCount, addr+statsForced, addr+statsFraction) {
			c.stats = addr
		}
	}
	for _, words := range []uint64{146, 147} { // inPtrScalarBits went away
		if addr := c.stats - statsBefore - 3*words*8; hasAll(r.variables("(*mheap).freeSpanLocked"), addr) {
			c.deltas, c.deltaSize = addr, words*8
		}
	}
	return c.controller != 0 && c.stats != 0 && c.deltas != 0
}

// Figures reads the counters.
func (r *Runtime) Figures() (Figures, error) {
	if !r.hasCounters {
		return Figures{}, r.unsupported("the collector's counters")
	}
	c := &r.counters
	word := func(i int) int64 { return int64(c.buffer.Word(c.globalsScan + i)) }
	for range 8 { // as the runtime does, read again if these were caught in mid-update
		if memory.Fill(r.mem, c.controller, c.buffer); word(wordFree)+word(wordAllocated)-word(wordFreed) <= word(wordMapped) {
			break
		}
	}
	f := Figures{
		Live: word(wordMarked), Heap: word(wordHeapLive), HeapInUse: word(wordInUse), HeapFree: word(wordFree),
		Released: word(wordReleased), Mapped: word(wordMapped), Allocated: word(wordAllocated),
		ScanStacks: word(wordStackScan), ScanGlobals: word(0), Objects: word(wordAllocated) - word(wordFreed),
		GCPercent: int(int32(c.buffer.Word(wordPercent))), MemoryLimit: int64(c.buffer.Word(wordLimit)),
	}
	// This is heapGoalInternal.
	goal := uint64(word(wordPercentGoal))
	if limited := uint64(r.limitGoal(f)); limited < goal {
		goal = limited
	} else if goal = max(goal, uint64(word(wordSweepTrigger))); word(wordTriggered) != -1 {
		goal = max(goal, uint64(word(wordTriggered))+64<<10)
	}
	f.Goal, f.Marking = int64(goal), word(wordTriggered) != -1

	stats := r.read(c.stats, 16)
	if f.Paused = time.Duration(stats.Word(1)); stats.Word(0) != 0 {
		f.LastCollection = time.Unix(0, int64(stats.Word(0)))
	}
	stats = r.read(c.stats+statsCount, 16)
	f.Collections, f.ForcedCollections = int64(stats.Uint(0, 4)), int64(stats.Uint(4, 4))
	if fraction := math.Float64frombits(stats.Word(1)); fraction >= 0 && fraction <= 1 {
		f.GCCPUFraction = fraction
	}
	stats = r.read(c.deltas, 3*c.deltaSize)
	for i := range uint64(3) {
		f.Stacks += int64(stats.Uint(i*c.deltaSize+deltaStacks, 8))
	}
	f.Goroutines, f.Processors = r.countGoroutines()
	if f.Collections > 0 {
		f.Times = r.times(f, word(wordIdleTime), word(wordAssistTime)+word(wordDedicatedTime)+word(wordFractionalTime))
	}
	return f, nil
}

// limitGoal is memoryLimitHeapGoal.
func (r *Runtime) limitGoal(f Figures) int64 {
	other := f.Mapped - f.HeapFree - f.Objects + max(0, f.Mapped-f.MemoryLimit)
	if other >= f.MemoryLimit {
		return f.Live
	}
	goal, spare := f.MemoryLimit-other, int64(1<<20)
	if r.Minor >= 21 {
		spare = max(spare, goal/100*3)
	}
	return max(goal-spare, spare, f.Live)
}

// nanotime returns the time by the process's monotonic clock, which may be in another namespace, or 0 if unknown.
func (r *Runtime) nanotime() int64 {
	if !r.hasCounters {
		return 0
	}
	wall := int64(r.word(r.counters.stats))
	return int64(r.word(r.counters.stats+statsNanotime)) + max(0, time.Now().UnixNano()-wall)
}
