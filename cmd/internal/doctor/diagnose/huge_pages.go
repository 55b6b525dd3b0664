package diagnose

import (
	"fmt"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// HugePages is resident memory that transparent huge pages keep, though the program does not use it.
const HugePages Kind = "huge_pages"

func findHugePages(facts *evidence.Facts) []Finding {
	process, _, ok := goResidence(facts)
	if group, found := offHeapFromCgroup(facts); !ok {
		process, ok = group, found
	} else if !process.HugePages.Known {
		process.HugePages = group.HugePages
	}
	resident, huge := goAnonymous(process), process.HugePages
	footprint, counted := goFootprintOf(facts, process)
	excess := resident.Value - footprint.kept - process.LazyFree.Value
	if !ok || excess < 24*bytesize.MiB || excess < resident.Value/4 || huge.Known && huge.Value < excess/2 {
		return nil
	}
	f := Finding{
		Kind: HugePages, Confidence: Low, Share: float64(excess) / float64(resident.Value),
		Summary: fmt.Sprintf("Transparent huge pages keep about %s resident that Go is not using", bytesize.Format(excess)),
		Evidence: []Proof{{fmt.Sprintf("%s of the %s resident is in huge pages",
			bytesize.Format(huge.Value), bytesize.Format(resident.Value)), huge.At}, footprint.proof},
		Fix: "Set GODEBUG=disablethp=1 (Go 1.21.6 or later), or on the host write 0 to " +
			"/sys/kernel/mm/transparent_hugepage/khugepaged/max_ptes_none. This is not a leak, and GOMEMLIMIT will not help.",
	}
	// Huge pages can only fill address space that Go has mapped. Beyond that, they back someone else's memory.
	within := resident.Value-footprint.mapped < max(excess/3, 16*bytesize.MiB)
	switch {
	case !huge.Known && (!footprint.sure || !within || residenceIsOfKill(facts, process)):
		return nil
	case !huge.Known:
		f.Summary = fmt.Sprintf("About %s that Go no longer uses is still resident, perhaps in huge pages", bytesize.Format(excess))
		f.Evidence[0] = Proof{bytesize.Format(resident.Value) + " is resident", resident.At}
		f.Fix += " Before Go 1.16 lazy freeing looks the same: set GODEBUG=madvdontneed=1."
		if len(facts.Runtime) > 0 {
			f.Confidence, f.Share = Medium, f.Share/2
		}
	case !counted:
		// Where huge pages are always on, any large heap is in them.
		if huge.Value < resident.Value/10*6 {
			return nil
		}
		f.Summary = "Most of the resident memory is in transparent huge pages, which may hold more than the program uses"
		f.Evidence, f.Share = f.Evidence[:1], 0.2
	case footprint.sure && within:
		f.Confidence, f.Explains = High, []Kind{OffHeap}
	case !footprint.sure && huge.Value >= resident.Value/10*7 && process.CHeap.Value < excess/4,
		process.Threads.Value*2*bytesize.MiB >= excess/2: // each thread's stack can take a whole page
		f.Confidence = Medium
	}
	if f.Confidence < High {
		f.Next = []Step{{"To set AnonHugePages and LazyFree against what Go has released",
			"curl -o heap.txt 'http://localhost:6060/debug/pprof/heap?debug=1' && headroom doctor heap.txt /proc/PID/smaps_rollup"}}
	}
	return []Finding{f}
}
