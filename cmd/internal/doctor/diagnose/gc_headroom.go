package diagnose

import (
	"fmt"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// GCHeadroom is a live heap that fits, where the garbage that the collector allows on top of it does not.
const GCHeadroom Kind = "gc_headroom"

// A gcAim is a live heap, and the size that the collector lets it reach.
type gcAim struct {
	live, goal int64
	at         evidence.Origin
	restarted  bool
	guessed    bool // from a profile, which does not show the goal
}

func findGCHeadroom(facts *evidence.Facts) []Finding {
	kill, killed := wasKilled(facts)
	limit, limited := memoryLimit(facts)
	trend, _ := liveTrend(facts)
	var aim gcAim
	for _, a := range gcAims(facts) {
		if a.goal > aim.goal && a.goal >= a.live+a.live/4 {
			aim = a
		}
	}
	if !limited {
		return gcHeadroomWithoutLimit(aim, trend, kill, killed)
	}
	// The runtime's own structures and the binary come on top of the heap.
	need := float64(aim.goal+aim.goal/25+6*bytesize.MiB) / float64(limit.Bytes)
	fits := float64(aim.live) <= 0.85*float64(limit.Bytes)
	if !fits || need < 0.85 || need < 0.97 && !killed || aim.guessed && !killed {
		return nil
	}
	goLimit, goLimited := goMemoryLimit(facts)
	if goLimited && goLimit.Value <= limit.Bytes/100*93 && aim.goal <= 2*limit.Bytes {
		return nil
	}

	f := Finding{
		Kind: GCHeadroom, Confidence: Medium, Share: 0.6,
		Summary: fmt.Sprintf("The live heap of %s fits in %s, but the collector lets garbage take the heap to %s before it runs",
			bytesize.Format(aim.live), bytesize.Format(limit.Bytes), bytesize.Format(aim.goal)),
		Evidence: []Proof{{"The limit is " + bytesize.Format(limit.Bytes), limit.At}, aim.proof()},
		Fix: fmt.Sprintf("Set GOMEMLIMIT=%dMiB, or import github.com/headroom/headroom/auto, which sets it as the program runs.",
			goLimitFor(limit.Bytes)),
	}
	if aim.goal > 100*limit.Bytes {
		f.Summary = "The collector is turned off, with no memory limit to start it, so garbage fills the " + bytesize.Format(limit.Bytes)
	}
	if goLimited {
		f.Evidence = append(f.Evidence, Proof{fmt.Sprintf("GOMEMLIMIT is %s, which leaves no margin", bytesize.Format(goLimit.Value)), goLimit.At})
	}
	if trend.Points > 0 {
		f.Evidence = append(f.Evidence, trend.Proof)
	}
	if killed {
		f.Evidence = append(f.Evidence, kill)
	}
	switch load, loading := loadCutShort(facts, trend); {
	case loading:
		f.Evidence, f.Explains, f.Next = append(f.Evidence, load), []Kind{HeapGrowth}, []Step{gcTraceStep}
		f.Fix += " That is enough if all of the data fits in it; if the live heap goes on to fill it, raise the limit."
	case trend.Grows && trend.Sure:
		f.Confidence, f.Share = Low, 0.2
		f.Fix += " The live heap is still growing, so this only buys time."
	case aim.guessed && need >= 1.03 && heapsHoldSteady(facts):
		f.Confidence = High
	case aim.guessed:
		f.Share, f.Next = 0.3, []Step{gcTraceStep}
	case trend.Flat && need >= 0.97 && (killed || aim.restarted || need >= 1.03):
		f.Confidence, f.Share = High, 0.8
		f.Fix += " This is not a leak."
	default:
		f.Next = []Step{gcTraceStep}
	}
	// What requests have left behind is likelier to be growing than what was loaded at the start.
	if series := heapSeries(facts); len(series) == 1 && !trend.Flat {
		if uses := heapUses(series[0], heapSiteInUse); len(uses) > 0 && frameServes(uses[0].site.Stack) {
			f.Share = min(f.Share, 0.3)
		}
	}
	return []Finding{f}
}

// findGCOff needs no figure of the heap: with no limit either, the collector never runs.
func findGCOff(facts *evidence.Facts) []Finding {
	percent, set := goGCPercent(facts)
	kill, killed := wasKilled(facts)
	if _, limited := goMemoryLimit(facts); !set || percent.Value >= 0 || limited || !killed || len(facts.Collections) > 0 || len(findGCHeadroom(facts)) > 0 {
		return nil
	}
	return []Finding{{
		Kind: GCHeadroom, Confidence: Medium, Share: 0.7, Evidence: []Proof{{"GOGC is off, and no GOMEMLIMIT is seen", percent.At}, kill},
		Summary: "The collector is turned off, with no memory limit to start it, so garbage is never freed",
		Fix:     "Unset GOGC, or set GOMEMLIMIT to 90% of the limit.", Next: []Step{gcTraceStep},
	}}
}

var gcTraceStep = Step{"To see whether the live heap levels off, and what the collector aims at",
	"GODEBUG=gctrace=1 ./app 2>gc.log; headroom doctor gc.log"}

func (a gcAim) proof() Proof {
	format := "With %s live, the next collection is due at %s"
	if a.guessed {
		format = "The profile has %s in use, which the collector lets grow to about %s"
	}
	return Proof{fmt.Sprintf(format, bytesize.Format(a.live), bytesize.Format(a.goal)), a.at}
}

func gcHeadroomWithoutLimit(aim gcAim, trend liveHeapTrend, kill Proof, killed bool) []Finding {
	if !killed || !trend.Flat || aim.live < 48*bytesize.MiB {
		return nil
	}
	return []Finding{{
		Kind: GCHeadroom, Confidence: Medium, Share: 0.4,
		Summary:  "It was killed with a steady live heap, perhaps by the garbage that the collector allows on top of it",
		Evidence: []Proof{kill, trend.Proof, aim.proof()},
		Fix:      fmt.Sprintf("If the limit is under %s, set GOMEMLIMIT to 90%% of it.", bytesize.Format(aim.goal+aim.goal/10)),
		Next:     []Step{{"The evidence lacks the limit", "headroom doctor --limit SIZE FILE..."}},
	}}
}

func gcAims(facts *evidence.Facts) (aims []gcAim) {
	growth := 2.0
	if percent, ok := goGCPercent(facts); ok && percent.Value > 0 {
		growth = 1 + float64(min(percent.Value, 10_000))/100
	}
	for _, run := range collectionsOf(facts) {
		if len(run.Cycles) > 0 {
			aims = append(aims, gcAimOfRun(run, growth))
		}
	}
	for _, series := range runtimeSeries(facts) {
		r := series[len(series)-1]
		if _, thrashes := gcThrashInReadings(facts, series); thrashes {
			return nil
		}
		if !r.GCPercent.Known {
			r.GCPercent, _ = goGCPercent(facts)
		}
		if live, ok := liveHeapOf(r); ok && r.NextGC.Known {
			aims = append(aims, gcAim{live: live.Value, goal: r.NextGC.Value, at: r.NextGC.At})
		}
	}
	if aim, ok := gcAimOfGovernor(facts); ok && len(aims) == 0 {
		aims = append(aims, aim)
	}
	if n := len(facts.Heaps); n > 0 && len(aims) == 0 {
		inUse := facts.Heaps[n-1].InUse
		aims = append(aims, gcAim{live: inUse.Value, goal: int64(growth * float64(inUse.Value)), at: inUse.At, guessed: true})
	}
	return aims
}

// gcAimOfRun works out the goal after the last line, since the collection that would have printed it never came.
func gcAimOfRun(run evidence.Collections, growth float64) gcAim {
	cycles := run.Cycles[max(len(run.Cycles)-4, 0):]
	last := cycles[len(cycles)-1]
	var ratios []float64
	for i := 1; i < len(cycles); i++ {
		if before := cycles[i-1]; cycles[i].Number == before.Number+1 && before.Live >= 4*bytesize.MiB {
			ratios = append(ratios, float64(cycles[i].Goal)/float64(before.Live))
		}
	}
	if len(ratios) > 0 {
		// A goal held down by GOMEMLIMIT shows in the latest ratio first.
		growth = min(ratios[len(ratios)-1], 1000)
	}
	goal := int64(min(growth*float64(last.Live), bytesize.Max))
	if growth < 1.9 {
		goal = min(goal, max(last.Goal+last.Goal/20, last.End))
	}
	return gcAim{live: last.Live, goal: max(goal, last.Goal), at: last.At, restarted: run.Restarted}
}
