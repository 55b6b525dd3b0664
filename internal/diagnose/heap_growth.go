package diagnose

import (
	"fmt"
	"slices"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/evidence"
)

// HeapGrowth is a live heap that grows, or is held, beyond what fits.
const HeapGrowth Kind = "heap_growth"

func init() { rules = append(rules, findHeapGrowth, findResidentGrowth) }

const growthFix = "Find what keeps these objects, usually a map, slice or queue that is only added to. Bound it by size or age, " +
	"shrink it in headroom.OnPressure, and clone any small part that is kept of a large buffer. A GOMEMLIMIT will not help: this memory is live."

func findHeapGrowth(facts *evidence.Facts) []Finding {
	f, ok := growthInProfiles(facts)
	trend, _ := liveTrend(facts)
	limit, _ := memoryLimit(facts)
	if _, finished := jobFinished(facts); finished || ok && growthHasEnded(facts, trend, limit.Bytes) {
		return nil
	}
	switch {
	case trend.Grows:
		if !ok {
			f = Finding{Confidence: Medium, Share: 0.7, Next: []Step{heapStep("To find the function whose objects are kept")}}
			f.Summary = fmt.Sprintf("The live heap keeps growing, from %s to %s", bytesize.Format(trend.From), bytesize.Format(trend.To))
		}
		f.Evidence = append(f.Evidence, trend.Proof)
		if trend.Sure && trend.To >= 32*bytesize.MiB {
			f.Confidence, f.Explains = High, []Kind{GCHeadroom, GCThrash}
		}
		growthOrLoad(facts, trend, &f)
	case !ok && trend.Points > 0 && limit.Bytes > 0 && trend.To > limit.Bytes/100*85:
		f = Finding{
			Confidence: Medium, Share: 0.5, Next: []Step{heapStep("To find the function whose objects are kept")},
			Summary:  fmt.Sprintf("The live heap of %s is more than fits in %s", bytesize.Format(trend.To), bytesize.Format(limit.Bytes)),
			Evidence: []Proof{trend.Proof, {"The limit is " + bytesize.Format(limit.Bytes), limit.At}},
		}
	case !ok, trend.Flat && trend.Sure && (limit.Bytes == 0 || trend.To < limit.Bytes/10*8) && f.Confidence < High:
		return nil
	}
	if kill, killed := wasKilled(facts); killed {
		f.Evidence = append(f.Evidence, kill)
	}
	f.Kind, f.Fix = HeapGrowth, growthFix
	return []Finding{f}
}

// growthHasEnded reports whether the profiles were taken on the way up to a level that holds, and fits.
func growthHasEnded(facts *evidence.Facts, trend liveHeapTrend, limit int64) bool {
	series := heapSeries(facts)
	return trend.Settled && len(series) > 0 && series[len(series)-1].InUse.Value <= trend.To+trend.To/5 && (limit == 0 || trend.To < limit/10*8)
}

// growthOrLoad allows that a young process which met its limit may have been loading data that would have fitted.
func growthOrLoad(facts *evidence.Facts, trend liveHeapTrend, f *Finding) {
	limit, _ := memoryLimit(facts)
	_, killed := wasKilled(facts)
	early := killed && trend.To < limit.Bytes/10*7
	if trend.Young && f.Location == nil && (early || len(findGCThrash(facts)) > 0) {
		f.Confidence = Medium
		f.Next = append(f.Next, Step{"To see whether it levels off, run it once with more memory", gcTraceStep.Command})
	}
}

// findResidentGrowth has none of Go's own figures, and so only guesses that what grows is the heap.
func findResidentGrowth(facts *evidence.Facts) []Finding {
	proof, grows := residentGrowth(facts)
	if !grows || len(facts.Heaps)+len(facts.Collections)+len(facts.Runtime) > 0 {
		return nil
	}
	return []Finding{{
		Kind: HeapGrowth, Confidence: Low, Share: 1, Evidence: []Proof{proof}, Next: []Step{collectProfiles, collectTrace},
		Summary: "The process is growing; this evidence cannot tell a leak in the heap from garbage, a start-up or memory outside Go",
		Fix:     "Collect the evidence below before changing anything.",
	}}
}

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
	if n := len(series); n > 2 && grown.inUse-heapHeldBy(series[n-2], grown.frame) < rise/int64(4*(n-1)) {
		return Finding{}, false
	}
	return growthOf(grown, before, rise, total), true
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
	if rise < 16*bytesize.MiB || userFrame(use.site.Stack) == nil || before == 0 && frameFixFor(use.site.Stack).bound != "" {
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
