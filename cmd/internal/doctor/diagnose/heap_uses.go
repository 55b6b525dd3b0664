package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// A heapUse is what one function accounts for in one profile.
type heapUse struct {
	frame                     *evidence.Frame
	site                      evidence.HeapSite // its heaviest
	inUse, objects, allocated int64
}

func heapSiteInUse(s evidence.HeapSite) int64     { return s.InUse }
func heapSiteAllocated(s evidence.HeapSite) int64 { return s.Allocated }

// heapUses sums a profile by the function at fault, the heaviest first. The profiler's own buffers are left out.
func heapUses(profile evidence.HeapProfile, weight func(evidence.HeapSite) int64) []heapUse {
	var uses []heapUse
	index := map[string]int{}
	for _, site := range profile.Sites {
		if weight(site) == 0 || !profile.Listing && frameAny(site.Stack, "runtime/pprof.", "runtime/trace.") {
			continue
		}
		frame := frameAtFault(site.Stack)
		i, seen := index[frameName(frame)]
		if !seen {
			i = len(uses)
			index[frameName(frame)], uses = i, append(uses, heapUse{frame: frame, site: site})
		}
		use := &uses[i]
		if weight(site) > weight(use.site) {
			use.frame, use.site = frame, site
		}
		use.inUse, use.objects, use.allocated = use.inUse+site.InUse, use.objects+site.InUseObjects, use.allocated+site.Allocated
	}
	total := func(u heapUse) int64 { return weight(evidence.HeapSite{InUse: u.inUse, Allocated: u.allocated}) }
	slices.SortStableFunc(uses, func(a, b heapUse) int { return cmp.Compare(total(b), total(a)) })
	return uses
}

// heapSeries returns the profiles that say what is in use, in order of time where all tell it.
func heapSeries(facts *evidence.Facts) []evidence.HeapProfile {
	series := slices.DeleteFunc(slices.Clone(facts.Heaps), func(h evidence.HeapProfile) bool { return h.Diff || !h.InUse.Known })
	if !slices.ContainsFunc(series, func(h evidence.HeapProfile) bool { return h.Time.IsZero() }) {
		slices.SortStableFunc(series, func(a, b evidence.HeapProfile) int { return a.Time.Compare(b.Time) })
	}
	return series
}

// heapsDiffer tells two profiles of a constant heap from one profile in two forms.
func heapsDiffer(a, b evidence.HeapProfile) bool {
	return a.InUse.Value != b.InUse.Value || a.Allocated.Known && b.Allocated.Known && a.Allocated.Value != b.Allocated.Value ||
		!a.Time.IsZero() && !b.Time.IsZero() && b.Time.Sub(a.Time).Abs() > time.Minute
}

// heapsHoldSteady reports whether the last two of several profiles are alike. A profile is off by a few MiB.
func heapsHoldSteady(facts *evidence.Facts) bool {
	series := heapSeries(facts)
	n := len(series)
	if n < 2 || !heapsDiffer(series[n-2], series[n-1]) {
		return false
	}
	// A profile is as old as the last collection, so the first may lack a part of what was loaded.
	loaded := map[string]bool{}
	for _, use := range heapUses(series[n-1], heapSiteInUse) {
		loaded[frameName(use.frame)] = len(loaded) < 8 && loadedAtStart(facts, use.site.Stack)
	}
	working := func(heap evidence.HeapProfile) (size int64) {
		for _, use := range heapUses(heap, heapSiteInUse) {
			if !loaded[frameName(use.frame)] {
				size += use.inUse
			}
		}
		return size
	}
	return working(series[n-1])-working(series[0]) <= max(series[0].InUse.Value/10, 4*bytesize.MiB) || heapHasLevelled(series, working)
}

// heapHasLevelled reports whether a size that rose over three profiles or more has stopped. Sampling makes a full
// cache wander by a tenth or more, so the last is held against the one before that too, unless that was a burst.
func heapHasLevelled(series []evidence.HeapProfile, size func(evidence.HeapProfile) int64) bool {
	n := len(series)
	if n < 3 {
		return false
	}
	first, before, last := size(series[0]), size(series[n-2]), size(series[n-1])
	if earlier := size(series[n-3]); n > 3 && earlier <= last+last/4 {
		before = max(before, earlier)
	}
	return last-before < (last-first)/int64(4*(n-1))
}

// heapHeldBy returns the bytes in use that the function at frame allocated.
func heapHeldBy(profile evidence.HeapProfile, frame *evidence.Frame) int64 {
	use, _ := heapUseOf(profile, heapSiteInUse, frame)
	return use.inUse
}

// heapUseOf returns the one of heapUses that belongs to the function at frame.
func heapUseOf(profile evidence.HeapProfile, weight func(evidence.HeapSite) int64, frame *evidence.Frame) (heapUse, bool) {
	for _, use := range heapUses(profile, weight) {
		if frameName(use.frame) == frameName(frame) {
			return use, true
		}
	}
	return heapUse{}, false
}

func heapShare(part, whole int64) float64 {
	return max(min(float64(part)/float64(max(whole, 1)), 1), 0)
}

func heapStep(why string) Step {
	return Step{why, "curl -o heap1.pb.gz 'http://HOST:PORT/debug/pprof/heap?gc=1'; sleep 300; " +
		"curl -o heap2.pb.gz 'http://HOST:PORT/debug/pprof/heap?gc=1'; headroom doctor heap1.pb.gz heap2.pb.gz"}
}
