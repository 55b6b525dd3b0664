package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// weighByEnd allows that a run which was not seen to meet its limit may be a job that finished, or a server that was
// stopped. What such a run holds is no fault, however much it is and however it has grown.
func weighByEnd(facts *evidence.Facts, found []Finding) []Finding {
	t, _, recorded := recordedMoment(facts)
	if !recorded || !mayHaveFinished(facts, t) {
		return found
	}
	last := t.Samples[len(t.Samples)-1]
	end, died := killInRecording(facts)
	if !died {
		use := bytesize.Format(last.Use())
		if last.Limit > 0 {
			use += " of " + bytesize.Format(last.Limit)
		}
		end = Proof{fmt.Sprintf("It was last seen after %s, with %s in use and no sign of an OOM kill", runtimeSpan(t.Lasted()), use), t.At}
	}
	for i := range found {
		f := &found[i]
		if slices.Contains([]Kind{GoroutineLeak, GCThrash, CacheThrash, AllocChurn}, f.Kind) { // faults in a run that fits, too
			continue
		}
		if f.Share /= 2; f.Confidence == High {
			f.Confidence, f.Share = Medium, f.Share+0.5 // still ahead of those that were less sure
		}
		if f.Kind == HeapGrowth && !died && f.Confidence == Medium && last.Need() < last.Limit/10*9 {
			growthIsUndecided(f)
		}
		if f.Confidence == Medium && !slices.Contains(f.Evidence, end) {
			f.Evidence = append(f.Evidence, end)
		}
		if died {
			f.Next = append(f.Next, Step{"To see whether it was killed", "kubectl describe pod POD"})
		}
	}
	return found
}

// loadHasEnded reports whether a run too brief for a baseline grew only at its start, to a live heap that fits.
func loadHasEnded(facts *evidence.Facts) bool {
	t, s, recorded := recordedMoment(facts)
	if !recorded || s.Time > time.Minute || s.Live == 0 || s.Live > s.Limit/4*3 || s.Heap > s.Goal+s.Goal/10 {
		return false
	}
	half := sampleAt(t, s.Time/2)
	return s.Cycles >= half.Cycles+3 && s.Live <= half.Live+max(half.Live/25, bytesize.MiB) &&
		!slices.ContainsFunc(facts.Heaps, func(h evidence.HeapProfile) bool { return h.InUse.Value > s.Live+s.Live/3 })
}

func mayHaveFinished(facts *evidence.Facts, t evidence.Timeline) bool {
	others := *facts
	others.Timelines = nil
	if _, killed := wasKilled(&others); killed || len(facts.Fatals) > 0 || t.Kills() > 0 || t.Died() && t.Reached() {
		return false
	}
	if last := t.Samples[len(t.Samples)-1]; t.Running {
		// A snapshot in a log may be of a quick start-up. One from just before a kill finds the limit full.
		return t.At.Line > 0 && last.Use()+last.KernelCache+last.Untouched() < last.Limit/100*93
	}
	if t.End != nil && t.End.Gone {
		return !t.Died()
	}
	return !t.Outside // from outside, the recording may have ended and not the program
}
