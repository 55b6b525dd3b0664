package diagnose

import (
	"fmt"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// leakGoroutineSize is about what the runtime keeps in the heap for each goroutine.
const leakGoroutineSize = 450

// leakInHeap knows one by what only goroutines hold: the runtime's records of them, and the buffers of a client's
// connections. The records are kept for reuse, so they count the most that there have ever been.
func leakInHeap(facts *evidence.Facts) []Finding {
	series := heapSeries(facts)
	if len(series) == 0 {
		return nil
	}
	first, last := series[0], series[len(series)-1]
	if !heapsDiffer(first, last) {
		first = evidence.HeapProfile{}
	}
	rise := func(calls ...string) (bytes int64, at evidence.Origin) {
		for sign, heap := range map[int64]evidence.HeapProfile{-1: first, 1: last} {
			for _, site := range heap.Sites {
				if !frameAny(site.Stack, calls...) {
					continue
				}
				if bytes += sign * site.InUse; sign > 0 && at == (evidence.Origin{}) {
					at = site.At
				}
			}
		}
		return bytes, at
	}
	whole := last.InUse.Value - first.InUse.Value
	f := Finding{Kind: GoroutineLeak, Confidence: Medium, Share: 0.8, Next: []Step{crowdStep}, Explains: []Kind{HeapGrowth, GCHeadroom, AllocChurn}}
	if bytes, at := rise("net/http.(*Transport).dialConn"); bytes >= 8*bytesize.MiB && bytes >= whole/5 {
		f.Summary, f.Fix = "The connections of HTTP clients stay open, and most likely leak with their goroutines", leakFix(crowd{wait: crowdClient})
		f.Evidence = []Proof{{fmt.Sprintf("Their buffers take %s of the heap", bytesize.Format(bytes)), at}}
		return []Finding{f}
	}
	bytes, at := rise("runtime.malg")
	if bytes < 3*bytesize.MiB || bytes < whole/25 || !first.InUse.Known && bytes < 8*bytesize.MiB {
		return nil
	}
	f.Summary = fmt.Sprintf("About %d thousand goroutines have been started and have not ended, and most likely they leak", bytes/leakGoroutineSize/1000)
	f.Evidence = []Proof{{fmt.Sprintf("The runtime's records of them (runtime.malg) take %s, and their stacks are in no heap profile", bytesize.Format(bytes)), at}}
	f.Fix = leakFix(crowd{})
	return []Finding{f}
}
