package diagnose

import (
	"cmp"
	"fmt"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// CacheThrash is files in use being dropped and read back, again and again.
const CacheThrash Kind = "cache_thrash"

func cacheThrash(facts *evidence.Facts) []Finding {
	u, ok := usageOf(facts)
	_, killed := killInRecording(facts)
	if !ok || u.atKill || killed || u.onHost || u.fullness() < 0.75 && u.Cache.Known {
		return nil // any group thrashes in its last moments, and one with room has no need to
	}
	counter, noun := u.Refaults, "were read back soon after being dropped"
	before := cmp.Or(u.earlier, new(evidence.Cgroup)).Refaults
	if !counter.Known {
		counter, noun = u.MajorFaults, "had to be read from disk while the program waited"
		before = cmp.Or(u.earlier, new(evidence.Cgroup)).MajorFaults
	}
	pages, span := counter.Value-before.Value, "Since the cgroup was made"
	if before.Known {
		span = "Between the readings"
	}
	const page = 4 * bytesize.KiB
	size := cmp.Or(u.limit, u.use)
	turns := float64(pages) * page / float64(size)
	if !u.Refaults.Known && u.Mapped.Value > u.Cache.Value/2 {
		turns *= 16 // a fault in a mapped file reads the pages around it too
	}
	stalled, calm := u.SomeStall.Value >= 500, u.SomeStall.Known && u.SomeStall.Value < 50
	// A stream of files that are each read once is reclaimed without coming back.
	streaming := u.Refaults.Known && u.Reclaimed.Value > 3*u.Refaults.Value

	var confidence Confidence
	switch {
	case stalled && turns >= 0.25, before.Known && turns >= 1 && !streaming && (u.Refaults.Known || pages >= size/page):
		confidence = High
	case streaming || calm && !before.Known:
		return nil
	case turns >= 5 && u.Refaults.Known && (u.Reclaimed.Known || u.SomeStall.Known || u.MajorFaults.Value >= 1000):
		confidence = High
	case turns >= 1.5, before.Known && turns >= 0.25:
		confidence = Medium // a count since the start may be old, or spread over months
	default:
		return nil
	}
	proofs := u.proofs(Proof{fmt.Sprintf("%s, %d pages %s: %s, or %.1f times the memory",
		span, pages, noun, bytesize.Format(min(pages, bytesize.Max/page)*page), turns), counter.At})
	if u.Cache.Known {
		proofs = append(proofs, u.proof("The room left for file cache", u.Cache))
	}
	if u.SomeStall.Value > 0 {
		proofs = append(proofs, Proof{fmt.Sprintf("Work waited for memory %.1f%% of the time", float64(u.SomeStall.Value)/100), u.SomeStall.At})
	}
	fix := fmt.Sprintf("Raise the limit until the files in use fit beside the program: try %s, and see that workingset_refault_file stops rising.", usageLimitFor(size+size/2))
	if u.share(u.Anonymous.Value) >= 0.5 {
		fix += fmt.Sprintf(" Or, if the live heap is well under it, set GOMEMLIMIT=%s to leave the cache room.", usageSetting(size*6/10))
	} else {
		fix += " Or touch less of the files at a time. GOMEMLIMIT will not help: the heap is not what fills the limit."
	}
	f := Finding{
		Kind: CacheThrash, Confidence: confidence, Share: 1, Evidence: proofs, Fix: fix, Explains: []Kind{PageCache},
		Summary: "The files that the program uses do not fit in what is left of the limit, so they are dropped and read back again and again",
	}
	if !before.Known {
		f.Next = []Step{collectRefaults}
	}
	return []Finding{f}
}
