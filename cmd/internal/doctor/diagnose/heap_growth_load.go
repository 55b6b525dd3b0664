package diagnose

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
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

// loadCutShort reports whether the doubling killed a job whose data has an end. Until it pauses, its figures are those
// of a leak, so only words tell the two apart: a person's, a log's, or the names of the functions at work.
func loadCutShort(facts *evidence.Facts, trend liveHeapTrend) (Proof, bool) {
	if _, grows := growthSaid(facts); grows || !trend.Grows || !killedByDoubling(facts, trend) {
		return Proof{}, false
	}
	if i := slices.IndexFunc(facts.Questions, func(q evidence.Question) bool { return q.Loading }); i >= 0 {
		return Proof{"It was part of the way through loading data", facts.Questions[i].At}, true
	}
	if trend.Paused {
		return Proof{"It climbed only in its first moments, and kept next to nothing of what it allocated last", trend.Proof.At}, true
	}
	if dumps := crowdDumps(facts); len(dumps) > 0 && trend.Young {
		for _, c := range crowdsOf(dumps[len(dumps)-1]) {
			if i := slices.IndexFunc(c.Stack, frameImports); i >= 0 {
				return Proof{frameName(&c.Stack[i]) + " was at work, and by its name loads data", c.At}, true
			}
		}
	}
	return Proof{}, false
}

// growthOrLoad allows that a process which met its limit may have been loading data that would have fitted.
// It reports whether anything is left of the finding.
func growthOrLoad(facts *evidence.Facts, trend liveHeapTrend, f *Finding) bool {
	limit, _ := memoryLimit(facts)
	early := killedByDoubling(facts, trend)
	if !trend.Grows {
		if !early {
			return true
		}
		// The profiles show a rise that did not go on to the end, and what was live still fitted.
		if use, heap := growthUse(facts, f.Location); trend.Flat && heap < limit.Bytes/10*8 && growthIsLoad(facts, use.site.Stack) {
			return false
		}
		if f.Confidence < High {
			return true
		}
		f.Confidence, f.Share, f.Explains = Medium, min(f.Share, 0.4), nil
	}
	// A few collections say little of a leak, and a high GOGC kills a heap that is far from the limit.
	if early && !trend.Sure && trend.To < limit.Bytes/10*4 {
		f.Share = min(f.Share, 0.4)
	}
	if early {
		f.Fix = fmt.Sprintf("Set GOMEMLIMIT=%dMiB first: only %s was live at the last collection, so garbage may be what killed it. "+
			"If this data has an end, that may be enough. If it has none: %s", goLimitFor(limit.Bytes), bytesize.Format(trend.To), growthFix)
	}
	if _, loading := loadCutShort(facts, trend); loading || trend.Young && (early || f.Location == nil && len(findGCThrash(facts)) > 0) {
		f.Confidence = Medium
		f.Next = append(f.Next, Step{"To see whether it levels off, run it once with more memory", gcTraceStep.Command})
		if loading {
			f.Explains = nil
		}
	}
	return true
}

// growthIsLoad reports whether a stack loads data at the start, or by its name imports some.
func growthIsLoad(facts *evidence.Facts, stack evidence.Stack) bool {
	return loadedAtStart(facts, stack) || !frameServes(stack) && slices.ContainsFunc(stack, frameImports)
}

func frameImports(f evidence.Frame) bool {
	return !frameIsLibrary(f) && loadName.MatchString(f.Function)
}
