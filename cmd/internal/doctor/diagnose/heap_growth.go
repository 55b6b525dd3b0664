package diagnose

import (
	"cmp"
	"fmt"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// HeapGrowth is a live heap that grows, or is held, beyond what fits.
const HeapGrowth Kind = "heap_growth"

const growthFix = "Find what keeps these objects, usually a map, slice or queue that is only added to. Bound it by size or age, " +
	"shrink it in headroom.OnPressure, and clone any small part that is kept of a large buffer."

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
			f.Summary = fmt.Sprintf("The live heap has grown from %s to %s", bytesize.Format(trend.From), bytesize.Format(trend.To))
		}
		if n := len(facts.Fatals); n > 0 && f.Location == nil && userFrame(facts.Fatals[n-1].Stack) != nil {
			f.Location = userFrame(facts.Fatals[n-1].Stack)
			f.Evidence = append(f.Evidence, Proof{frameName(f.Location) + " was allocating at the end, which makes it only the first suspect", facts.Fatals[n-1].At})
		}
		f.Evidence = append(f.Evidence, trend.Proof)
		if trend.Sure && trend.To >= 32*bytesize.MiB {
			f.Confidence, f.Explains = High, []Kind{GCHeadroom, GCThrash}
		}
		if _, killed := wasKilled(facts); trend.Slows && !killed && (limit.Bytes == 0 || trend.To < limit.Bytes/2) {
			f.Confidence = Medium
			f.Evidence = append(f.Evidence, Proof{"It grows ever more slowly, as a cache does that is filling", trend.Proof.At})
		}
	case !ok && trend.Points > 0 && limit.Bytes > 0 && trend.To > limit.Bytes/100*85:
		f = Finding{
			Confidence: Medium, Share: 0.5, Next: []Step{heapStep("To find the function whose objects are kept")},
			Summary:  fmt.Sprintf("The live heap of %s is more than fits in %s", bytesize.Format(trend.To), bytesize.Format(limit.Bytes)),
			Evidence: []Proof{trend.Proof, {"The limit is " + bytesize.Format(limit.Bytes), limit.At}},
		}
	case !ok, trend.Flat && trend.Sure && (limit.Bytes == 0 || trend.To < limit.Bytes/10*8) && f.Confidence < High:
		return nil
	}
	if !growthOrLoad(facts, trend, &f) {
		return nil
	}
	if doubt, ok := growthMayEnd(facts, trend, f.Location); ok {
		f.Confidence, f.Evidence = min(f.Confidence, Medium), append(f.Evidence, doubt)
		growthIsUndecided(&f)
	}
	if kill, killed := wasKilled(facts); killed {
		f.Evidence = append(f.Evidence, kill)
	}
	f.Kind, f.Fix = HeapGrowth, cmp.Or(f.Fix, growthFix+" A GOMEMLIMIT will not help: this memory is live.")
	return []Finding{f}
}

// growthHasEnded reports whether the profiles were taken on the way up to a level that holds, and fits.
func growthHasEnded(facts *evidence.Facts, trend liveHeapTrend, limit int64) bool {
	series := heapSeries(facts)
	return trend.Settled && len(series) > 0 && series[len(series)-1].InUse.Value <= trend.To+trend.To/5 && (limit == 0 || trend.To < limit/10*8)
}

// findResidentGrowth has none of Go's own figures, and so only guesses that what grows is the heap.
func findResidentGrowth(facts *evidence.Facts) []Finding {
	proof, grows := residentGrowth(facts)
	if !grows || len(facts.Heaps)+len(facts.Collections)+len(facts.Runtime) > 0 || len(findGrowthPastMemoryLimit(facts)) > 0 {
		return nil
	}
	return []Finding{{
		Kind: HeapGrowth, Confidence: Low, Share: 1, Evidence: []Proof{proof}, Next: []Step{collectProfiles, collectTrace},
		Summary: "The process is growing; this evidence cannot tell a leak in the heap from garbage, a start-up or memory outside Go",
		Fix:     "Collect the evidence below before changing anything.",
	}}
}
