package diagnose

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

var boundedCacheName = regexp.MustCompile(`L[RF]U|Lru|\blru|lru\.|[rR]ingBuf|ristretto|freecache\.`)

func frameIsBoundedCache(f evidence.Frame) bool { return boundedCacheName.MatchString(f.Function) }

// growthMayEnd says why a heap that has risen, and done no harm yet, may be about to stop.
func growthMayEnd(facts *evidence.Facts, trend liveHeapTrend, at *evidence.Frame) (Proof, bool) {
	series := heapSeries(facts)
	profiled := len(series) > 1 && heapsDiffer(series[0], series[len(series)-1])
	use, heap := growthUse(facts, at)
	heap = max(heap, trend.To)
	if !trend.Grows && !profiled || growthDoesHarm(facts, heap) {
		return Proof{}, false
	}
	stack := use.site.Stack
	loading := slices.IndexFunc(facts.Questions, func(q evidence.Question) bool { return q.Loading })
	switch {
	case trend.Grows && trend.Sure && trend.Over >= 10*time.Minute:
	case slices.ContainsFunc(stack, frameIsBoundedCache):
		return Proof{"By its name, this is a cache with a bound", use.site.At}, true
	case growthIsLoad(facts, stack):
		return Proof{frameName(at) + " seems to load data, and not to serve requests", use.site.At}, true
	case trend.Grows && trend.Starts && !frameServes(stack):
		return Proof{"All of that is soon after its start, when an import or a warm-up looks the same as a leak", trend.Proof.At}, true
	case trend.Grows && trend.Young && loading >= 0 && !frameServes(stack):
		return Proof{"It is said to be loading data", facts.Questions[loading].At}, true
	case profiled && len(series) == 2 && !(trend.Grows && trend.Sure) && growthIsModest(facts, series[0], series[1]):
		return Proof{fmt.Sprintf("Two profiles, of a heap of only %s, would look the same for a cache that is filling", bytesize.Format(heap)), use.site.At}, true
	}
	return Proof{}, false
}

// growthDoesHarm reports whether a heap is too large already, so that it matters little whether it would have stopped.
// One who says that it keeps growing has watched it for longer than the evidence has.
func growthDoesHarm(facts *evidence.Facts, heap int64) bool {
	limit, limited := memoryLimit(facts)
	_, killed := wasKilled(facts)
	_, said := growthSaid(facts)
	_, recorded, _ := recordedMoment(facts)
	return killed || said || len(facts.Fatals) > 0 || limited && heap >= limit.Bytes/10*7 || recorded.Short() || len(findGCThrash(facts)) > 0
}

// growthIsModest reports whether a heap is of a size that people give a cache, and was not watched for as long as heapStep asks.
func growthIsModest(facts *evidence.Facts, first, last evidence.HeapProfile) bool {
	usual := int64(128 * bytesize.MiB)
	if limit, ok := memoryLimit(facts); ok {
		if limit.Kind != evidence.HostLimit { // which nobody chose for this program
			usual = max(usual, limit.Bytes/8)
		}
		usual = min(usual, limit.Bytes/2)
	}
	return last.InUse.Value < usual && (first.Time.IsZero() || last.Time.Sub(first.Time) < 5*time.Minute)
}

// growthUse returns what a function has in the last profile, and that profile's whole heap.
func growthUse(facts *evidence.Facts, at *evidence.Frame) (heapUse, int64) {
	series := heapSeries(facts)
	if len(series) == 0 {
		return heapUse{}, 0
	}
	last := series[len(series)-1]
	if at == nil {
		return heapUse{}, last.InUse.Value
	}
	use, _ := heapUseOf(last, heapSiteInUse, at)
	return use, last.InUse.Value
}

const undecidedGrowthFix = "If this data has an end or a bound, and that fits, change nothing. If not: " + growthFix

// growthIsUndecided takes the claim of a leak out of a finding's words.
func growthIsUndecided(f *Finding) {
	if f.Fix != undecidedGrowthFix {
		f.Summary += "; this evidence cannot tell a leak from data being loaded or a cache that is filling"
		f.Fix, f.Next = undecidedGrowthFix, append(f.Next, heapStep("To see whether it goes on growing"))
	}
}
