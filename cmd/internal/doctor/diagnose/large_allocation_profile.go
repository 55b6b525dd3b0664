package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

func findLargeInProfile(facts *evidence.Facts) []Finding {
	series := heapSeries(facts)
	if _, finished := jobFinished(facts); len(series) == 0 || finished {
		return nil
	}
	heap := slices.MaxFunc(series, func(a, b evidence.HeapProfile) int { return cmp.Compare(a.InUse.Value, b.InUse.Value) })
	limit, limited := memoryLimit(facts)
	least := int64(64 * bytesize.MiB)
	if limited {
		least = min(max(limit.Bytes/5, 16*bytesize.MiB), 512*bytesize.MiB)
	}
	var site evidence.HeapSite
	var size int64
	for _, s := range heap.Sites {
		// One that has been freed counts too: the profile is often taken after the spike.
		objects, bytes := s.InUseObjects, s.InUse
		if objects == 0 {
			objects, bytes = s.AllocatedObjects, s.Allocated
		}
		if objects > 0 && s.InUseObjects <= 3 && bytes/objects > size {
			site, size = s, bytes/objects
		}
	}
	if heap.Listing && len(series) == 1 {
		return largeInListing(facts, heap, least)
	}
	if size < least || size < heap.InUse.Value/4 {
		return nil
	}
	frame := frameAtFault(site.Stack)
	f := Finding{
		Kind: LargeAllocation, Confidence: Medium, Share: heapShare(size, heap.InUse.Value), Location: frame, Fix: largeFix(site.Stack),
		Summary:  fmt.Sprintf("%s takes %s in a single allocation", frameName(frame), bytesize.Format(size)),
		Evidence: []Proof{{fmt.Sprintf("One object has %s, and the whole live heap %s", bytesize.Format(size), bytesize.Format(heap.InUse.Value)), site.At}},
	}
	before := heapHeldBy(series[0], frame)
	whole := frameFixFor(site.Stack).bound != ""
	_, killed := wasKilled(facts)
	harmless := !killed && len(facts.Fatals) == 0 && (!limited || size < limit.Bytes/2)
	constant := heapsDiffer(series[0], series[len(series)-1]) && min(before, heapHeldBy(series[len(series)-1], frame)) >= size/10*9
	switch {
	case harmless && (constant || !whole && loadedAtStart(facts, site.Stack)):
		return nil
	case len(series) > 1 && before >= min(size/10, 2*bytesize.MiB) && !frameAny(site.Stack, "io.ReadAll", "os.ReadFile"), !whole && frameAny(site.Stack, "runtime.main", "main.main", "runtime.doInit") && size < limit.Bytes/4*3:
		// It is a constant table, or a slice that grows with time.
		f.Confidence = Low
	case largeIsAccumulated(facts, heap, site):
		f.Confidence = Low
	case (whole || frameAny(site.Stack, "ServeHTTP") && site.Allocated == site.InUse) && site.InUse >= heap.InUse.Value/2:
		f.Confidence, f.Explains = High, []Kind{HeapGrowth, GCHeadroom, AllocChurn}
		if largeIsBuilt(site.Stack) && len(series) == 1 && len(crowdDumps(facts)) == 0 {
			f.Confidence, f.Next = Medium, []Step{heapStep("To see whether it is kept, or grows")}
		}
	default:
		f.Explains, f.Next = []Kind{AllocChurn}, []Step{heapStep("To see whether it is kept, or grows")}
	}
	return []Finding{f}
}

// largeIsBuilt reports whether the user's code writes to a buffer itself, which may then be one that outlives the call.
func largeIsBuilt(stack evidence.Stack) bool {
	own := userFrame(stack)
	return own != nil && frameAny(stack[max(slices.Index(stack, *own)-1, 0):slices.Index(stack, *own)], "(*Buffer).Write", "(*Builder).Write", "fmt.Fprint", "log.")
}

// largeIsAccumulated reports whether an object in use is a slice or buffer that many calls have added to: it has been
// through many sizes, and no call is seen to be at work on it.
func largeIsAccumulated(facts *evidence.Facts, heap evidence.HeapProfile, site evidence.HeapSite) bool {
	own, sizes := userFrame(site.Stack), 0
	for _, s := range heap.Sites {
		if slices.Equal(s.Stack, site.Stack) {
			sizes++
		}
	}
	if own == nil || site.InUse == 0 || sizes < 5 || frameFixFor(site.Stack).bound != "" && !largeIsBuilt(site.Stack) {
		return false
	}
	if dumps := crowdDumps(facts); len(dumps) > 0 {
		return crowdCountIn(dumps[len(dumps)-1], own.Function) == 0
	}
	trend, _ := liveTrend(facts)
	said := slices.ContainsFunc(facts.Questions, func(q evidence.Question) bool { return q.OneInput })
	return !said && (!largeIsBuilt(site.Stack) || trend.Grows && trend.Sure)
}

// largeInListing has no count of objects. It goes by a call that reads something whole, by a lone request that is
// still in the function, or by a person who blames one input.
func largeInListing(facts *evidence.Facts, heap evidence.HeapProfile, least int64) []Finding {
	uses := heapUses(heap, heapSiteInUse)
	if len(uses) == 0 || uses[0].inUse < least || uses[0].inUse < heap.InUse.Value/10*6 {
		return nil
	}
	use := uses[0]
	whole := frameAny(use.site.Stack, "io.ReadAll", "os.ReadFile", "bytes.growSlice", "bytes.makeSlice")
	said := slices.IndexFunc(facts.Questions, func(q evidence.Question) bool { return q.OneInput })
	if dumps := crowdDumps(facts); len(dumps) > 0 && use.frame != nil {
		calls := crowdCountIn(dumps[len(dumps)-1], use.frame.Function)
		whole = calls > 0 && calls < 4 && (whole || calls == 1 && frameServes(use.site.Stack))
	}
	if _, grows := growthSaid(facts); grows || said < 0 && !whole {
		return nil
	}
	f := Finding{
		Kind: LargeAllocation, Confidence: Medium, Share: heapShare(use.inUse, heap.InUse.Value), Location: use.frame, Fix: largeFix(use.site.Stack),
		Summary:  fmt.Sprintf("%s holds %s, most likely as one object", frameName(use.frame), bytesize.Format(use.inUse)),
		Evidence: []Proof{{"The whole live heap is " + bytesize.Format(heap.InUse.Value), use.site.At}},
		Next:     []Step{{"To count the objects, give the profile itself", "headroom doctor heap.pb.gz"}},
	}
	if said >= 0 {
		f.Explains = []Kind{GoroutinePileup, HeapGrowth, GCHeadroom}
		f.Evidence = append(f.Evidence, Proof{"It is said to come of one input", facts.Questions[said].At})
	}
	return []Finding{f}
}

// findLargeInFlight finds a few calls that each hold an input whole. Their buffers double as they fill, which from one
// profile to the next looks like a leak.
func findLargeInFlight(facts *evidence.Facts) []Finding {
	series, dumps := heapSeries(facts), crowdDumps(facts)
	if len(series) == 0 || len(dumps) == 0 || slices.ContainsFunc(findLargeInProfile(facts), func(f Finding) bool { return f.Confidence == High }) {
		return nil
	}
	heap := series[len(series)-1]
	uses := heapUses(heap, heapSiteInUse)
	if len(uses) == 0 || heap.Listing || uses[0].frame == nil {
		return nil
	}
	use, fix := uses[0], frameFixFor(uses[0].site.Stack).bound
	calls, share := int64(crowdCountIn(dumps[len(dumps)-1], use.frame.Function)), heapShare(use.inUse, heap.InUse.Value)
	if fix == "" || largeIsBuilt(use.site.Stack) || calls == 0 || calls >= 4 || share < 0.5 || use.inUse/calls < 16*bytesize.MiB || use.site.InUseObjects > 2*calls {
		return nil
	}
	return []Finding{{
		Kind: LargeAllocation, Confidence: Medium, Share: share, Location: use.frame, Fix: fix, Explains: []Kind{HeapGrowth, GCHeadroom, AllocChurn},
		Summary:  fmt.Sprintf("Each call of %s holds its input in memory, about %s", frameName(use.frame), bytesize.Format(use.inUse/calls)),
		Evidence: []Proof{{fmt.Sprintf("It has %s in use, %.0f%% of the heap; calls in flight: %d", bytesize.Format(use.inUse), 100*share, calls), use.site.At}},
		Next:     []Step{heapStep("To see that it is freed when the calls end")},
	}}
}
