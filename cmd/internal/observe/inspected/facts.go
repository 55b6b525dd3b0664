// Package inspected restates what package inspect reads from a process in the forms that every other source has: the
// doctor's facts, and pprof profiles.
package inspected

import (
	"errors"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/inspect"
)

// Stats returns the runtime's figures under the names of MemStats.
func Stats(f inspect.Figures, taken evidence.Snapshot) evidence.RuntimeStats {
	known := func(value int64) evidence.Figure { return evidence.Known(value, taken.At) }
	nonzero := func(value int64) evidence.Figure {
		return evidence.Figure{Value: value, Known: value != 0, At: taken.At}
	}
	return evidence.RuntimeStats{
		Snapshot: taken, LastGC: f.LastCollection,
		Sys: known(f.Mapped + f.Released), HeapAlloc: known(f.Heap), Live: nonzero(f.Live), NextGC: known(f.Goal),
		HeapInuse: known(f.HeapInUse), HeapIdle: known(f.HeapFree + f.Released), HeapReleased: known(f.Released),
		HeapSys: known(f.HeapInUse + f.HeapFree + f.Released), Stacks: known(f.Stacks), TotalAlloc: nonzero(f.Allocated),
		Cycles: known(f.Collections), ForcedCycles: known(f.ForcedCollections), GCShare: known(int64(1e6 * f.GCCPUFraction)),
		Goroutines: nonzero(int64(f.Goroutines)), MemoryLimit: known(f.MemoryLimit), GCPercent: known(int64(f.GCPercent)),
	}
}

// Heap returns an allocation profile as the doctor has one.
func Heap(p *inspect.Profile, taken evidence.Snapshot) evidence.HeapProfile {
	heap := evidence.HeapProfile{Snapshot: taken, InUse: evidence.Known(0, taken.At), Allocated: evidence.Known(0, taken.At)}
	for _, a := range p.Allocations {
		heap.Sites = append(heap.Sites, evidence.HeapSite{
			At: taken.At, Stack: Stack(a.Stack),
			InUse: a.InUseBytes, InUseObjects: a.InUseObjects, Allocated: a.AllocBytes, AllocatedObjects: a.AllocObjects,
		})
		heap.InUse.Value += a.InUseBytes
		heap.Allocated.Value += a.AllocBytes
	}
	return heap
}

// Dump returns goroutines as the doctor has them.
func Dump(groups []inspect.Goroutines, taken evidence.Snapshot) evidence.GoroutineDump {
	dump := evidence.GoroutineDump{Snapshot: taken}
	for _, g := range groups {
		group := evidence.GoroutineGroup{
			At: taken.At, Count: g.Count, Stack: Stack(g.Stack), State: g.State, Parent: int(g.Parent), ManyParents: g.ManyParents,
			Minutes: int(g.Wait / time.Minute), MinMinutes: int(g.ShortestWait / time.Minute), Waited: g.Waited,
		}
		if g.CreatedBy != nil {
			group.CreatedBy = evidence.Frame(*g.CreatedBy)
		}
		dump.Groups, dump.Total = append(dump.Groups, group), dump.Total+g.Count
	}
	return dump
}

// Stack returns a stack as the doctor has one.
func Stack(stack inspect.Stack) evidence.Stack {
	frames := make(evidence.Stack, len(stack))
	for i, frame := range stack {
		frames[i] = evidence.Frame(frame)
	}
	return frames
}

// ErrNoSamples means that the program keeps no heap profile.
var ErrNoSamples = errors.New("the program samples no allocations, as when it does not import runtime/pprof; " +
	"headroom heap tells what holds its memory without them")

// Samples reads the allocation profile. One that is switched off is an error, or it would pass for an empty heap.
func Samples(process *inspect.Process) (*inspect.Profile, error) {
	profile, err := process.Profile()
	if err == nil && profile.Rate <= 0 {
		return nil, ErrNoSamples
	}
	return profile, err
}
