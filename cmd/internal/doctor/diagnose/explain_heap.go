package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/observe/inspected"
)

// explainHeap tells apart one large object, work in flight, a leak, bounded work that does not fit, and a death at the
// start. Each needs something else.
func (s *situation) explainHeap() *Finding {
	x, c := s.sites, s.heap.course
	grows := c.rises() || x.keeps && (c.shape == unseen || c.shape == flat && (x.serves || !c.sure))
	full := s.fills(s.live.Value, threshold.Full) || s.end.killed() && !s.garbage.suspect && (s.fills(s.live.Value, threshold.Most) || s.exact && s.heap.share >= threshold.Full)
	// A job's heap may grow to the last with nothing wrong, but a server that is stopped ends with status 0 too.
	job := !x.serves && !s.leakLike() && !c.lasting() && (!s.crowds.stoppable || c.age < threshold.Start)
	if s.end.outcome == finished && (job || !grows) && !s.work.buffers {
		return nil
	}
	switch {
	case s.block.bytes > 0:
		return s.explainBlock()
	case s.work.buffers:
		return s.explainBuffers()
	case s.crowds.dumps == nil && !grows && s.callsInProfile():
		return s.explainCalls()
	case s.end.starts > 1 && !s.leakLike() && !s.garbage.suspect:
		return s.explainTooSmall()
	case grows:
		if s.garbage.share > s.heap.share && !c.sure && !s.fills(s.live.Value, threshold.Lead) {
			return nil // a few collections say little of a leak, and a high GOGC kills a heap that is far from the limit
		}
		return s.explainGrowth()
	case s.garbage.suspect && (c.holds() || !s.served()), s.pace.thrashes() && !s.end.killed() && (c.holds() || !s.short):
		return nil
	case c.holds() && full && (s.short || s.fills(s.live.Value, threshold.Tight)):
		return s.explainTooSmall()
	case !c.holds() && (full || c.readings == 1 && (x.lead.inUse > 0 && !s.loadedAtStart(x, x.lead.site.Stack) || s.keeper.Holder != nil)):
		return s.explainHeld(full)
	}
	return nil
}

// served reports whether requests allocated what leads the heap.
func (s *situation) served() bool {
	stack := s.sites.lead.site.Stack
	if k := s.keeper; k.Holder != nil && len(k.AllocatedAt) > 0 && len(k.AllocatedAt[0].Stack) > 0 {
		stack = inspected.Stack(k.AllocatedAt[0].Stack)
	}
	return calls.Serves(stack)
}

// leakLike reports whether what is kept is no job's data: requests left it behind, or it is a well-known leak.
func (s *situation) leakLike() bool {
	if k := s.keeper; k.Holder != nil {
		return s.served() || slices.Contains([]string{"context_children", "context_deadlines", "timers", "metric_series"}, k.Kind)
	}
	stack := s.sites.lead.site.Stack
	return s.served() || calls.CureFor(stack) != "" && !calls.Any(stack, "tools/cache.") // an informer's cache has an end
}

func (s *situation) explainGrowth() *Finding {
	x, c := s.sites, s.heap.course
	f := &Finding{Kind: HeapGrowth, Summary: fmt.Sprintf("The live heap has grown from %s to %s", size(c.from), size(s.live.Value))}
	if c.rises() && !x.last.Diff {
		f.Evidence = append(f.Evidence, c.tell("The live heap", size))
	}
	switch subject := s.place(f); {
	case s.heap.inferred:
		f.Summary = fmt.Sprintf("Go's heap and stacks grew to %s, past GOMEMLIMIT, which bounds garbage", size(c.to))
		f.Evidence[0] = c.tell("Go's memory", size)
	case f.Holder != nil:
		f.Summary = fmt.Sprintf("The live heap has grown to %s, held by %s", size(s.live.Value), subject)
	case subject != "" && x.grew && f.Location == f.AllocatedAt && s.run != nil: // whose baseline may be from the middle of a leak
		f.Summary = fmt.Sprintf("What %s allocates is kept, and the live heap has grown to %s", subject, size(s.live.Value))
	case subject != "" && x.grew && f.Location == f.AllocatedAt:
		f.Summary = fmt.Sprintf("What %s allocates is kept, and has grown by %s", subject, size(x.rise))
	case subject != "":
		f.Summary += ", most of it under " + subject
	}
	// Data being loaded and a cache that is filling rise as a leak does.
	harms := s.short || len(s.facts.Fatals) > 0 || s.fills(s.live.Value, threshold.Full)
	sudden := c.sudden || c.over > 0 && c.over < time.Second // which one request may last
	mayEnd := !c.lasting() && !(harms && s.leakLike() && (c.sure || x.grew) && !sudden)
	if mayEnd && harms {
		f.Summary += "; one short run cannot tell a leak from a job that needs more than the limit"
	} else if mayEnd {
		f.Summary += "; this evidence cannot tell a leak from data being loaded or a cache that is filling"
	}
	f.doubtIf(mayEnd || s.garbage.suspect && !c.lasting() && !s.fills(s.live.Value, threshold.Full) && s.cure(f) == "", s.stepLevelsOff()) // requests load data too, and it might have fitted
	f.doubtIf(sudden && s.served() && f.Holder == nil, s.stepGoroutines())                                                                 // requests in flight come as suddenly
	f.Fix = s.fixGrowth(f, mayEnd, harms)
	return f
}

func (s *situation) explainTooSmall() *Finding {
	c := s.heap.course
	f := &Finding{
		Kind: TooSmall, Evidence: []Proof{c.tell("The live heap", size), s.proofOfLimit()},
		Summary: fmt.Sprintf("The work needs more than the limit: its live heap levels off at %s, of %s", size(s.live.Value), size(s.limit.Bytes)),
		Fix:     s.raiseLimit(c.holds() && !s.stalled()),
	}
	if s.end.starts > 1 {
		f.Summary = fmt.Sprintf("It dies at start, %d times in a row: what it loads needs more than the limit", s.end.starts)
	} else if s.stalled() {
		f.Summary = fmt.Sprintf("The work needs more than the limit: it stalled with a live heap of %s, of %s, and may have gone on growing", size(s.live.Value), size(s.limit.Bytes))
	}
	s.place(f)
	f.Fix += " " + cmp.Or(s.cure(f), "Or have it load, cache or run less at a time.")
	f.doubtIf(!c.holds() || !c.sure || !s.end.killed() || s.stalled(), s.stepLevelsOff())
	return f
}

// explainHeld has one moment, which shows what is held but not whether it grows.
func (s *situation) explainHeld(full bool) *Finding {
	f := &Finding{Kind: HeapGrowth, Evidence: []Proof{proof(s.live.At, "The live heap is %s", size(s.live.Value))}}
	switch subject := s.place(f); {
	case f.Holder != nil:
		f.Summary = fmt.Sprintf("%s is held by %s", size(f.Holder.Bytes), subject)
	case subject != "" && f.Location == f.AllocatedAt:
		f.Summary = fmt.Sprintf("%s that %s allocated is still held", size(s.sites.lead.inUse), subject)
	case subject != "":
		f.Summary = fmt.Sprintf("A live heap of %s is held, most of it under %s", size(s.live.Value), subject)
	default:
		f.Summary = fmt.Sprintf("A live heap of %s is held", size(s.live.Value))
	}
	if f.Summary += "; this evidence cannot show whether it grows"; full {
		f.Evidence = append(f.Evidence, s.proofOfLimit())
	}
	f.doubtIf(true, s.stepGrows())
	// Any program holds something, and main's goroutine most often its data.
	f.guessIf(!full && !s.short && !s.leakLike() && (s.live.Value < threshold.Block || calls.OnMain(s.sites.lead.site.Stack) || f.Location == nil && s.sites.share < threshold.Part), s.stepGrows())
	if f.Fix = s.fixGrowth(f, !full && !s.short, false); (full || s.short) && !s.garbage.suspect {
		f.Fix += " If it turns out to be steady: " + s.raiseLimit(true)
	}
	return f
}

// place says where the heap is: who holds it, the line that adds to it, and only then where it was allocated.
// It returns the name to call that by, or "".
func (s *situation) place(f *Finding) (subject string) {
	x, k := s.sites, s.keeper
	if k.Holder != nil {
		f.Holder, f.HeldBefore = k.Holder, k.before
		f.cite(k.at, "At the last walk the heap was %s, and one holder had %.0f%% of it", size(k.heap), 100*shareOf(k.Bytes, k.heap))
		if f.doubtIf(k.early, s.stepHolder()); len(k.AllocatedAt) > 0 {
			f.AllocatedAt = new(evidence.Frame(k.AllocatedAt[0].Frame))
		} else if x.grew && x.share >= threshold.Most {
			f.AllocatedAt = x.lead.frame
		}
		if f.Location = f.AllocatedAt; k.Location != nil {
			f.blame(new(evidence.Frame(*k.Location)))
		}
		return strings.TrimPrefix(k.Title(), "shared by ")
	}
	f.next = append(f.next, s.stepHolder())
	switch use := x.lead; {
	case use.inUse == 0 || use.key == "":
		if n := len(s.facts.Fatals); n > 0 && calls.User(s.facts.Fatals[n-1].Stack) != nil {
			f.AllocatedAt = calls.User(s.facts.Fatals[n-1].Stack)
			f.Location = f.AllocatedAt
			f.cite(s.facts.Fatals[n-1].At, "%s was allocating at the end, which makes it only the first suspect", calls.Name(f.Location))
		}
		return ""
	case s.profileIsStale():
		f.cite(x.last.At, "The last heap profile is from before most of this came, so it does not name the function")
		f.doubtIf(true, s.stepLevelsOff())
		return ""
	case x.grew:
		f.cite(use.site.At, "Between profiles, what %s has in use rose by %s, %.0f%% of the heap's rise", use.name(), size(x.rise), 100*x.share)
	default:
		f.cite(use.site.At, "%s allocated %.0f%% of what the profile has in use", use.name(), 100*x.share)
	}
	f.Location, f.AllocatedAt = x.lead.frame, x.lead.frame
	if x.share < threshold.Lead || calls.User(x.lead.site.Stack) == nil {
		under, bytes := commonPath(x.last.Sites, func(site evidence.HeapSite) (evidence.Stack, int64) { return site.Stack, site.InUse })
		if share := shareOf(bytes, x.last.InUse.Value); share >= threshold.Most || under != nil && share >= threshold.Part && calls.User(x.lead.site.Stack) == nil {
			f.Location = under
			f.cite(x.last.At, "%.0f%% of it is under %s", 100*share, calls.Name(under))
		}
	}
	if f.Location == nil || f.Location == f.AllocatedAt && x.share < threshold.Part/2 {
		return ""
	}
	return calls.Name(f.Location)
}

func (s *situation) explainBlock() *Finding {
	b := s.block
	f := &Finding{Kind: LargeAllocation, Evidence: []Proof{b.proof}, Fix: s.fixBlock(b.stack), Summary: size(b.bytes) + " was allocated at a stroke"}
	if at := calls.AtFault(b.stack); at != nil && !calls.IsStandard(*at) {
		f.blame(at)
		f.AllocatedAt, f.Summary = at, fmt.Sprintf("%s takes %s at once", calls.Name(at), size(b.bytes))
	}
	f.doubtIf(b.stack == nil, Step{"To get its stack, make the allocation fail instead of the kernel killing", "ulimit -v SIZE_IN_KIB; ./PROGRAM 2>crash.log; headroom doctor crash.log"})
	f.doubtIf(b.stack != nil && (!b.counted || b.lifelong && !s.fills(b.bytes, threshold.Full)), s.stepGrows())
	return f
}

// explainBuffers is for much that is in use at a time, since each piece of work holds a buffer, and as much garbage.
func (s *situation) explainBuffers() *Finding {
	use := s.sites.lead
	f := &Finding{
		Kind: AllocChurn, AllocatedAt: use.frame,
		Summary:  fmt.Sprintf("%s makes a new buffer for each piece of work, %s of them so far", use.name(), size(use.allocated)),
		Evidence: []Proof{proof(use.site.At, "They are of %d sizes, and %s of them is in use", s.work.sizes, size(use.inUse))},
		Fix:      s.advise("Have it run less work at once.", "Take the buffers from a bufpool with a budget, which reuses them and bounds how many are out at once."),
	}
	f.blame(use.frame)
	f.doubtIf(true, stepAllocations)
	return f
}

// callsInProfile reports whether the heap is several buffers that last only as long as a call.
func (s *situation) callsInProfile() bool {
	site, fix := s.sites.lead.site, calls.FixFor(s.sites.lead.site.Stack)
	return s.sites.lead.inUse >= threshold.Block/2 && (fix.Transient ||
		fix.Whole && s.served() && site.InUseObjects >= int64(threshold.Few) && site.InUse/site.InUseObjects >= 8*threshold.BytesEach)
}

func (s *situation) explainCalls() *Finding {
	use := s.sites.lead
	f := &Finding{
		Kind: GoroutinePileup, AllocatedAt: use.frame, Fix: s.fixPileup(calls.FixFor(use.site.Stack).Bound),
		Summary:  fmt.Sprintf("Many calls of %s run at once, and hold %s between them", use.name(), size(use.inUse)),
		Evidence: []Proof{proof(use.site.At, "That is in buffers that usually last only as long as a call")},
	}
	f.blame(use.frame)
	f.doubtIf(!calls.FixFor(use.site.Stack).Transient, s.stepGoroutines())
	return f
}

// explainGarbage is for a live heap that fits, where what the collector allows on top of it does not.
func (s *situation) explainGarbage() *Finding {
	c := s.heap.course
	f := &Finding{Kind: GCHeadroom, Fix: s.fixGarbage()}
	switch {
	case s.collectorOff() || s.limit.Bytes > 0 && s.goal.Value/100 > s.limit.Bytes:
		f.Summary = "The collector is turned off, with no memory limit to start it, so garbage is never freed"
		f.cite(cmp.Or(s.gcPercent.At, s.goal.At), "GOGC is off, and no GOMEMLIMIT is seen")
	case s.limit.Bytes == 0:
		f.Summary = "It was killed with a steady live heap, perhaps by the garbage that the collector allows on top of it"
	default:
		f.Summary = fmt.Sprintf("The live heap of %s fits in %s, but the collector lets garbage take the heap to %s before it runs",
			size(s.live.Value), size(s.limit.Bytes), size(s.goal.Value))
		f.Evidence = append(f.Evidence, s.proofOfLimit())
	}
	if c.readings > 0 {
		f.Evidence = append(f.Evidence, c.tell("The live heap", size))
	}
	if s.memoryLimit.Known {
		f.cite(s.memoryLimit.At, "GOMEMLIMIT is %s, which leaves no margin", size(s.memoryLimit.Value))
	}
	if k := s.keeper; k.Holder != nil && !c.rises() {
		f.Holder = k.Holder // of what is live, which is at no fault
	}
	f.doubtIf(s.limit.Bytes == 0, stepLimit)
	f.doubtIf(s.memoryLimit.Known && s.memoryLimit.Value < s.limit.Bytes || !c.holds() || !c.sure && c.readings < 3 || !s.fills(s.goal.Value+threshold.Noise, 1), s.stepLevelsOff())
	if f.guessIf(c.rises() && c.sure, s.stepLevelsOff()); c.rises() {
		f.Fix += " If the live heap goes on growing, this only buys time."
	}
	return f
}

func (s *situation) proofOfLimit() Proof {
	return proof(s.limit.At, "The limit is %s", size(s.limit.Bytes))
}
