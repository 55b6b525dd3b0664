package diagnose

import (
	"cmp"
	"fmt"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/evidence"
)

// AllocChurn is much allocated and little kept.
const AllocChurn Kind = "alloc_churn"

func init() { rules = append(rules, findAllocChurn) }

// findAllocChurn needs more than a large total, which any program has that runs for long: one function must lead.
func findAllocChurn(facts *evidence.Facts) []Finding {
	var heap evidence.HeapProfile
	for _, h := range facts.Heaps {
		if h.Allocated.Value > heap.Allocated.Value {
			heap = h
		}
	}
	total, kept := heap.Allocated.Value, heap.InUse
	if series := heapSeries(facts); !kept.Known && len(series) > 0 {
		kept = series[len(series)-1].InUse
	}
	uses := heapUses(heap, heapSiteAllocated)
	if len(uses) == 0 || total < 512*bytesize.MiB || total/20 < kept.Value {
		return churnInCollections(facts)
	}
	use := uses[0]
	share, fix := heapShare(use.allocated, total), frameFixFor(use.site.Stack).churn
	if share < 0.4 || userFrame(use.site.Stack) == nil && fix == "" {
		return churnInCollections(facts)
	}
	f := Finding{
		Kind: AllocChurn, Confidence: Medium, Location: use.frame, Share: 0.5 * share,
		Summary:  fmt.Sprintf("%s has allocated %s of short-lived memory, which costs collections but is no leak", frameName(use.frame), bytesize.Format(use.allocated)),
		Evidence: []Proof{{fmt.Sprintf("That is %.0f%% of the %s allocated", 100*share, bytesize.Format(total)), use.site.At}},
		Fix:      cmp.Or(fix, "Reuse the memory: take buffers from bufpool or a sync.Pool, size slices once, and move allocations out of loops."),
	}
	if kept.Known {
		f.Evidence = append(f.Evidence, Proof{"Only " + bytesize.Format(kept.Value) + " is in use", kept.At})
	}
	if share >= 0.6 && total >= bytesize.GiB && total/50 >= kept.Value && (kept.Known || fix != "") {
		f.Confidence = High
	} else {
		f.Next = []Step{churnStep}
	}
	return []Finding{f}
}

var churnStep = Step{"To see what is allocated under load, and how fast",
	"curl -o allocs.pb.gz 'http://HOST:PORT/debug/pprof/allocs?seconds=30' && headroom doctor allocs.pb.gz"}

// churnInCollections finds collections that come often although each frees a good part of the heap.
func churnInCollections(facts *evidence.Facts) []Finding {
	for _, run := range facts.Collections {
		cycles := run.Cycles[max(len(run.Cycles)-100, 0):]
		if len(cycles) < 20 {
			continue
		}
		first, last := cycles[0], cycles[len(cycles)-1]
		var freed, live float64
		for _, c := range cycles {
			if !c.Forced {
				freed += float64(c.End - c.Live)
			}
			live += float64(c.Live)
		}
		pace := float64(last.Number-first.Number) / (last.Since - first.Since).Seconds()
		rate := pace * freed / float64(len(cycles))
		if trend, _ := liveTrend(facts); trend.Grows || last.Since <= first.Since || pace < 10 || freed < live/2 || rate < 50*bytesize.MiB {
			continue
		}
		return []Finding{{
			Kind: AllocChurn, Confidence: Medium, Share: 0.5, Next: []Step{churnStep},
			Summary:  fmt.Sprintf("The program allocates about %s a second and keeps almost none of it", bytesize.Format(int64(rate))),
			Evidence: []Proof{{fmt.Sprintf("It collects %.0f times a second, with %s live", pace, bytesize.Format(last.Live)), last.At}},
			Fix:      "Allocate less, with bufpool or a sync.Pool. Meanwhile raise GOGC, or import headroom/auto, which spends spare memory to collect less often.",
		}}
	}
	return nil
}
