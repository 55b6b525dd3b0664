package diagnose

import (
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// weighByRecording corrects the rules by what only a recording knows.
func weighByRecording(facts *evidence.Facts, found []Finding) []Finding {
	if loadHasEnded(facts) {
		found = slices.DeleteFunc(found, func(f Finding) bool { return f.Kind == HeapGrowth })
	}
	return weighByEnd(facts, weighByParts(facts, found))
}

// weighByParts corrects the rules, each of which sees its own part, by a sample that has all of the parts at the
// moment when memory ran out.
func weighByParts(facts *evidence.Facts, found []Finding) []Finding {
	t, s, recorded := recordedMoment(facts)
	kill, killed := killInRecording(facts)
	if !recorded || !killed && !s.Short() {
		return found
	}
	inHeap := max(s.Live, min(s.Heap, s.Need())) + s.Unsplit + s.Untouched()
	if s.Heap == 0 {
		inHeap += s.Go
	}
	held := map[Kind]int64{
		HeapGrowth: inHeap, LargeAllocation: inHeap, GCHeadroom: s.Go + s.Unsplit, AllocChurn: s.Go + s.Unsplit,
		GoroutineLeak: s.Go + s.Unsplit + s.Kernel, OffHeap: s.Native + s.Unsplit, OtherProcess: s.Others,
	}
	// A heap that was loaded at the start and has stood since is not what filled the limit.
	outside := func(s recording.Sample) int64 { return s.Native + s.Others + s.Tmpfs + s.Kernel }
	if half := sampleAt(t, s.Time/2); s.Live > 0 && s.Untouched() < s.Use()/8 && outside(s) >= s.Use()/3 &&
		outside(s)-outside(half) >= max(4*(s.Live-half.Live), s.Use()/8) {
		held[HeapGrowth], held[LargeAllocation] = 0, 0
	}
	found = slices.DeleteFunc(found, func(f Finding) bool {
		part, measured := held[f.Kind]
		return measured && part < s.Use()/4
	})
	if burstOutranProfiles(facts, t, s) {
		found = slices.DeleteFunc(found, func(f Finding) bool { return f.Kind == HeapGrowth })
		found = append(found, Finding{
			Kind: HeapGrowth, Confidence: Medium, Share: 1, Fix: growthFix, Explains: []Kind{GCHeadroom, GCThrash},
			Summary:  fmt.Sprintf("The live heap shot up to %s, too quickly for a profile to name the function", bytesize.Format(s.Live)),
			Evidence: []Proof{{"The last heap profile shows only what was there before", t.At}},
			Next:     []Step{moreMemoryStep},
		})
	}
	if f, ok := causeInSample(facts, t, s, found); ok {
		found = append(found, f)
	}
	for i := range found {
		f := &found[i]
		// A rule cannot tell one large block that is needed from one too many. Here it is what filled the limit.
		if f.Kind == LargeAllocation && f.Location != nil && killed && slices.ContainsFunc(found, func(growth Finding) bool {
			return growth.Kind == HeapGrowth && growth.Confidence == High && frameName(growth.Location) == frameName(f.Location)
		}) {
			f.Confidence, f.Explains = High, append(f.Explains, HeapGrowth)
		}
		if f.Kind == GoroutinePileup {
			f.Location = allocatorInCrowd(facts, f.Location, found)
		}
		if f.Confidence == High && f.Kind != GCThrash {
			// What was allocated since the last collection counts as needed, and here it is the garbage at fault.
			if rise, ok := riseInRecording(t, s); ok && f.Kind != GCHeadroom {
				f.Evidence = append(f.Evidence, rise)
			}
			if killed && !slices.Contains(f.Evidence, kill) {
				f.Evidence = append(f.Evidence, kill)
			}
		}
	}
	// Under a memory limit, whatever fills it ends in back-to-back collections, and they kill nothing.
	if slices.ContainsFunc(found, func(f Finding) bool {
		return f.Kind != GCThrash && (f.Confidence == High || killed && f.Confidence == Medium)
	}) {
		found = slices.DeleteFunc(found, func(f Finding) bool { return f.Kind == GCThrash })
	}
	return found
}

// riseInRecording tells a burst from a slow climb.
func riseInRecording(t evidence.Timeline, end recording.Sample) (Proof, bool) {
	samples := slices.DeleteFunc(slices.Clone(t.Samples), func(s recording.Sample) bool { return s.Time > end.Time })
	// The first tenth passes over the start-up.
	least := end.Need()
	for _, s := range samples {
		if s.Time >= end.Time/10 {
			least = min(least, s.Need())
		}
	}
	for _, s := range slices.Backward(samples) {
		if s.Need() <= least+(end.Need()-least)/10 {
			text := fmt.Sprintf("Use, less garbage, rose from %s to %s in %s", bytesize.Format(s.Need()), bytesize.Format(end.Need()), runtimeSpan(end.Time-s.Time))
			return Proof{text, t.At}, end.Need()-s.Need() >= end.Need()/4
		}
	}
	return Proof{}, false
}
