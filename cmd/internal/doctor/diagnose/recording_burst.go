package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// burstOutranProfiles reports whether a heap that had been level has grown far past all that the profiles show.
func burstOutranProfiles(facts *evidence.Facts, t evidence.Timeline, s recording.Sample) bool {
	level := sampleAt(t, s.Time/2).Live
	return len(facts.Heaps) > 0 && s.Live >= 3*level && s.Live >= s.Use()/2 && level <= sampleAt(t, s.Time/4).Live/3*4 &&
		!slices.ContainsFunc(facts.Heaps, func(h evidence.HeapProfile) bool { return h.InUse.Value > level+level/2 })
}

var moreMemoryStep = Step{"To give the profiles time, run it once with more memory", "HEADROOM_DIR=DIR ./app; headroom doctor DIR"}

// sampleAt takes a time within the run.
func sampleAt(t evidence.Timeline, at time.Duration) recording.Sample {
	return t.Samples[slices.IndexFunc(t.Samples, func(s recording.Sample) bool { return s.Time >= at })]
}

// hintedAt returns the function that took a large block, if a rule has seen one.
func hintedAt(found []Finding) *evidence.Frame {
	if i := slices.IndexFunc(found, func(f Finding) bool { return f.Kind == LargeAllocation }); i >= 0 {
		return found[i].Location
	}
	return nil
}

// allocatorInCrowd moves the blame from where busy goroutines happened to be to their caller that keeps the memory.
func allocatorInCrowd(facts *evidence.Facts, busy *evidence.Frame, found []Finding) *evidence.Frame {
	i := slices.IndexFunc(found, func(f Finding) bool { return f.Kind == HeapGrowth && f.Location != nil })
	if busy == nil || i < 0 || found[i].Location.Function == busy.Function {
		return busy
	}
	for _, dump := range facts.Goroutines {
		for _, g := range dump.Groups {
			if frameAny(g.Stack, busy.Function) && frameAny(g.Stack, found[i].Location.Function) {
				return found[i].Location
			}
		}
	}
	return busy
}

// causeInSample is for a burst that outran the profiles, and a heap that is simply too large.
func causeInSample(facts *evidence.Facts, t evidence.Timeline, s recording.Sample, found []Finding) (Finding, bool) {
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
		// A profile from before the allocation names only what was there already.
		named := slices.ContainsFunc(facts.Heaps, func(h evidence.HeapProfile) bool { return h.InUse.Value >= s.Heap/4 })
		if i := slices.IndexFunc(found, func(f Finding) bool { return f.Kind == HeapGrowth && f.Location != nil }); i >= 0 && named {
			f.Location, f.Next = found[i].Location, nil
		}
		return f, true
	case t.Kills() > 0 && !t.Died() && s.Use()-s.Others < s.Limit/3*2 && s.Tmpfs < s.Limit/4 && !has(OtherProcess):
		return Finding{
			Kind: OtherProcess, Confidence: Medium, Share: 1, Explains: []Kind{HeapGrowth, GCHeadroom}, Next: []Step{otherProcessStep},
			Summary:  "Another process under the same limit filled it and was killed, too quickly to be measured",
			Evidence: []Proof{{fmt.Sprintf("The kernel killed a process of the cgroup while the Go program, which lived on, held %s of %s", bytesize.Format(s.Use()-s.Others), bytesize.Format(s.Limit)), t.At}},
			Fix:      "Bound the programs that it starts: give each a memory limit or a container of its own, or smaller inputs.",
		}, true
	case s.Live >= s.Limit/3*2 && !has(HeapGrowth, LargeAllocation, GoroutineLeak, GoroutinePileup, GCHeadroom) && (t.Died() || !has(GCThrash)):
		return Finding{
			Kind: HeapGrowth, Confidence: Medium, Share: 0.5, Evidence: []Proof{proof}, Fix: growthFix, Location: hintedAt(found),
			Summary: fmt.Sprintf("The live heap of %s leaves too little of %s", bytesize.Format(s.Live), bytesize.Format(s.Limit)),
			Next:    []Step{heapStep("To find the function whose objects are kept")},
		}, true
	case t.Died() && !t.Reached() && s.Live >= s.Use()/4 && s.Live >= sampleAt(t, s.Time/2).Live/2*3 &&
		!slices.ContainsFunc(found, func(f Finding) bool { return f.Confidence > Low && f.Kind != GCThrash }):
		return Finding{
			Kind: HeapGrowth, Confidence: Medium, Share: 0.5, Evidence: []Proof{proof}, Fix: growthFix, Location: hintedAt(found),
			Summary: fmt.Sprintf("The live heap was rising steeply when it was last seen, at %s", bytesize.Format(s.Live)),
			Next:    []Step{moreMemoryStep},
		}, true
	}
	return Finding{}, false
}
