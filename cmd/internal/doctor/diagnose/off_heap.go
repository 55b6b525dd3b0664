package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// OffHeap is memory from cgo or mmap, which the Go runtime does not see.
const OffHeap Kind = "off_heap"

// offHeapLeast is more than the binary and the C library explain.
const offHeapLeast = 40 * bytesize.MiB

const offHeapFix = "Free what C allocates (C.free after C.CString and C.malloc, Close on the library's objects) and unmap what is mapped. " +
	"If malloc only hoards it, set MALLOC_ARENA_MAX=2."

const offHeapUnbounded = " GOMEMLIMIT does not count this memory, and cannot bound it."

var offHeapStep = Step{"To see which mappings hold it, beside Go's own figures", "headroom doctor --pid PID http://localhost:6060/debug/pprof"}

func findOffHeap(facts *evidence.Facts) []Finding {
	process, own, ok := goResidence(facts)
	if !ok {
		process, ok = offHeapFromCgroup(facts)
	}
	footprint, counted := goFootprintOf(facts, process)
	if !counted && process.CHeap.Value > 0 {
		rest := goAnonymous(process).Value - process.CHeap.Value
		footprint, counted = goFootprint{rest, rest, true, Proof{"All else comes to " + bytesize.Format(rest), process.At}}, true
	}
	if !ok {
		return offHeapSaid(facts)
	}
	if !counted {
		return nil
	}
	// What Go has released may stay resident, in huge pages or lazily freed, so only what is beyond that is outside.
	resident := goAnonymous(process)
	outside := resident.Value - footprint.mapped
	if process.HugePages.Known && process.LazyFree.Known && footprint.sure {
		outside = max(outside, resident.Value-footprint.kept-process.HugePages.Value-process.LazyFree.Value)
	}
	if outside < offHeapLeast || outside < resident.Value/4 {
		return offHeapMappedFiles(facts, process, footprint)
	}
	if offHeapIsPooled(facts, process) {
		return nil
	}
	share := float64(outside) / float64(resident.Value)
	f := Finding{
		Kind: OffHeap, Confidence: Medium, Share: share,
		Summary:  fmt.Sprintf("About %s is held outside Go, by C code or mmap, where no heap profile shows it", bytesize.Format(outside)),
		Evidence: []Proof{{bytesize.Format(resident.Value) + " is resident", resident.At}, footprint.proof},
		Fix:      offHeapFix,
		Next:     []Step{offHeapStep},
	}
	growth, grows := offHeapGrowth(facts, process)
	if grows {
		f.Evidence = append(f.Evidence, growth)
	}
	if process.CHeap.Value >= outside/4 {
		f.Evidence = append(f.Evidence, Proof{"malloc's heaps hold " + bytesize.Format(process.CHeap.Value), process.CHeap.At})
	}
	if threads := process.Threads; threads.Value >= 200 {
		f.Evidence = append(f.Evidence, Proof{fmt.Sprintf("It has %d threads, each with a stack outside Go", threads.Value), threads.At})
		f.Fix += " Bound the cgo and system calls in flight, since each takes a thread."
	}
	limit, limited := memoryLimit(facts)
	if room := goLimitFor(limit.Bytes) - outside/bytesize.MiB; limited && !grows && room<<20 >= footprint.kept/2+16*bytesize.MiB {
		f.Fix += fmt.Sprintf(" If it is needed, leave it room with GOMEMLIMIT=%dMiB; headroom/auto measures it and does so by itself.", room)
	} else {
		f.Fix += offHeapUnbounded
	}
	// Without a split by kind, the pages of a large binary count too.
	large := process.Anonymous.Known || outside >= 2*offHeapLeast || grows
	// Only gctrace runs up to a kill. Any other figure of Go's is from before it, when the heap may have been smaller.
	stale := len(facts.Collections) == 0 && residenceIsOfKill(facts, process)
	switch {
	case stale:
		f.Share /= 2
		if !footprint.sure && share < 0.5 || !own {
			f.Confidence = Low
		}
	case own && large && (footprint.sure && share >= 0.35 || grows && share >= 0.6):
		f.Confidence, f.Explains = High, []Kind{GCHeadroom}
	case !footprint.sure && share < 0.5, !own && len(facts.Processes)+len(facts.Kills) > 0:
		f.Confidence = Low
	case !own || !footprint.sure:
		f.Share /= 2
	}
	return []Finding{f}
}

func residenceIsOfKill(facts *evidence.Facts, process evidence.Process) bool {
	return slices.ContainsFunc(facts.Kills, func(k evidence.Kill) bool {
		return k.Victim.Resident.Known && k.Victim.Resident == process.Resident
	})
}

// offHeapSaid has no figure of the process, only a person's word that it grows.
func offHeapSaid(facts *evidence.Facts) []Finding {
	said := slices.IndexFunc(facts.Questions, func(q evidence.Question) bool { return q.Grows && q.Resident })
	trend, _ := liveTrend(facts)
	if said < 0 || !trend.Flat || !trend.Sure || trend.Over < time.Minute {
		return nil
	}
	return []Finding{{
		Kind: OffHeap, Confidence: Medium, Share: 0.3, Fix: offHeapFix, Next: []Step{offHeapStep},
		Summary:  "Go's heap is steady, so what grows is most likely outside it, in C code or mmap",
		Evidence: []Proof{{"Resident memory is said to keep growing", facts.Questions[said].At}, trend.Proof},
	}}
}

// offHeapIsPooled reports whether the program uses a bufpool, whose buffers are outside Go by design and within a budget.
func offHeapIsPooled(facts *evidence.Facts, process evidence.Process) bool {
	const pool = headroomPath + "/bufpool."
	limit, _ := memoryLimit(facts)
	_, killed := wasKilled(facts)
	if _, grows := offHeapGrowth(facts, process); grows || killed || process.Resident.Value > limit.Bytes/2 {
		return false
	}
	return slices.ContainsFunc(facts.Goroutines, func(dump evidence.GoroutineDump) bool {
		return slices.ContainsFunc(dump.Groups, func(g evidence.GoroutineGroup) bool { return frameAny(g.Stack, pool) })
	})
}

// offHeapFromCgroup stands a whole container in for the process.
func offHeapFromCgroup(facts *evidence.Facts) (process evidence.Process, ok bool) {
	for _, c := range facts.Containers {
		if c.Use.Known && (!ok || !c.Hearsay) {
			process, ok = evidence.Process{Resident: c.Use}, true
		}
	}
	for _, c := range facts.Cgroups {
		if c.Anonymous.Known {
			process, ok = evidence.Process{Resident: c.Anonymous, Anonymous: c.Anonymous, HugePages: c.HugePages}, true
		}
	}
	return process, ok
}

func offHeapGrowth(facts *evidence.Facts, last evidence.Process) (Proof, bool) {
	first := last.Resident
	for _, p := range facts.Processes {
		if p.Resident.Known && p.PID == last.PID && p.Name == last.Name {
			first = p.Resident
			break
		}
	}
	for _, series := range runtimeSeries(facts) {
		if series[len(series)-1].Resident == last.Resident && series[0].Resident.Known {
			first = series[0].Resident
		}
	}
	text := fmt.Sprintf("Resident memory rose from %s to %s", bytesize.Format(first.Value), bytesize.Format(last.Resident.Value))
	return Proof{text, first.At}, last.Resident.Value-first.Value >= max(offHeapLeast/2, first.Value/5)
}

// offHeapMappedFiles is never sure, since the kernel can drop the clean pages of a file.
func offHeapMappedFiles(facts *evidence.Facts, process evidence.Process, footprint goFootprint) []Finding {
	mapped := process.Resident.Value - goAnonymous(process).Value
	if mapped < 2*offHeapLeast || mapped < process.Resident.Value/2 || len(facts.Cgroups) > 0 {
		return nil
	}
	return []Finding{{
		Kind: OffHeap, Confidence: Medium, Share: 0.4,
		Summary:  bytesize.Format(mapped) + " of the resident memory is mapped files or shared memory, which Go does not count",
		Evidence: []Proof{{bytesize.Format(process.Resident.Value) + " is resident", process.Resident.At}, footprint.proof},
		Fix:      "Unmap what is no longer needed. Clean pages of a file on disk are no leak: the kernel drops them when memory is short.",
		Next:     []Step{offHeapStep},
	}}
}
