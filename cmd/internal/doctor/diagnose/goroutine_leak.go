package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// GoroutineLeak is goroutines that will never end.
const GoroutineLeak Kind = "goroutine_leak"

var leakPoolName = regexp.MustCompile(`(?i:worker)|Pool|\bpool`)

func findGoroutineLeak(facts *evidence.Facts) []Finding {
	dumps := crowdDumps(facts)
	if len(dumps) == 0 {
		found := append(leakInCounts(facts), leakInHeap(facts)...)
		return found[:min(len(found), 1)]
	}
	var found []Finding
	crowds := crowdsOf(dumps[len(dumps)-1])
	for _, c := range crowds[:min(len(crowds), 5)] {
		if f, ok := leakOf(facts, dumps, c); ok {
			found = append(found, f)
		}
	}
	rank(found)
	return found[:min(len(found), 1)]
}

func leakOf(facts *evidence.Facts, dumps []evidence.GoroutineDump, c crowd) (Finding, bool) {
	first, last := dumps[0], dumps[len(dumps)-1]
	f := Finding{
		Kind: GoroutineLeak, Location: c.frame, Share: heapShare(int64(c.Count), int64(last.Total)), Evidence: []Proof{c.proof(last.Total)},
		Summary: fmt.Sprintf("Goroutines leak in %s: %d are %s, and keep all that they refer to", frameName(c.frame), c.Count, c.wait),
		Fix:     leakFix(c), Explains: []Kind{HeapGrowth, GCHeadroom, GCThrash, AllocChurn},
	}
	before := c.countIn(first)
	grows := c.Count >= before+50 && c.Count >= before+before/4
	if grows {
		f.Evidence = append(f.Evidence, Proof{fmt.Sprintf("Earlier there were %d", before), first.At})
	}
	use, share := c.holds(facts)
	heavy := share >= 0.5 && use.inUse/int64(c.Count) >= 128*bytesize.KiB
	_, moving := c.ahead(last)
	_, consumed := c.consumer(last)
	moving = moving || consumed && heavy
	old := c.Minutes >= 2 && c.Waited >= c.Count/2
	sending := c.sends()
	// A pool's workers are all started by one goroutine, and wait for work.
	pool := !grows && !sending && !c.ManyParents && c.wait == crowdChannel &&
		(c.Parent == 1 && c.Minutes-c.MinMinutes <= 1 && (c.Count <= 1024 || c.CreatedBy.Function == "main.main") ||
			leakPoolName.MatchString(frameName(c.frame)+" "+frameName(&c.CreatedBy)))
	steady := len(dumps) > 1 && !grows && first.Total != last.Total
	parked := c.wait == crowdChannel || c.wait == crowdClient
	_, killed := wasKilled(facts)
	connected := !killed && (c.listens() || c.attends(last))
	switch {
	case c.Leaked || strings.Contains(c.State, "nil chan") && c.Count >= 20:
		f.Confidence = High
	case c.Count < 50, c.wait == crowdBusy, pool && c.Count < 5000, moving && (!old || c.wait == crowdLock):
		return f, false
	case c.wait == crowdClient && 2*crowdCountIn(last, "net/http.(*persistConn).roundTrip") >= c.Count:
		return f, false // the connections are in use, by requests that wait for their answers
	case connected && (grows || c.Minutes >= 60 && old && c.Count >= 1000 && !steady):
		f.Confidence = Medium // more clients, or quiet ones, look the same
	case connected:
		return f, false
	case old && (grows || sending || parked && c.Count >= 200 && !c.handler && !steady && !pool && !c.attends(last)):
		f.Confidence = High
	case old && c.Count >= 200 && c.Minutes >= 10:
		f.Confidence = Medium
	case c.wait == crowdLock, heavy && (!parked || c.handler), before > 2*c.Count:
		return f, false
	case heavy && !grows && churnIsOfBuffers(facts, use.frame):
		return f, false // they free what they hold, so their work does end
	case grows && c.deserted(last), grows && !c.handler && (parked || c.wait == crowdSleep && !heavy && c.Count >= 500 && f.Share >= 0.9):
		f.Confidence = High
	case grows && (!c.handler || parked), c.Count >= 100 && c.deserted(last):
		f.Confidence = Medium
	case c.handler, steady && c.Count < 5000 && !sending && !c.ManyParents:
		return f, false
	case c.Count >= 1000 && !heavy && !c.handler && (sending && c.ManyParents || c.wait == crowdClient),
		// The standard library starts these for one use each, and never as a pool.
		c.Count >= 500 && f.Share >= 0.8 && frameAny(c.Stack, "awaitDone", "propagateCancel"),
		!heavy && !consumed && (c.ManyParents && c.Count >= 200 || c.Count >= 500) && sending && c.abandoned(last),
		// So many, and so little else, that nothing is left for them to wait for.
		!heavy && parked && c.Count >= 500 && f.Share >= 0.9 && !pool && !c.apart(facts) &&
			(c.ManyParents || c.Parent == 0 && c.Count >= 1000 && !c.round()):
		f.Confidence = High
	case c.Count >= 1000 && c.wait != crowdNetwork, c.Count >= 300 && parked, c.Count >= 100 && sending,
		c.Count >= 100 && parked && f.Share >= 0.8 && (c.ManyParents || !c.round() || frameAny(c.Stack, "WaitGroup).Wait")):
		f.Confidence = Medium
	case c.Count >= 1000:
		f.Confidence = Low
	default:
		return f, false
	}
	if c.CreatedBy.Function != "" {
		f.Evidence = append(f.Evidence, Proof{fmt.Sprintf("They are started by %s, at %s:%d", frameName(&c.CreatedBy), c.CreatedBy.File, c.CreatedBy.Line), c.At})
		if creator := userFrame(evidence.Stack{c.CreatedBy}); creator != nil && userFrame(c.Stack) == nil {
			f.Location = creator
		}
	}
	if f.Confidence < High {
		f.Next = []Step{crowdStep}
		if !grows && c.apart(facts) {
			f.Explains = []Kind{AllocChurn}
		}
	}
	return f, true
}

func leakFix(c crowd) string {
	switch {
	case c.wait == crowdClient:
		return "Close every response's Body, on errors and unread bodies too, and share one http.Client instead of making a Transport for each request."
	case frameAny(c.Stack, "awaitDone"):
		return "Close every sql.Rows, and commit or roll back every transaction, with defer."
	case frameAny(c.Stack, "propagateCancel"):
		return "Call the cancel function of each context, with defer."
	case c.wait == crowdNetwork:
		return "Set a deadline or a timeout on the connection, and close it when its owner is done."
	case c.wait == crowdLock:
		return "Find the path that returns with the lock held, or the deadlock, and unlock with defer."
	case frameAny(c.Stack, "io.(*pipe)", "io.(*Pipe"):
		return "Close both ends of the pipe, with defer, on every path."
	case c.handler && !c.sends():
		return "Select on r.Context().Done() beside the wait, so that the handler returns when its client has gone."
	case strings.HasPrefix(c.State, "chan send"):
		return "The receiver has gone. Give the channel a buffer for each sender, or select on ctx.Done() beside the send."
	}
	return "Give each a way to end: select on ctx.Done() beside the wait, and cancel the context or close the channel when its owner is done."
}

// leakInCounts has only scrapes to go by, which cannot tell a leak from a load that is still rising.
func leakInCounts(facts *evidence.Facts) []Finding {
	counts, peak := crowdCounts(facts)
	if len(counts) == 0 {
		return leakInStacks(facts)
	}
	first, last := counts[0].Goroutines, counts[len(counts)-1].Goroutines
	f := Finding{
		Kind: GoroutineLeak, Confidence: Medium, Share: 0.8, Next: []Step{crowdStep}, Fix: leakFix(crowd{}),
		Summary:  fmt.Sprintf("There are %d goroutines, and most likely they leak", last.Value),
		Evidence: []Proof{{fmt.Sprintf("There are %d goroutines", last.Value), last.At}}, Explains: []Kind{HeapGrowth, GCHeadroom},
	}
	switch {
	case len(counts) == 1 && last.Value >= 10_000:
	case last.Value >= peak.Goroutines.Value/100*95 && (last.Value >= first.Value+500 && last.Value >= first.Value+first.Value/2 ||
		last.Value >= first.Value+200 && last.Value >= 5*first.Value):
		f.Evidence = append(f.Evidence, Proof{fmt.Sprintf("Earlier there were %d", first.Value), first.At})
		middle := counts[len(counts)/2].Goroutines.Value
		// One that rises while the connections do not is no load.
		if files := counts[len(counts)-1].OpenFiles; files.Known && last.Value-first.Value >= max(1000, 20*files.Value) {
			f.Confidence = High
			f.Evidence = append(f.Evidence, Proof{fmt.Sprintf("Only %d files and connections are open", files.Value), files.At})
		}
		// A count that levels off may be a load that has arrived.
		if len(counts) >= 3 && middle > first.Value+first.Value/5 && last.Value > middle+middle/10 && last.Value >= 2000 {
			f.Confidence = High
		}
	default:
		return nil
	}
	return []Finding{f}
}

// leakStacksCreep reports whether stacks, which gctrace rounds down to a MiB, never fell and rose in both halves of a run.
func leakStacksCreep(cycles []evidence.Cycle) bool {
	first, last := cycles[0], cycles[len(cycles)-1]
	half := slices.IndexFunc(cycles, func(c evidence.Cycle) bool { return c.Since >= (first.Since+last.Since)/2 })
	return half > 0 && cycles[half].Stacks > first.Stacks && cycles[half-1].Stacks < last.Stacks &&
		slices.IsSortedFunc(cycles, func(a, b evidence.Cycle) int { return cmp.Compare(a.Stacks, b.Stacks) })
}

// leakInStacks is for gctrace and MemStats, which do not count goroutines but do measure their stacks.
func leakInStacks(facts *evidence.Facts) []Finding {
	var found []Finding
	// A goroutine's own structures are in the heap, so that grows too. Far more than the stacks is another cause.
	check := func(from, to, heapRise, least int64, at evidence.Origin) {
		if to-from >= least && to >= from+from/2 && heapRise <= 16*(to-from) {
			found = []Finding{{
				Kind: GoroutineLeak, Confidence: Medium, Share: 0.8, Next: []Step{crowdStep}, Fix: leakFix(crowd{}),
				Summary:  "Goroutines' stacks keep growing, and most likely goroutines leak",
				Evidence: []Proof{{fmt.Sprintf("Stacks rose from %s to %s", bytesize.Format(from), bytesize.Format(to)), at}},
				Explains: []Kind{HeapGrowth, GCHeadroom},
			}}
		}
	}
	for _, run := range facts.Collections {
		if n := len(run.Cycles); n >= 3 {
			// gctrace has only the part of each stack that is in use. The middle passes over a start-up.
			middle, last := run.Cycles[(n-1)/2], run.Cycles[n-1]
			check(middle.Stacks, last.Stacks, last.Live-middle.Live, 2*bytesize.MiB, last.At)
			if first := run.Cycles[0]; leakStacksCreep(run.Cycles) {
				check(first.Stacks, last.Stacks, (last.Live-first.Live)/2, 2*bytesize.MiB, last.At)
			}
		}
	}
	for _, series := range runtimeSeries(facts) {
		if first, last := series[0], series[len(series)-1]; first.Stacks.Known {
			check(first.Stacks.Value, last.Stacks.Value, last.HeapAlloc.Value-first.HeapAlloc.Value, 4*bytesize.MiB, last.Stacks.At)
		}
	}
	return found
}
