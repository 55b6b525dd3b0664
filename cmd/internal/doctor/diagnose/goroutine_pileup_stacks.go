package diagnose

import (
	"fmt"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// findDeepStacks finds goroutines that are few, but whose stacks are most of Go's memory. No heap profile shows those.
func findDeepStacks(facts *evidence.Facts) []Finding {
	counts, _ := crowdCounts(facts)
	if len(counts) == 0 || len(findGoroutineLeak(facts))+len(findGoroutinePileup(facts)) > 0 {
		return nil
	}
	r := counts[len(counts)-1]
	held, each := r.Sys.Value-r.HeapReleased.Value, r.Stacks.Value/max(r.Goroutines.Value, 1)
	if !r.Sys.Known || r.Stacks.Value < max(64*bytesize.MiB, held/2) || each < 64*bytesize.KiB {
		return nil
	}
	f := Finding{
		Kind: GoroutinePileup, Confidence: Medium, Share: heapShare(r.Stacks.Value, held), Next: []Step{collectGoroutines},
		Summary:  fmt.Sprintf("The stacks of %d goroutines take %s, about %s each", r.Goroutines.Value, bytesize.Format(r.Stacks.Value), bytesize.Format(each)),
		Evidence: []Proof{{fmt.Sprintf("Stacks are %s of the %s that Go holds", bytesize.Format(r.Stacks.Value), bytesize.Format(held)), r.Stacks.At}},
		Fix:      "Bound the depth of the recursion, or move large arrays off the stack. " + pileupBound,
	}
	if dumps := crowdDumps(facts); len(dumps) > 0 {
		dump, deepest := dumps[len(dumps)-1], 0
		for _, c := range crowdsOf(dump) {
			if depth := c.Count * len(c.Stack); depth > deepest {
				f.Location, f.Next, deepest = c.frame, nil, depth
			}
		}
	}
	return []Finding{f}
}
