package diagnose

import (
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// VirtualSize is a large address space with little in it, which is no problem.
const VirtualSize Kind = "virtual_size"

// Every Go program has a large virtual size, so it is the answer only when nothing else is.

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
	for _, p := range facts.Processes {
		if !process.Virtual.Known && !p.Resident.Known && processMayBeGo(p) {
			process.Virtual = p.Virtual // BusyBox's top shows nothing else
		}
	}
	virtual, resident := process.Virtual, process.Resident
	if !resident.Known || virtual.Value < 500*bytesize.MiB || virtual.Value < 5*resident.Value {
		return nil
	}
	_, leaps := offHeapGrowth(facts, process)
	asked := virtualAsked(facts, virtual.Value)
	if _, grows := residentGrowth(facts); leaps || !asked && (grows || processWasSampled(facts)) {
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
	// Unasked, the virtual size is the likely worry only if it stands out, or if there is little else in the evidence.
	more := len(facts.Collections)+len(facts.Heaps)+len(facts.Goroutines)+len(facts.Cgroups) > 0 ||
		usageOfContainer(facts).Known || slices.ContainsFunc(facts.Runtime, func(r evidence.RuntimeStats) bool { return r.NextGC.Known })
	switch vast := virtual.Value >= 8*bytesize.GiB && virtual.Value >= 20*resident.Value; {
	case asked, vast && !more:
	case more && !vast:
		return nil
	default:
		f.Confidence = Medium
	}
	return []Finding{f}
}

// virtualAsked reports whether the person speaks of the virtual size, by its name or by its figure.
func virtualAsked(facts *evidence.Facts, size int64) bool {
	if limit, ok := memoryLimit(facts); ok && limit.Bytes > size/10*8 && limit.Bytes < size/10*12 {
		size = 0 // the figure may be the limit's
	}
	return slices.ContainsFunc(facts.Questions, func(q evidence.Question) bool {
		return q.Virtual || q.Size > size/10*8 && q.Size < size/10*12
	})
}
