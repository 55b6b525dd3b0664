package diagnose

import (
	"fmt"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// findLargeInCollections rests on this: a collection starts before the heap meets its goal, so one that starts far
// past it was set off by a single object.
func findLargeInCollections(facts *evidence.Facts) []Finding {
	if _, killed := wasKilled(facts); !killed || len(facts.Heaps)+len(facts.Fatals) > 0 {
		return nil
	}
	limit, _ := memoryLimit(facts)
	for _, run := range collectionsOf(facts) {
		// A table that is made at the start leaps too, so the leap must end a run that had been steady.
		for i := max(len(run.Cycles)-4, 5); i < len(run.Cycles); i++ {
			c := run.Cycles[i]
			leap := c.Start - c.Goal
			if leap < max(2*c.Goal, limit.Bytes/8, 32*bytesize.MiB) || !liveTrendOfRun(evidence.Collections{Cycles: run.Cycles[:i]}).Flat {
				continue
			}
			return []Finding{{
				Kind: LargeAllocation, Confidence: Medium, Share: 0.8, Fix: largeFix(nil), Explains: []Kind{HeapGrowth, GCHeadroom},
				Summary:  fmt.Sprintf("A steady heap leapt by %s at once, shortly before the kill", bytesize.Format(leap)),
				Evidence: []Proof{{fmt.Sprintf("A collection that was due at %s started at %s", bytesize.Format(c.Goal), bytesize.Format(c.Start)), c.At}},
				Next:     []Step{{"To find the function, in a run with more memory", "curl -o heap.pb.gz 'http://HOST:PORT/debug/pprof/heap?gc=1' && headroom doctor heap.pb.gz"}},
			}}
		}
	}
	return nil
}
