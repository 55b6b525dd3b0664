package diagnose

import (
	"fmt"
	"slices"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/evidence"
	"github.com/headroom/headroom/internal/recording"
)

// weighByRecording corrects the rules, each of which sees its own part, by a sample that has all of the parts at the
// moment when memory ran out.
func weighByRecording(facts *evidence.Facts, found []Finding) []Finding {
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
	found = slices.DeleteFunc(found, func(f Finding) bool {
		part, measured := held[f.Kind]
		return measured && part < s.Use()/4
	})
	if f, ok := causeInSample(t, s, found); ok {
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
		if f.Confidence == High && f.Kind != GCThrash {
			if rise, ok := riseInRecording(t, s); ok {
				f.Evidence = append(f.Evidence, rise)
			}
			if killed && !slices.Contains(f.Evidence, kill) {
				f.Evidence = append(f.Evidence, kill)
			}
		}
	}
	// Under a memory limit, whatever fills it ends in back-to-back collections.
	if slices.ContainsFunc(found, func(f Finding) bool { return f.Kind != GCThrash && f.Confidence == High }) {
		found = slices.DeleteFunc(found, func(f Finding) bool { return f.Kind == GCThrash })
	}
	return found
}

// causeInSample is for a burst that outran the profiles, and a heap that is simply too large.
func causeInSample(t evidence.Timeline, s recording.Sample, found []Finding) (Finding, bool) {
	has := func(kinds ...Kind) bool {
		return slices.ContainsFunc(found, func(f Finding) bool { return f.Confidence > Low && slices.Contains(kinds, f.Kind) })
	}
	proof := Proof{fmt.Sprintf("The heap was %s, of which %s was known to be live, under a limit of %s",
		bytesize.Format(s.Heap), bytesize.Format(s.Live), bytesize.Format(s.Limit)), t.At}
	switch {
	case s.Limit == 0:
	case s.Untouched() >= s.Limit/2 && s.Heap > s.Limit && !has(LargeAllocation):
		f := Finding{
			Kind: LargeAllocation, Confidence: Medium, Share: 1, Evidence: []Proof{proof}, Fix: largeFix(nil), Explains: []Kind{HeapGrowth, GCHeadroom},
			Summary: fmt.Sprintf("About %s was allocated at a stroke, more than the limit has room for", bytesize.Format(s.Untouched())),
			Next:    []Step{{"To get its stack, make the allocation fail instead of the kernel killing", "ulimit -v SIZE_IN_KIB; ./app 2>crash.log; headroom doctor crash.log"}},
		}
		if i := slices.IndexFunc(found, func(f Finding) bool { return f.Kind == HeapGrowth && f.Location != nil }); i >= 0 {
			f.Location, f.Next = found[i].Location, nil
		}
		return f, true
	case s.Live >= s.Limit/3*2 && !has(HeapGrowth, LargeAllocation, GoroutineLeak, GoroutinePileup, GCHeadroom, GCThrash):
		return Finding{
			Kind: HeapGrowth, Confidence: Medium, Share: 0.5, Evidence: []Proof{proof}, Fix: growthFix,
			Summary: fmt.Sprintf("The live heap of %s leaves too little of %s", bytesize.Format(s.Live), bytesize.Format(s.Limit)),
			Next:    []Step{heapStep("To find the function whose objects are kept")},
		}, true
	}
	return Finding{}, false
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
