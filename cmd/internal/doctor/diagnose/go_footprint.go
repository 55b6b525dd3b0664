package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// A goFootprint is what Go can account for of a process's resident memory.
type goFootprint struct {
	kept   int64 // at most this is in use or held
	mapped int64 // at most this has ever been: kept, and what was released
	sure   bool  // from the runtime's own totals, not from a sample of the heap
	proof  Proof
}

// goFootprintOf takes the most exact account that the evidence has.
func goFootprintOf(facts *evidence.Facts, process evidence.Process) (goFootprint, bool) {
	if g, ok := governorOf(facts); ok {
		return footprintOfGovernor(g), true
	}
	if r, ok := goLargestReading(facts); ok && r.Sys.Known {
		kept := r.Sys.Value - r.HeapReleased.Value
		text := "Go holds " + bytesize.Format(kept) + " in all"
		if r.HeapReleased.Value >= kept/4 {
			text += ", and has released " + bytesize.Format(r.HeapReleased.Value)
		}
		return goFootprint{kept, r.Sys.Value, true, Proof{text, r.Sys.At}}, true
	}
	// The runtime's structures come to a few percent of the heap, and a few MiB.
	whole := func(heap int64) int64 { return heap + heap/8 + 8*bytesize.MiB }
	var traced goFootprint
	for _, run := range facts.Collections {
		for i, c := range run.Cycles {
			heap := max(c.End, min(c.Goal, 8*c.End+64*bytesize.MiB), 2*c.Live) + 4*c.Stacks
			traced.mapped = max(traced.mapped, whole(heap))
			if i >= len(run.Cycles)-2 && whole(heap) > traced.kept {
				traced.kept, traced.sure = whole(heap), len(run.Cycles) >= 4
				traced.proof = Proof{fmt.Sprintf("Go's heap reaches at most %s, with %s live", bytesize.Format(heap), bytesize.Format(c.Live)), c.At}
			}
		}
	}
	if traced.kept > 0 {
		return traced, true
	}
	if heap := process.GoHeap; heap.Value > 0 {
		return goFootprint{whole(heap.Value), whole(heap.Value), true, Proof{"Go's arenas hold " + bytesize.Format(heap.Value), heap.At}}, true
	}
	var heap evidence.Figure
	for _, h := range facts.Heaps {
		if h.InUse.Known && h.InUse.Value >= heap.Value {
			heap = h.InUse
		}
	}
	if r, ok := goLargestReading(facts); ok && max(r.HeapAlloc.Value, r.HeapInuse.Value) > heap.Value {
		heap = evidence.Figure{Value: max(r.HeapAlloc.Value, r.HeapInuse.Value), Known: true, At: r.At}
	}
	size := whole(2 * heap.Value)
	if n := len(facts.Goroutines); n > 0 {
		size += int64(facts.Goroutines[n-1].Total) * 16 * bytesize.KiB
	}
	return goFootprint{size, size, false, Proof{"Go's heap has " + bytesize.Format(heap.Value) + " in use", heap.At}}, heap.Known
}

// goHasFigures reports whether any of the evidence comes from the Go runtime.
func goHasFigures(facts *evidence.Facts) bool {
	return len(facts.Collections)+len(facts.Runtime)+len(facts.Heaps)+len(facts.Goroutines)+len(facts.Fatals) > 0
}

// goLargestReading returns the latest reading of the process that is largest.
func goLargestReading(facts *evidence.Facts) (largest evidence.RuntimeStats, ok bool) {
	for _, series := range runtimeSeries(facts) {
		r := series[len(series)-1]
		if (r.Sys.Known || r.HeapAlloc.Known || r.HeapInuse.Known) &&
			(!ok || max(r.Resident.Value, r.Sys.Value) > max(largest.Resident.Value, largest.Sys.Value)) {
			largest, ok = r, true
		}
	}
	return largest, ok
}

// goResidence returns the latest of what the system says of the Go program, joined from all that describes it.
// It is not sure if the figures could be another process's.
func goResidence(facts *evidence.Facts) (process evidence.Process, sure, ok bool) {
	if g, ok := governorOf(facts); ok {
		return g.Process(), true, true
	}
	all := slices.Clone(facts.Processes)
	for _, kill := range facts.Kills {
		all = append(append(all, kill.Tasks...), kill.Victim)
	}
	all = slices.DeleteFunc(all, func(p evidence.Process) bool { return !p.Resident.Known && !p.Anonymous.Known })
	name, named := goProcessName(facts, all)
	sure = named || !slices.ContainsFunc(all, func(p evidence.Process) bool {
		return p.Name != "" && !goSameName(p.Name, name) && p.Resident.Value > 6*bytesize.MiB
	})
	for _, p := range all {
		if p.Name != "" && !goSameName(p.Name, name) {
			continue
		}
		// Figures taken at about the same size describe the same moment.
		if size := p.Resident.Value; ok && size > process.Resident.Value/10*9 && size < process.Resident.Value/10*11 {
			for to, from := range map[*evidence.Figure]evidence.Figure{
				&p.Anonymous: process.Anonymous, &p.File: process.File, &p.HugePages: process.HugePages, &p.Threads: process.Threads,
				&p.LazyFree: process.LazyFree, &p.GoHeap: process.GoHeap, &p.CHeap: process.CHeap, &p.Virtual: process.Virtual,
			} {
				if !to.Known {
					*to = from
				}
			}
		}
		process, ok = p, true
	}
	// A scrape's own figure is of the same process, at the same moment, as the runtime's.
	if r, found := goLargestReading(facts); found && r.Resident.Known {
		if size := process.Resident.Value; !ok || size < r.Resident.Value/10*8 || size > r.Resident.Value/10*12 {
			process = evidence.Process{Snapshot: r.Snapshot, Resident: r.Resident, Virtual: r.Virtual, Threads: r.Threads}
		}
		return process, true, true
	}
	if !process.Resident.Known {
		process.Resident = process.Anonymous
	}
	return process, sure, ok
}

// residentGrowth compares the first and last readings of the Go program that are in one format.
func residentGrowth(facts *evidence.Facts) (Proof, bool) {
	name, _ := goProcessName(facts, facts.Processes)
	var first, last evidence.Process
	for _, p := range facts.Processes {
		if !p.Resident.Known || p.Name != name {
			continue
		}
		if !first.Resident.Known {
			first = p
		}
		if p.PID == first.PID && p.Anonymous.Known == first.Anonymous.Known && (p.Table != first.Table || p.Table == evidence.Origin{}) {
			last = p
		}
	}
	from, to := goAnonymous(first), goAnonymous(last)
	text := fmt.Sprintf("Its memory rose from %s to %s", bytesize.Format(from.Value), bytesize.Format(to.Value))
	if over := last.Time.Sub(first.Time); over > 0 && !first.Time.IsZero() {
		text += " in " + runtimeSpan(over)
	}
	return Proof{text, to.At}, to.Value-from.Value >= max(2*bytesize.MiB, from.Value/20)
}

// goProcessName returns the name that the evidence gives the Go program, or else that of the largest process.
func goProcessName(facts *evidence.Facts, all []evidence.Process) (name string, named bool) {
	var known []string
	for _, program := range facts.GoPrograms {
		known = append(known, program.Text)
	}
	for _, run := range facts.Collections {
		writer, _, _ := strings.Cut(run.Writer, "[")
		known = append(known, writer[strings.LastIndexAny(writer, " /")+1:])
	}
	var size int64
	for _, p := range all {
		is := slices.ContainsFunc(known, func(k string) bool { return goSameName(k, p.Name) })
		if p.Name != "" && (is && !named || is == named && p.Resident.Value >= size) {
			name, named, size = p.Name, is, p.Resident.Value
		}
	}
	return name, named
}

// goSameName allows for the kernel's cutting a name at 15 bytes.
func goSameName(a, b string) bool {
	return a != "" && a[:min(len(a), 15)] == b[:min(len(b), 15)]
}

// goAnonymous returns the resident memory that no file backs, as far as the evidence tells.
func goAnonymous(p evidence.Process) evidence.Figure {
	if p.Anonymous.Known {
		return p.Anonymous
	}
	return p.Resident
}
