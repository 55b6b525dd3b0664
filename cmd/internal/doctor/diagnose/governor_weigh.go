package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// weighByGovernor corrects the rules by a scrape that has all of the parts, and says whether memory is short.
func weighByGovernor(facts *evidence.Facts, found []Finding) []Finding {
	g, ok := governorOf(facts)
	if !ok {
		return found
	}
	if g.Short() {
		if f, ok := causeInGovernor(facts, g); ok {
			found = withCause(found, f)
		}
	}
	_, killed := wasKilled(facts)
	trend, _ := liveTrend(facts)
	for i := range found {
		f := &found[i]
		// Under the governor, a heap that grows always ends in back-to-back collections.
		if f.Kind == HeapGrowth && trend.Grows {
			f.Explains = append(f.Explains, GCThrash)
		}
		if f.Kind == OtherProcess && len(f.Next) == 0 && len(facts.Kills) == 0 {
			f.Next = []Step{otherProcessStep}
		}
		if g.Short() && f.Confidence > Low {
			f.Evidence = append(f.Evidence, governorProofs(g)...)
		}
		// A steady library in a half-empty container is no fault.
		if _, grows := offHeapGrowth(facts, g.Process()); f.Kind == OffHeap && !grows && !killed && !g.Short() && g.Use() < g.Limit.Value/2 {
			f.Confidence = Low
		}
	}
	return found
}

// withCause adds the cause, or makes a rule's own finding of it as sure.
func withCause(found []Finding, cause Finding) []Finding {
	i := slices.IndexFunc(found, func(f Finding) bool { return f.Kind == cause.Kind })
	if i < 0 {
		return append(found, cause)
	}
	f := &found[i]
	f.Confidence, f.Share, f.Explains = max(f.Confidence, cause.Confidence), max(f.Share, cause.Share), slices.Concat(f.Explains, cause.Explains)
	return found
}

// causeInGovernor names the largest part of a limit that is nearly full. The rules ask for sizes that a small
// container never has, and for a trend that one scrape cannot show.
func causeInGovernor(facts *evidence.Facts, g evidence.Governor) (Finding, bool) {
	if !g.Limit.Known || g.Use() < g.Limit.Value/10*7 {
		return Finding{}, false // work waits for more than there is, or the collector is held back by a setting
	}
	type part struct {
		kind      Kind
		name, fix string
		size      evidence.Figure
		next      []Step
	}
	native, pooled := g.Native, g.Pooled
	pooled.Value = governorPooled(g)
	native.Value -= pooled.Value
	largest := slices.MaxFunc([]part{
		{HeapGrowth, "The live heap", growthFix, g.Live, []Step{heapStep("To find the function whose objects are kept"), collectGoroutines}},
		{OffHeap, "Memory outside Go, from C code or mmap,", offHeapFix, native, []Step{offHeapStep}},
		{OffHeap, "The memory of buffer pools", "Give the pools smaller budgets, and find buffers that are never released with bufpool.Options.Debug.", pooled, nil},
		{OtherProcess, "The memory of other processes", "Bound how many children run at once, or give them a limit of their own.", g.Others, nil},
		{Tmpfs, "Memory in tmpfs files", tmpfsFix(g.Limit.Value), g.Tmpfs, tmpfsSteps},
		{KernelMemory, "Kernel memory", "Bound and close connections and open files.", g.Kernel, []Step{collectCgroup}},
	}, func(a, b part) int { return cmp.Compare(a.size.Value, b.size.Value) })
	share := min(float64(largest.size.Value)/float64(max(g.Use(), 1)), 1)
	f := Finding{
		Kind: largest.kind, Confidence: Medium, Share: share, Fix: largest.fix, Next: largest.next,
		Summary:  fmt.Sprintf("%s takes %s of the limit of %s, which is nearly full", largest.name, bytesize.Format(largest.size.Value), bytesize.Format(g.Limit.Value)),
		Evidence: []Proof{{fmt.Sprintf("That is %.0f%% of the use", 100*share), largest.size.At}},
	}
	switch {
	case share < 0.4:
		f.Confidence = Low
	case largest.kind != HeapGrowth:
		f.Explains = []Kind{GCThrash, GCHeadroom}
		if share >= 0.55 {
			f.Confidence = High
		}
	case len(findGCHeadroom(facts)) > 0 && g.Live.Value < g.Limit.Value/10*7:
		return Finding{}, false // the pressure is from garbage, which nothing bounds
	default:
		f.Share /= 2 // a leak, a crowd of goroutines and a limit that is too small look alike here
	}
	return f, true
}
