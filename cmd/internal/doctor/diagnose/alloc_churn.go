package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// AllocChurn is much allocated and little kept.
const AllocChurn Kind = "alloc_churn"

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
	if len(uses) == 0 {
		return append(churnOfObjects(facts), churnInCollections(facts)...)
	}
	if total/20 < kept.Value && uses[0].frame != nil {
		if f, ok := churnOfBuffers(facts, heap, uses[0]); ok {
			return []Finding{f}
		}
	}
	var rebuilt int64
	for _, site := range heap.Sites {
		if frameRebuilds(site.Stack) && frameName(frameAtFault(site.Stack)) == frameName(uses[0].frame) {
			rebuilt += site.Allocated
		}
	}
	rebuilds := rebuilt >= uses[0].allocated/4
	if total < 128*bytesize.MiB || total < 512*bytesize.MiB && !rebuilds || total/20 < kept.Value {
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
		Fix:      cmp.Or(fix, churnFix),
	}
	if kept.Known {
		f.Evidence = append(f.Evidence, Proof{"Only " + bytesize.Format(kept.Value) + " is in use", kept.At})
	}
	// Churn costs CPU, and by itself kills nothing.
	_, killed := wasKilled(facts)
	if churnIsSlower(facts, bytesize.MiB) && fix == "" {
		return nil // the total is large only because the program is old
	}
	// A large heap turns over its own size many times, in few collections.
	if paces := churnPaces(facts); !rebuilds && kept.Value >= 32*bytesize.MiB && total/50 < kept.Value && len(facts.Collections) > 0 &&
		!slices.ContainsFunc(paces, func(p churnPace) bool { return p.perSecond >= 10 && !p.hurried() }) {
		f.Confidence = Low
		return []Finding{f}
	}
	// With nothing said of what is kept, the total must be more than a heap is likely to hold.
	plain := rebuilds || total >= bytesize.GiB && (kept.Known || fix != "") || total >= 16*bytesize.GiB
	if !killed && !churnIsSlower(facts, 10*bytesize.MiB) && share >= 0.6 && plain {
		f.Confidence = High
	} else {
		f.Next = []Step{churnStep}
	}
	return []Finding{f}
}

var churnStep = Step{"To see what is allocated under load, and how fast",
	"curl -o allocs.pb.gz 'http://HOST:PORT/debug/pprof/allocs?seconds=30' && headroom doctor allocs.pb.gz"}

// A churnPace is how often the collector runs, and what each run frees.
type churnPace struct {
	perSecond, freed float64
	live             int64
	at               evidence.Origin
}

func (p churnPace) rate() float64 { return p.perSecond * p.freed }

// hurried reports whether collections free little of the heap, so that a limit or a setting gives their pace.
func (p churnPace) hurried() bool { return p.freed < float64(p.live)/2 }

// churnPaces has one for each run in gctrace, and for each process that was scraped.
func churnPaces(facts *evidence.Facts) (paces []churnPace) {
	for _, run := range facts.Collections {
		cycles := run.Cycles[max(len(run.Cycles)-100, 0):]
		// The first few come quickly in any program.
		if len(cycles) < 8 || cycles[len(cycles)-1].Number < 20 && !run.Traced || cycles[len(cycles)-1].Since <= cycles[0].Since {
			continue
		}
		first, last := cycles[0], cycles[len(cycles)-1]
		var freed float64
		for _, c := range cycles {
			if !c.Forced {
				freed += float64(c.End - c.Live)
			}
		}
		perSecond := float64(last.Number-first.Number) / (last.Since - first.Since).Seconds()
		paces = append(paces, churnPace{perSecond, freed / float64(len(cycles)), last.Live, last.At})
	}
	for _, series := range runtimeSeries(facts) {
		each, counted := gcAllocatedPerCycle(series)
		live, known := liveHeapOf(series[len(series)-1])
		if gap := gcGapOf(series); counted && known && gap > 0 {
			paces = append(paces, churnPace{1 / gap.Seconds(), float64(each), live.Value, series[len(series)-1].Cycles.At})
		}
	}
	return paces
}

// churnIsSlower reports whether the rate of allocation is known, and under so many bytes a second.
func churnIsSlower(facts *evidence.Facts, rate float64) bool {
	paces := churnPaces(facts)
	if series := heapSeries(facts); len(series) > 1 {
		first, last := series[0], series[len(series)-1]
		if over := last.Time.Sub(first.Time).Seconds(); over > 1 && !first.Time.IsZero() && first.Allocated.Known && last.Allocated.Value >= first.Allocated.Value {
			paces = append(paces, churnPace{perSecond: 1 / over, freed: float64(last.Allocated.Value - first.Allocated.Value)})
		}
	}
	return len(paces) > 0 && !slices.ContainsFunc(paces, func(p churnPace) bool { return p.rate() >= rate })
}

// churnInCollections finds collections that come often although each frees a good part of the heap.
func churnInCollections(facts *evidence.Facts) []Finding {
	if trend, _ := liveTrend(facts); trend.Grows {
		return nil
	}
	_, killed := wasKilled(facts)
	for _, p := range churnPaces(facts) {
		busy := p.perSecond >= 10 && p.rate() >= 30*bytesize.MiB || p.perSecond >= 2 && p.rate() >= 400*bytesize.MiB
		if !busy && !churnRebuilds(facts) || p.hurried() {
			continue
		}
		f := Finding{
			Kind: AllocChurn, Confidence: Medium, Share: 0.3, Next: []Step{churnStep},
			Summary:  fmt.Sprintf("The program allocates about %s a second and keeps almost none of it", bytesize.Format(int64(min(p.rate(), bytesize.Max)))),
			Evidence: []Proof{{fmt.Sprintf("It collects %.0f times a second, with %s live", p.perSecond, bytesize.Format(p.live)), p.at}},
			Fix:      "Allocate less, with bufpool or a sync.Pool. Meanwhile raise GOGC, or import headroom/auto, which spends spare memory to collect less often.",
		}
		// With other evidence beside it, the question is likely about something else.
		dumped := slices.ContainsFunc(facts.Goroutines, func(d evidence.GoroutineDump) bool { return !d.Traced })
		alone := !killed && !dumped && len(facts.Heaps)+len(facts.Cgroups)+len(facts.Processes) == 0
		if alone && p.perSecond >= 10 && p.rate() >= 200*bytesize.MiB {
			f.Confidence = High
		}
		churnBlame(facts, &f)
		return []Finding{f}
	}
	return nil
}
