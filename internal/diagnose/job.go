package diagnose

import (
	"fmt"
	"slices"

	"github.com/headroom/headroom/internal/evidence"
)

// jobFinished reports whether this was a job that main did itself, and that ran to its end. A job's heap may grow
// to the last with nothing wrong. A server that is stopped ends with status 0 too, so the status is not enough.
func jobFinished(facts *evidence.Facts) (Proof, bool) {
	ended := slices.IndexFunc(facts.Containers, func(c evidence.Container) bool { return c.Finished })
	series := heapSeries(facts)
	if _, killed := wasKilled(facts); ended < 0 || killed || len(facts.Fatals) > 0 || len(series) == 0 {
		return Proof{}, false
	}
	uses := heapUses(series[len(series)-1], heapSiteInUse)
	if len(uses) == 0 || !frameOnMain(uses[0].site.Stack) {
		return Proof{}, false
	}
	text := fmt.Sprintf("It ran to its end, with status 0; what %s kept was the job's own data", frameName(uses[0].frame))
	return Proof{text, facts.Containers[ended].Ended}, true
}

func frameOnMain(stack evidence.Stack) bool {
	return slices.ContainsFunc(stack, func(f evidence.Frame) bool { return f.Function == "main.main" })
}

// loadedAtStart reports whether what a stack allocated was loaded once. Whatever its functions are called, that is so
// of main's goroutine if the program's work is to serve requests, or if main has since left the function.
func loadedAtStart(facts *evidence.Facts, stack evidence.Stack) bool {
	own := userFrame(stack)
	if named := frameAtStartUp(stack); named || own == nil || !frameOnMain(stack) {
		return named
	}
	for _, dump := range crowdDumps(facts) {
		for _, g := range dump.Groups {
			if frameOnMain(g.Stack) && frameAny(g.Stack, ").Serve", "ListenAndServe") && own.Function != "main.main" {
				return !frameAny(g.Stack, own.Function)
			}
		}
	}
	return slices.ContainsFunc(facts.Heaps, func(heap evidence.HeapProfile) bool {
		return !heap.Listing && slices.ContainsFunc(heap.Sites, func(s evidence.HeapSite) bool {
			own := userFrame(s.Stack)
			return own != nil && frameServes(s.Stack[slices.Index(s.Stack, *own):]) && !frameAny(s.Stack, "pprof.", "promhttp.", "expvar.")
		})
	})
}
