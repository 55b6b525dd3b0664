package diagnose

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/evidence"
)

// killedByDoubling reports whether a heap was killed while it still fitted, by the garbage on top of it.
func killedByDoubling(facts *evidence.Facts, trend liveHeapTrend) bool {
	limit, _ := memoryLimit(facts)
	_, killed := wasKilled(facts)
	_, bounded := goMemoryLimit(facts)
	return killed && !bounded && trend.Points > 0 && trend.To < limit.Bytes/10*7 &&
		slices.ContainsFunc(gcAims(facts), func(a gcAim) bool { return a.goal >= limit.Bytes/100*85 })
}

var loadName = regexp.MustCompile(`(?:Import|\.import|[Bb]ulk[A-Z]|[Bb]ackfill|[Rr]eindex)[^/]*$`)

// loadCutShort reports whether the doubling killed a job whose data has an end. Its figures are those of a leak, so
// only words tell the two apart: a person's, a log's, or the names of the functions at work.
func loadCutShort(facts *evidence.Facts, trend liveHeapTrend) (Proof, bool) {
	if _, grows := growthSaid(facts); grows || !trend.Grows || !killedByDoubling(facts, trend) {
		return Proof{}, false
	}
	if i := slices.IndexFunc(facts.Questions, func(q evidence.Question) bool { return q.Loading }); i >= 0 {
		return Proof{"It was part of the way through loading data", facts.Questions[i].At}, true
	}
	if dumps := crowdDumps(facts); len(dumps) > 0 && trend.Young {
		for _, c := range crowdsOf(dumps[len(dumps)-1]) {
			if i := slices.IndexFunc(c.Stack, func(f evidence.Frame) bool { return !frameIsLibrary(f) && loadName.MatchString(f.Function) }); i >= 0 {
				return Proof{frameName(&c.Stack[i]) + " was at work, and by its name loads data", c.At}, true
			}
		}
	}
	return Proof{}, false
}

// growthOrLoad allows that a process which met its limit may have been loading data that would have fitted.
func growthOrLoad(facts *evidence.Facts, trend liveHeapTrend, f *Finding) {
	early := killedByDoubling(facts, trend)
	if early {
		limit, _ := memoryLimit(facts)
		f.Fix = fmt.Sprintf("Set GOMEMLIMIT=%dMiB first: garbage, on top of only %s live, is what killed it. If this data has an end, that may be enough. "+
			"If it has none: %s", goLimitFor(limit.Bytes), bytesize.Format(trend.To), growthFix)
	}
	if _, loading := loadCutShort(facts, trend); loading || trend.Young && (early || f.Location == nil && len(findGCThrash(facts)) > 0) {
		f.Confidence = Medium
		f.Next = append(f.Next, Step{"To see whether it levels off, run it once with more memory", gcTraceStep.Command})
		if loading {
			f.Explains = nil
		}
	}
}
