package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// GoroutinePileup is many goroutines at once, each holding memory, behind a lock or with no bound.
const GoroutinePileup Kind = "goroutine_pileup"

const pileupBound = "Bound the work in flight: wrap the handler in httpmem.Admit, or call headroom.Reserve before allocating " +
	"and before starting each goroutine. A GOMEMLIMIT will not help: this memory is live."

func findGoroutinePileup(facts *evidence.Facts) []Finding {
	dumps := crowdDumps(facts)
	if len(dumps) == 0 {
		return append(pileupInHeap(facts), pileupInCounts(facts)...)
	}
	// A pile-up may have drained by the last dump.
	dump := slices.MaxFunc(dumps, func(a, b evidence.GoroutineDump) int { return cmp.Compare(a.Total, b.Total) })
	leaks := findGoroutineLeak(facts)
	var found []Finding
	crowds := crowdsOf(dump)
	for _, c := range crowds[:min(len(crowds), 5)] {
		f, ok := pileupOf(facts, dump, c)
		if ok && len(leaks) > 0 && leaks[0].Confidence > Low && frameName(leaks[0].Location) == frameName(c.frame) {
			f.Confidence = Low
		}
		if ok {
			found = append(found, f)
		}
	}
	rank(found)
	return found[:min(len(found), 1)]
}

func pileupOf(facts *evidence.Facts, dump evidence.GoroutineDump, c crowd) (Finding, bool) {
	f := Finding{
		Kind: GoroutinePileup, Location: c.frame, Share: heapShare(int64(c.Count), int64(dump.Total)), Evidence: []Proof{c.proof(dump.Total)},
		Summary:  fmt.Sprintf("Work piles up in %s: %d goroutines are %s there at once", frameName(c.frame), c.Count, c.wait),
		Fix:      pileupBound,
		Explains: []Kind{HeapGrowth, LargeAllocation, AllocChurn, GCHeadroom, GCThrash},
	}
	use, share := c.holds(facts)
	holders := c.holders(dump, use)
	each := use.inUse / int64(holders)
	heavy := share >= 0.4 && c.Count >= holders/4 && use.inUse >= 32*bytesize.MiB && each >= 32*bytesize.KiB
	_, killed := wasKilled(facts)
	holder, moving := c.ahead(dump)
	if !moving && heavy {
		holder, moving = c.consumer(dump)
	}
	queued := c.wait == crowdLock || moving && c.wait == crowdChannel
	bound := cmp.Or(frameFixFor(use.site.Stack).bound, frameFixFor(c.Stack).bound)
	switch {
	case c.wait == crowdClient || c.Count < 4 || !killed && crowdHeldBack(dump) >= c.Count:
		return f, false
	case heavy && c.Count >= 8 && (queued || c.handler || c.wait != crowdChannel) && use.objects <= 64*int64(c.Count),
		queued && (c.Count >= 50 || heavy && c.Count >= 30) && (moving || c.wait == crowdLock && c.Minutes < 2):
		f.Confidence = High
	case !heavy && !killed && (c.listens() || c.attends(dump) || c.streams(dump) || c.wait == crowdSleep && !c.handler && c.fixed(facts)):
		return f, false
	case heavy && (c.Count >= 30 || bound != ""), queued && c.Count >= 30, bound != "" && c.Count >= 16,
		c.Count >= 100 && c.handler && c.sends(), c.Count >= 200 && (c.handler || c.wait == crowdBusy), c.Count >= 500 && c.wait != crowdChannel,
		killed && c.Count >= 30 && f.Share >= 0.6 && c.wait != crowdChannel && !c.apart(facts):
		f.Confidence, f.Next = Medium, []Step{crowdStep, heapStep("To see what each holds")}
		if c.apart(facts) {
			f.Explains = []Kind{AllocChurn}
		}
	default:
		return f, false
	}
	if heavy {
		// A helper that sleeps is not at fault for what its caller holds meanwhile.
		if c.wait == crowdSleep && use.frame.Function != c.frame.Function && frameAny(c.Stack, use.frame.Function) {
			f.Location = use.frame
		}
		f.Share = max(f.Share, share)
		f.Summary += ", each holding about " + bytesize.Format(each)
		f.Evidence = append(f.Evidence, Proof{fmt.Sprintf("%s allocated %s that is in use, %.0f%% of the heap",
			frameName(use.frame), bytesize.Format(use.inUse), 100*share), use.site.At})
	}
	switch {
	case queued && c.sends():
		f.Fix = "The receiver is slower than the senders. Send from the caller, not from a new goroutine, and refuse work when the queue is full. " + pileupBound
		f.Evidence = append(f.Evidence, Proof{fmt.Sprintf("The likely receiver is %s in %s", crowdWaitOf(holder), frameName(frameAtFault(holder.Stack))), holder.At})
	case queued:
		f.Fix = "Do slow work outside the lock, and allocate only once it is held. " + pileupBound
		if moving {
			f.Evidence = append(f.Evidence, Proof{fmt.Sprintf("The likely holder is %s in %s", crowdWaitOf(holder), frameName(frameAtFault(holder.Stack))), holder.At})
		}
	case bound != "":
		f.Fix = bound + " " + pileupBound
	}
	return f, true
}

// findThreadPileup explains a thread that could not be had. With ulimit -v, its stack is the likelier lack.
func findThreadPileup(facts *evidence.Facts) []Finding {
	n := len(facts.Fatals)
	if n == 0 || !facts.Fatals[n-1].Thread || len(findAddressSpace(facts)) > 0 {
		return nil
	}
	fatal := facts.Fatals[n-1]
	f := Finding{
		Kind: GoroutinePileup, Confidence: Low, Share: 0.5, Evidence: []Proof{{"The runtime stopped with: " + fatal.Message, fatal.At}},
		Summary: "It ran out of threads, not of memory: each goroutine that blocks in a system call or in C takes one",
		Fix:     "Bound how many such calls run at once, or raise the limit on processes (pids.max, ulimit -u, TasksMax). GOMEMLIMIT will not help.",
		Next:    []Step{{"To see which limit it met", "ulimit -u -v; cat /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max"}},
	}
	if dumps := crowdDumps(facts); len(dumps) > 0 {
		dump := dumps[len(dumps)-1]
		for _, c := range crowdsOf(dump) {
			if c.State == "syscall" && c.Count >= 16 {
				f.Confidence, f.Location, f.Evidence = High, c.frame, append(f.Evidence, c.proof(dump.Total))
				break
			}
		}
	}
	return []Finding{f}
}

// pileupInHeap knows one by buffers that last only as long as a call, such as those of a password hash.
func pileupInHeap(facts *evidence.Facts) []Finding {
	series := heapSeries(facts)
	if len(series) == 0 {
		return nil
	}
	heap := series[len(series)-1]
	uses := heapUses(heap, heapSiteInUse)
	if len(uses) == 0 || uses[0].inUse < 96*bytesize.MiB {
		return nil
	}
	use, confidence := uses[0], High
	if !frameAny(use.site.Stack, "argon2.", "scrypt.Key") {
		_, grows := growthSaid(facts)
		if confidence = Medium; grows || len(series) > 1 || frameFixFor(use.site.Stack).bound == "" || !frameAny(use.site.Stack, "ServeHTTP") ||
			heap.Listing && len(findLargeInProfile(facts)) > 0 || !heap.Listing && (use.site.InUseObjects < 4 || use.site.InUse/use.site.InUseObjects < 256*bytesize.KiB) {
			return nil
		}
	}
	return []Finding{{
		Kind: GoroutinePileup, Confidence: confidence, Share: heapShare(use.inUse, heap.InUse.Value), Location: use.frame,
		Summary:  fmt.Sprintf("Many calls of %s run at once, and hold %s between them", frameName(use.frame), bytesize.Format(use.inUse)),
		Evidence: []Proof{{fmt.Sprintf("%s is in use, in buffers that usually last only as long as a call", bytesize.Format(use.inUse)), use.site.At}},
		Fix:      strings.TrimSpace(frameFixFor(use.site.Stack).bound + " " + pileupBound), Next: []Step{crowdStep},
		Explains: []Kind{HeapGrowth, AllocChurn},
	}}
}

// pileupInCounts finds a count of goroutines that rose and came down again, which a leak never does.
func pileupInCounts(facts *evidence.Facts) []Finding {
	counts, peak := crowdCounts(facts)
	if len(counts) < 2 {
		return nil
	}
	most, last := peak.Goroutines, counts[len(counts)-1].Goroutines
	held := func(r evidence.RuntimeStats) int64 { return r.HeapAlloc.Value + r.Stacks.Value }
	least := held(slices.MinFunc(counts, func(a, b evidence.RuntimeStats) int { return cmp.Compare(held(a), held(b)) }))
	if most.Value < 50 || last.Value > most.Value/4 || held(peak) < max(64*bytesize.MiB, 2*least) {
		return nil
	}
	return []Finding{{
		Kind: GoroutinePileup, Confidence: Medium, Share: 0.8, Fix: pileupBound, Explains: []Kind{GCHeadroom, HeapGrowth, AllocChurn},
		Summary: fmt.Sprintf("Work piled up to %d goroutines and then drained, so this is no leak", most.Value),
		Evidence: []Proof{{fmt.Sprintf("%d goroutines ran beside a heap of %s", most.Value, bytesize.Format(peak.HeapAlloc.Value)), most.At},
			{fmt.Sprintf("Later there were %d", last.Value), last.At}},
		Next: []Step{{"To see where they wait, take a dump at the peak", crowdStep.Command}},
	}}
}
