package diagnose

import (
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

func growthInProfiles(facts *evidence.Facts) (Finding, bool) {
	for _, diff := range facts.Heaps {
		if uses := heapUses(diff, heapSiteInUse); diff.Diff && len(uses) > 0 && diff.InUse.Value >= 8*bytesize.MiB {
			return growthOf(uses[0], 0, uses[0].inUse, diff.InUse.Value), true
		}
	}
	series := heapSeries(facts)
	if len(series) == 0 {
		return Finding{}, false
	}
	first, last := series[0], series[len(series)-1]
	if heapsDiffer(first, last) {
		if f, ok := growthBetween(facts, series); ok {
			return f, true
		}
		if limit, ok := memoryLimit(facts); !ok || last.InUse.Value < limit.Bytes/10*8 {
			return Finding{}, false
		}
	}
	return growthHeld(facts, last)
}

// growthBetween blames the function that grew most, which need not be the largest.
func growthBetween(facts *evidence.Facts, series []evidence.HeapProfile) (Finding, bool) {
	first, last := series[0], series[len(series)-1]
	earlier := map[string]int64{}
	for _, use := range heapUses(first, heapSiteInUse) {
		earlier[frameName(use.frame)] = use.inUse
	}
	var grown heapUse
	var before int64
	for _, use := range heapUses(last, heapSiteInUse) {
		if was := earlier[frameName(use.frame)]; use.inUse-was > grown.inUse-before && use.inUse >= was+was/5 {
			grown, before = use, was
		}
	}
	rise, total := grown.inUse-before, last.InUse.Value-first.InUse.Value
	// A function that frees nothing stands out even where sampling, or other work in flight, hides it in the total.
	keeps := !last.Listing && rise >= 5*bytesize.MiB && grown.inUse >= 2*before && grown.inUse >= grown.allocated/10*9 && !loadedAtStart(facts, grown.site.Stack)
	if !keeps && (rise < 8*bytesize.MiB || total < rise/2) {
		return Finding{}, false
	}
	// A cache that has filled grows no more.
	if heapHasLevelled(series, func(h evidence.HeapProfile) int64 { return heapHeldBy(h, grown.frame) }) {
		return Finding{}, false
	}
	f := growthOf(grown, before, rise, total)
	if _, killed := wasKilled(facts); !killed && growthEvicts(series, grown) {
		f.Confidence, f.Next = Medium, []Step{heapStep("To see whether it goes on growing")}
		f.Evidence = append(f.Evidence, Proof{"It frees most of such objects, or grows ever more slowly, as a cache with a bound does", grown.site.At})
	}
	return f, true
}

// growthEvicts reports whether what grew may be a cache on its way to a bound. A leak keeps all its small objects of one
// kind, at an even pace; an outgrown slice or a map's tables are freed in a leak too.
func growthEvicts(series []evidence.HeapProfile, use heapUse) bool {
	site, n := use.site, len(series)
	if site.InUseObjects >= 100 && site.InUse < site.Allocated/3 {
		return true
	}
	if n < 3 {
		return false
	}
	before := heapHeldBy(series[n-2], use.frame)
	return use.inUse-before < (before-heapHeldBy(series[n-3], use.frame))/2
}

func growthOf(use heapUse, before, rise, total int64) Finding {
	text := fmt.Sprintf("What it has in use rose by %s", bytesize.Format(rise))
	if total > 0 {
		text += ", and the whole heap by " + bytesize.Format(total)
	}
	if before > 0 {
		text += "; it had " + bytesize.Format(before) + " before"
	}
	f := Finding{
		Confidence: High, Location: use.frame, Share: 0.9 * heapShare(rise, total), Explains: []Kind{GCHeadroom, AllocChurn},
		Summary:  fmt.Sprintf("What %s allocates is kept, and has grown by %s", frameName(use.frame), bytesize.Format(rise)),
		Evidence: []Proof{{text, use.site.At}},
	}
	// Buffers that appear from nothing may belong to requests in flight, and runtime.malg's belong to goroutines.
	// A cache that evicts may only be filling.
	if rise < 16*bytesize.MiB || slices.ContainsFunc(use.site.Stack, frameIsBoundedCache) || userFrame(use.site.Stack) == nil || before == 0 && frameFixFor(use.site.Stack).bound != "" {
		f.Confidence, f.Next = Medium, []Step{heapStep("To see whether it goes on growing"), crowdStep}
	}
	return f
}

// growthHeld reads one profile, which shows what is held but not whether it grows.
func growthHeld(facts *evidence.Facts, heap evidence.HeapProfile) (Finding, bool) {
	uses := heapUses(heap, heapSiteInUse)
	limit, limited := memoryLimit(facts)
	full := limited && heap.InUse.Value >= limit.Bytes/4*3
	_, killed := wasKilled(facts)
	if !full && (limited || !killed) {
		// What was loaded at the start is no sign of growth, and hides what may be.
		uses = slices.DeleteFunc(uses, func(u heapUse) bool { return loadedAtStart(facts, u.site.Stack) })
	}
	var held int64
	for _, use := range uses {
		held += use.inUse
	}
	// What a person has watched growing is this heap only if the heap is much of the whole.
	part := heapShare(heap.InUse.Value/2*5, growthWhole(facts, heap))
	said, grows := growthSaid(facts)
	grows = grows && part > 0.8 && held >= 24*bytesize.MiB
	if len(uses) == 0 || !full && !grows && (held < 64*bytesize.MiB || limited && !killed && heap.InUse.Value < limit.Bytes/3) {
		return Finding{}, false
	}
	use := uses[0]
	share := heapShare(use.inUse, heap.InUse.Value)
	f := Finding{
		Confidence: Medium, Location: use.frame, Share: 0.6 * share * part,
		Summary:  fmt.Sprintf("%s that %s allocated is still held; one profile cannot show whether it grows", bytesize.Format(use.inUse), frameName(use.frame)),
		Evidence: []Proof{{fmt.Sprintf("It has %.0f%% of a live heap of %s", 100*share, bytesize.Format(heap.InUse.Value)), use.site.At}},
		Next:     []Step{heapStep("To tell growth from a constant size")},
	}
	switch {
	case growthIsExplained(facts), !full && slices.ContainsFunc(facts.Questions, func(q evidence.Question) bool { return q.Steady }):
		f.Confidence = Low
	case full && share >= 0.5 && use.objects >= 2000:
		f.Confidence = High
		f.Evidence = append(f.Evidence, Proof{"The limit is " + bytesize.Format(limit.Bytes), limit.At})
	case grows && share >= 0.3:
		f.Evidence = append(f.Evidence, said)
	case !full && (share < 0.3 || !killed && !frameServes(use.site.Stack)):
		f.Confidence = Low
	}
	return f, true
}

func growthSaid(facts *evidence.Facts) (Proof, bool) {
	for _, q := range facts.Questions {
		if q.Grows {
			return Proof{"Memory is said to keep growing", q.At}, true
		}
	}
	return Proof{}, false
}

// growthWhole is the most that the process or its container is seen to use.
func growthWhole(facts *evidence.Facts, heap evidence.HeapProfile) int64 {
	process, _ := usageOfProgram(facts)
	container, _ := offHeapFromCgroup(facts)
	u, _ := usageOf(facts)
	if u.onHost {
		u.use = 0
	}
	return max(heap.InUse.Value, process.Resident.Value, container.Resident.Value, u.use)
}

// growthIsExplained reports whether another rule is sure of what holds the heap.
func growthIsExplained(facts *evidence.Facts) bool {
	others := slices.Concat(findGoroutineLeak(facts), findGoroutinePileup(facts), findLargeInProfile(facts))
	return slices.ContainsFunc(others, func(f Finding) bool { return f.Confidence == High })
}
