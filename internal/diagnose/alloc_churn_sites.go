package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/evidence"
)

const churnFix = "Reuse the memory: take buffers from bufpool or a sync.Pool, size slices once, and move allocations out of loops."

// churnOfBuffers finds large buffers of many sizes that are made afresh and dropped. Much may be in use at a time,
// since each piece of work holds one, and the garbage then doubles the footprint.
func churnOfBuffers(facts *evidence.Facts, heap evidence.HeapProfile, use heapUse) (Finding, bool) {
	sizes := map[int64]bool{}
	for _, s := range heap.Sites {
		if s.AllocatedObjects > 0 && s.Allocated/s.AllocatedObjects >= 32*bytesize.KiB && len(s.Stack) > 0 && s.Stack[0] == *use.frame {
			sizes[s.Allocated/s.AllocatedObjects/(8*bytesize.KiB)] = true
		}
	}
	share := heapShare(use.allocated, heap.Allocated.Value)
	if len(sizes) < 24 || use.allocated < bytesize.GiB || use.allocated < 2*use.inUse || share < 0.6 {
		return Finding{}, false
	}
	f := Finding{
		Kind: AllocChurn, Confidence: Medium, Location: use.frame, Share: 0.5 * share, Next: []Step{churnStep},
		Summary: fmt.Sprintf("%s makes a new buffer for each piece of work, %s of them so far", frameName(use.frame), bytesize.Format(use.allocated)),
		Evidence: []Proof{{fmt.Sprintf("They are of %d sizes, and %.0f%% of all that was allocated; %s is in use",
			len(sizes), 100*share, bytesize.Format(use.inUse)), use.site.At}},
		Fix: "Take the buffers from a bufpool with a budget, which reuses them and bounds how many are out at once.",
	}
	if trend, _ := liveTrend(facts); use.inUse >= 32*bytesize.MiB && (!trend.Grows || trend.To < trend.Peak/10*9) {
		f.Explains = []Kind{HeapGrowth}
	}
	// Behind a lock, or under a flood of requests, the buffers are not the cause.
	if dumps := crowdDumps(facts); len(dumps) > 0 {
		if crowds := crowdsOf(dumps[len(dumps)-1]); len(crowds) > 0 && !crowds[0].handler && crowds[0].wait != crowdLock {
			f.Explains = []Kind{HeapGrowth, GoroutinePileup}
		}
	}
	return f, true
}

// churnOfObjects reads a listing of alloc_objects, which has no sizes and does not say what is kept.
func churnOfObjects(facts *evidence.Facts) []Finding {
	if len(heapSeries(facts)) > 0 {
		return nil
	}
	for _, heap := range facts.Heaps {
		var counted evidence.HeapProfile
		var total int64
		for _, s := range heap.Sites {
			counted.Sites, total = append(counted.Sites, evidence.HeapSite{At: s.At, Stack: s.Stack, Allocated: s.AllocatedObjects}), total+s.AllocatedObjects
		}
		if uses := heapUses(counted, heapSiteAllocated); !heap.Allocated.Known && total >= 1e6 && uses[0].allocated >= total/5*2 {
			use := uses[0]
			return []Finding{{
				Kind: AllocChurn, Confidence: Medium, Location: use.frame, Share: 0.3, Next: []Step{churnStep},
				Summary:  fmt.Sprintf("%s has allocated %d objects; this listing does not show whether any are kept", frameName(use.frame), use.allocated),
				Evidence: []Proof{{fmt.Sprintf("That is %.0f%% of those listed", 100*heapShare(use.allocated, total)), use.site.At}},
				Fix:      cmp.Or(frameFixFor(use.site.Stack).churn, churnFix),
			}}
		}
	}
	return nil
}

// churnRebuilds reports whether most of a trace's collections were set off by building what need be built only once.
func churnRebuilds(facts *evidence.Facts) bool {
	var rebuilding, total int
	for _, run := range facts.Collections {
		for _, t := range run.Triggers {
			if total += t.Count; frameRebuilds(t.Stack) {
				rebuilding += t.Count
			}
		}
	}
	return total >= 5 && 2*rebuilding >= total
}

// churnBlame names the function that set off most of a trace's collections, and so allocates most.
func churnBlame(facts *evidence.Facts, f *Finding) {
	var sampled evidence.HeapProfile
	var total int64
	for _, run := range facts.Collections {
		for _, t := range run.Triggers {
			// A collection that starts inside the allocator has its frames on top.
			stack := t.Stack[max(slices.IndexFunc(t.Stack, func(f evidence.Frame) bool { return !frameAny(evidence.Stack{f}, "runtime.") }), 0):]
			sampled.Sites = append(sampled.Sites, evidence.HeapSite{At: run.At, Stack: stack, Allocated: int64(t.Count)})
			total += int64(t.Count)
		}
	}
	if uses := heapUses(sampled, heapSiteAllocated); len(uses) > 0 && total >= 5 && 2*uses[0].allocated >= total {
		use := uses[0]
		f.Location, f.Fix = use.frame, cmp.Or(frameFixFor(use.site.Stack).churn, f.Fix)
		f.Evidence = append(f.Evidence, Proof{fmt.Sprintf("%s set off %d of %d collections", frameName(use.frame), use.allocated, total), use.site.At})
	}
}
