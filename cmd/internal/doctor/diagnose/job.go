package diagnose

import (
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// jobFinished reports whether this was a job that ran to its end. A job's heap may grow to the last with nothing wrong.
// A server that is stopped ends with status 0 too, so the status is not enough.
func jobFinished(facts *evidence.Facts) (Proof, bool) {
	series := heapSeries(facts)
	if _, killed := wasKilled(facts); killed || len(facts.Fatals) > 0 || len(series) == 0 {
		return Proof{}, false
	}
	uses := heapUses(series[len(series)-1], heapSiteInUse)
	if len(uses) == 0 {
		return Proof{}, false
	}
	use := uses[0]
	// A table that main loaded may be larger than a leak beside it.
	if f, grew := growthBetween(facts, series); grew {
		use, _ = growthUse(facts, f.Location)
	}
	stack := use.site.Stack
	end, clean, ended := jobEnd(facts)
	// Only a program that catches a signal can be stopped with status 0.
	dumps := crowdDumps(facts)
	stoppable := slices.ContainsFunc(dumps, func(d evidence.GoroutineDump) bool {
		return slices.ContainsFunc(d.Groups, func(g evidence.GoroutineGroup) bool { return frameAny(g.Stack, "os/signal.") })
	})
	loads := frameOnMain(stack) && (frameAtStartUp(stack) || slices.ContainsFunc(stack, frameImports))
	if !ended || frameServes(stack) || !loads && (!clean || stoppable || !frameOnMain(stack) && len(dumps) == 0) {
		return Proof{}, false
	}
	end.Text += fmt.Sprintf("; what %s kept was the job's own data", frameName(use.frame))
	return end, true
}

// jobEnd says how a program ended, if not in failure. A recorder inside the program does not learn the status.
func jobEnd(facts *evidence.Facts) (end Proof, clean, ended bool) {
	const zero = "It ran to its end, with status 0"
	if i := slices.IndexFunc(facts.Containers, func(c evidence.Container) bool { return c.Finished }); i >= 0 {
		return Proof{zero, facts.Containers[i].Ended}, true, true
	}
	t, s, recorded := recordedMoment(facts)
	switch {
	case !recorded || t.Running || s.Short() || !mayHaveFinished(facts, t):
		return Proof{}, false, false
	case t.End != nil && t.End.Gone && t.End.Status >= 0:
		return Proof{zero, t.At}, true, t.End.Status == 0
	}
	text := fmt.Sprintf("Its recording ends after %s, with %s of %s in use", runtimeSpan(t.Lasted()), bytesize.Format(s.Use()), bytesize.Format(s.Limit))
	return Proof{text, t.At}, false, s.Need() < s.Limit/10*7
}

func frameOnMain(stack evidence.Stack) bool {
	return frameIn(stack, "main.main")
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
