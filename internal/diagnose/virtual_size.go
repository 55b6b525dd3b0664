package diagnose

import (
	"fmt"
	"slices"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/evidence"
)

// VirtualSize is a large address space with little in it, which is no problem.
const VirtualSize Kind = "virtual_size"

// Every Go program has a large virtual size, so it is the answer only when nothing else is.
func init() { fallbacks = append(fallbacks, findVirtualSize) }

func findVirtualSize(facts *evidence.Facts, causes []Finding) []Finding {
	if healthDenied(facts, causes) {
		return nil
	}
	process, _, ok := goResidence(facts)
	for _, r := range facts.Runtime {
		if !ok && r.Virtual.Known {
			process = evidence.Process{Resident: r.Resident, Virtual: r.Virtual}
		}
	}
	virtual, resident := process.Virtual, process.Resident
	if !resident.Known || virtual.Value < 500*bytesize.MiB || virtual.Value < 5*resident.Value {
		return nil
	}
	if _, grows := offHeapGrowth(facts, process); grows {
		return nil
	}
	if limit, ok := memoryLimit(facts); ok && resident.Value > limit.Bytes/10*7 {
		return nil
	}
	f := Finding{
		Kind: VirtualSize, Confidence: High, Share: 0.6,
		Summary: fmt.Sprintf("Not a problem: the %s is reserved address space, and only %s is in memory",
			bytesize.Format(virtual.Value), bytesize.Format(resident.Value)),
		Evidence: []Proof{
			{"The virtual size is " + bytesize.Format(virtual.Value), virtual.At},
			{"The resident size is " + bytesize.Format(resident.Value), resident.At},
		},
		Fix: "Change nothing. Go reserves addresses that it never touches, and no container's limit counts them. " +
			"Watch RES, VmRSS or process_resident_memory_bytes instead, and set no ulimit -v.",
	}
	// Beside the runtime's own figures, the virtual size is the likely worry only if it stands out.
	inside := len(facts.Collections)+len(facts.Heaps)+len(facts.Goroutines) > 0 ||
		slices.ContainsFunc(facts.Runtime, func(r evidence.RuntimeStats) bool { return r.NextGC.Known })
	switch vast := virtual.Value >= 8*bytesize.GiB && virtual.Value >= 20*resident.Value; {
	case vast:
	case inside && process.Table == (evidence.Origin{}):
		return nil
	case inside, len(facts.Cgroups) > 0, virtual.Value < 10*resident.Value, len(causes) > 0:
		f.Confidence = Medium
	}
	return []Finding{f}
}
