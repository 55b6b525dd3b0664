package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/evidence"
)

// LargeAllocation is one request for memory that is too big.
const LargeAllocation Kind = "large_allocation"

func init() { rules = append(rules, findLargeInFatal, findLargeInProfile) }

func largeFix(stack evidence.Stack) string {
	return cmp.Or(frameFixFor(stack).bound, "Check the size against a maximum before allocating, above all if it comes from input, "+
		"and work in pieces or stream. No memory setting makes one object smaller.")
}

func findLargeInFatal(facts *evidence.Facts) []Finding {
	if len(facts.Fatals) == 0 {
		return nil
	}
	fatal := facts.Fatals[len(facts.Fatals)-1]
	if fatal.Absurd {
		return []Finding{largeAbsurd(fatal)}
	}
	var limit int64
	for _, l := range facts.Limits {
		if l.Kind == evidence.AddressLimit {
			limit = l.Bytes
		}
	}
	if fatal.Thread || !addressRequestAtFault(fatal, limit) {
		return nil
	}
	frame, asked := frameAtFault(fatal.Stack), bytesize.Format(fatal.Asked.Value)
	f := Finding{
		Kind: LargeAllocation, Confidence: High, Share: 1, Location: frame, Fix: largeFix(fatal.Stack),
		Summary:  fmt.Sprintf("One allocation of %s, in %s, was more than the system would give", asked, frameName(frame)),
		Evidence: []Proof{{"The runtime stopped with: " + fatal.Message, fatal.At}, {"It was asked for " + asked + " at once", fatal.Asked.At}},
	}
	if fatal.InUse.Known {
		f.Evidence = append(f.Evidence, Proof{bytesize.Format(fatal.InUse.Value) + " was in use", fatal.InUse.At})
	}
	// A slice that is appended to for ever also ends in one large request.
	if fatal.InUse.Value > fatal.Asked.Value && !frameAny(fatal.Stack, "io.ReadAll") {
		f.Confidence, f.Next = Medium, []Step{heapStep("To see whether it had been growing for long")}
	}
	return []Finding{f}
}

func largeAbsurd(fatal evidence.Fatal) Finding {
	frame := frameAtFault(fatal.Stack)
	f := Finding{
		Kind: LargeAllocation, Confidence: Medium, Share: 1, Location: frame, Fix: largeFix(fatal.Stack),
		Summary:  frameName(frame) + " asked for a length that is negative, or more than any machine has",
		Evidence: []Proof{{"The runtime stopped it with: " + fatal.Message, fatal.At}},
	}
	if fatal.Message == "stack overflow" {
		f.Summary = "One goroutine's stack outgrew its maximum, in " + frameName(frame)
		f.Fix = "End the recursion, or bound its depth if that comes from input."
	}
	return f
}

// largeInListing has no count of objects. It goes by a call that reads something whole, or by a person who blames one input.
func largeInListing(facts *evidence.Facts, heap evidence.HeapProfile, least int64) []Finding {
	uses := heapUses(heap, heapSiteInUse)
	if len(uses) == 0 || uses[0].inUse < least || uses[0].inUse < heap.InUse.Value/10*6 {
		return nil
	}
	use := uses[0]
	whole := frameAny(use.site.Stack, "io.ReadAll", "os.ReadFile", "bytes.growSlice", "bytes.makeSlice")
	said := slices.IndexFunc(facts.Questions, func(q evidence.Question) bool { return q.OneInput })
	if _, grows := growthSaid(facts); grows || said < 0 && (!whole || frameServes(use.site.Stack) || len(facts.Goroutines) > 0) {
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
	case len(series) > 1 && before >= size/10 && !frameAny(site.Stack, "io.ReadAll", "os.ReadFile"), !whole && frameAny(site.Stack, "runtime.main", "main.main", "runtime.doInit") && size < limit.Bytes/4*3:
		// It is a constant table, or a slice that grows with time.
		f.Confidence = Low
	case (whole || frameAny(site.Stack, "ServeHTTP") && site.Allocated == site.InUse) && site.InUse >= heap.InUse.Value/2:
		f.Confidence, f.Explains = High, []Kind{HeapGrowth, GCHeadroom, AllocChurn}
	default:
		f.Explains, f.Next = []Kind{AllocChurn}, []Step{heapStep("To see whether it is kept, or grows")}
	}
	return []Finding{f}
}
