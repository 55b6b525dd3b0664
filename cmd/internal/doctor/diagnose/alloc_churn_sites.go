package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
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
	if len(sizes) < 24 || use.allocated < bytesize.GiB || share < 0.6 || !churnDrops(facts, use) {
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

// churnIsOfBuffers reports whether the function at frame makes such buffers.
func churnIsOfBuffers(facts *evidence.Facts, frame *evidence.Frame) bool {
	return slices.ContainsFunc(facts.Heaps, func(heap evidence.HeapProfile) bool {
		uses := heapUses(heap, heapSiteAllocated)
		if !heap.InUse.Known || len(uses) == 0 || uses[0].frame == nil || frameName(uses[0].frame) != frameName(frame) {
			return false
		}
		_, ok := churnOfBuffers(facts, heap, uses[0])
		return ok
	})
}

// churnDrops reports whether a function's buffers are dropped. Early in a run most of those made so far are still in
// use, and only a live heap that has fallen since, or the pace at which they are freed, tells it.
func churnDrops(facts *evidence.Facts, use heapUse) bool {
	freed := use.allocated - use.inUse
	if freed >= use.inUse {
		return true
	}
	if freed < use.allocated/5 || use.objects < 100 {
		return false
	}
	if trend, known := liveTrend(facts); known {
		return !trend.Grows && trend.To < use.inUse/10*9
	}
	series := heapSeries(facts)
	if len(series) < 2 || series[0].Time.IsZero() {
		return false
	}
	early, ok := heapUseOf(series[0], heapSiteAllocated, use.frame)
	over := max(series[len(series)-1].Time.Sub(series[0].Time).Seconds(), 1)
	since := freed - (early.allocated - early.inUse)
	return ok && since >= (use.allocated-early.allocated)/3 && float64(since)/over >= 30*bytesize.MiB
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
