package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

// These are costs in CPU and time. They fill no limit.

// explainThrash is for collection that runs back to back, because a limit leaves the heap no room to grow.
func (s *situation) explainThrash() *Finding {
	p := s.pace
	// The governor collects on purpose to make room for work that waits, and reports pressure when it really thrashes.
	if paced := s.facts.Steering.Mode == evidence.Steers && (s.heap.course.rises() || !s.fills(p.live, threshold.Full) && (!s.short && !s.troubled() || s.crowds.waiting > 0)); paced || !p.thrashes() {
		return nil
	}
	f := &Finding{
		Kind: GCThrash, Evidence: append([]Proof{*p.tight}, p.busy...), Fix: s.fixThrash(p.live),
		Summary: fmt.Sprintf("Collection runs back to back, because the memory limit leaves a live heap of %s no room", size(p.live)),
	}
	if s.memoryLimit.Known {
		f.cite(s.memoryLimit.At, "GOMEMLIMIT is %s", size(s.memoryLimit.Value))
	} else if percent := s.gcPercent; percent.Known && percent.Value >= 0 && s.growth()-1 <= threshold.Runway {
		f.Summary = fmt.Sprintf("Collection runs back to back, because GOGC=%d leaves the heap no room", percent.Value)
		f.cite(percent.At, "GOGC is %d", percent.Value)
		f.Fix = "Unset GOGC. " + f.Fix
	}
	if c := s.heap.course; c.rises() && c.sure {
		f.Fix += " The live heap is still growing, so more room only buys time."
	} else if c.holds() {
		f.cite(c.at, "The live heap has levelled off, so this is no leak")
	}
	f.doubtIf(len(p.busy) == 0, stepTrace)
	f.next = []Step{s.stepHolder()}
	return f
}

// explainChurn needs more than a large total, which any program has that runs for long: one function must lead, or
// collections must come often although each frees a good part of the heap.
func (s *situation) explainChurn() *Finding {
	p := s.pace
	rate := p.rate()
	if x := s.sites.profiles; rate == 0 && len(x) > 1 {
		if over := x[len(x)-1].Since(x[0].Snapshot).Seconds(); over > 1 && x[0].Allocated.Known {
			rate = scaled(max(x[len(x)-1].Allocated.Value-x[0].Allocated.Value, 1), 1/over)
		}
	}
	f := &Finding{Kind: AllocChurn}
	use, share, total, unit := s.allocations()
	fix, live := calls.FixFor(use.site.Stack), s.live.Value
	named := share >= threshold.Lead && (calls.User(use.site.Stack) != nil || fix.Churn != "")
	hurried := p.gap > 0 && !reaches(p.freed, threshold.Lead, p.live) // a limit or a setting gives the pace
	often := !hurried && !s.heap.course.rises() && rate >= threshold.Rate && (p.gap > 0 && p.gap <= threshold.Gap || p.gap > 0 && p.gap <= 5*threshold.Gap && rate >= max(12*threshold.Rate, s.room()))
	switch {
	case unit == "bytes" && named && !hurried && total/threshold.Turnover >= live && (fix.Rebuilds && total >= threshold.Block || total >= 4*threshold.Block && (rate == 0 || rate >= threshold.Rate/8) && p.gap <= 3*threshold.Gap &&
		(live < threshold.Large || total/threshold.Turnover >= 2*live || often)):
		f.Summary = fmt.Sprintf("%s has allocated %s of short-lived memory, which costs collections but is no leak", use.name(), size(use.allocated))
		if f.cite(use.site.At, "That is %.0f%% of the %s allocated", 100*share, size(total)); s.live.Known {
			f.cite(s.live.At, "Only %s is in use", size(live))
		}
		f.doubtIf(share < threshold.Most || !fix.Rebuilds && (total < 8*threshold.Block || !s.live.Known && fix.Churn == ""), stepAllocations)
	case unit == "objects" && named && total >= 100*int64(threshold.Horde) && !s.live.Known:
		f.Summary = fmt.Sprintf("%s has allocated %d objects; this listing does not show whether any are kept", use.name(), use.allocated)
		f.cite(use.site.At, "That is %.0f%% of those listed", 100*share)
		f.doubtIf(true, stepAllocations)
	case often || unit == "collections" && named && fix.Rebuilds && p.gap > 0 && !hurried:
		f.Summary = fmt.Sprintf("The program allocates about %s a second and keeps almost none of it", size(rate))
		f.cite(p.at, "It collects every %s, with %s live", evidence.Span(p.gap), size(p.live))
		if named = named && unit == "collections"; named {
			f.cite(use.site.At, "%s set off %d of %d collections", use.name(), use.allocated, total)
		}
		// With other evidence beside it, the question is likely about something else.
		f.doubtIf(p.gap > threshold.Gap || rate < 4*threshold.Rate || len(s.facts.Heaps)+len(s.facts.Cgroups)+len(s.facts.Processes) > 0, stepAllocations)
	default:
		return nil
	}
	if f.Fix = s.fixChurn(""); named {
		f.blame(use.frame)
		f.AllocatedAt, f.Fix = use.frame, s.fixChurn(fix.Churn)
	}
	f.doubtIf(s.end.killed(), stepKillReport)
	f.guessIf(s.end.killed() && s.exact, stepKillReport)
	return f
}

// allocations returns the function that allocates most, by the best measure that there is: bytes, the collections
// that it set off in a trace, or objects.
func (s *situation) allocations() (use heapUse, share float64, total int64, unit string) {
	var chosen, triggers, objects evidence.HeapProfile
	for _, h := range s.facts.Heaps {
		if h.Allocated.Value > chosen.Allocated.Value {
			chosen, unit = h, "bytes"
		}
		for _, site := range h.Sites {
			if !h.Allocated.Known && site.AllocatedObjects > 0 {
				objects.Sites = append(objects.Sites, evidence.HeapSite{At: site.At, Stack: site.Stack, Allocated: site.AllocatedObjects})
				objects.Allocated.Value += site.AllocatedObjects
			}
		}
	}
	for _, run := range s.facts.Collections {
		for _, t := range run.Triggers {
			// A collection that starts inside the allocator has its frames on top.
			stack := t.Stack[max(slices.IndexFunc(t.Stack, func(f evidence.Frame) bool { return !calls.Any(evidence.Stack{f}, "runtime.") }), 0):]
			triggers.Sites = append(triggers.Sites, evidence.HeapSite{At: run.At, Stack: stack, Allocated: int64(t.Count)})
			triggers.Allocated.Value += int64(t.Count)
		}
	}
	if unit == "" && triggers.Allocated.Value > int64(threshold.Few) {
		chosen, unit = triggers, "collections"
	} else if unit == "" {
		chosen, unit = objects, "objects"
	}
	if uses := heapUses(chosen, siteAllocated); len(uses) > 0 {
		use = uses[0]
		// Of one function's lines, that which builds what need be built once has the cure.
		var rebuilt int64
		for _, site := range chosen.Sites {
			if at := calls.AtFault(site.Stack); at != nil && at.Function == use.key && calls.FixFor(site.Stack).Rebuilds {
				if rebuilt += site.Allocated; reaches(rebuilt, threshold.Part, use.allocated) && !calls.FixFor(use.site.Stack).Rebuilds {
					use.site = site
				}
			}
		}
	}
	return use, shareOf(use.allocated, chosen.Allocated.Value), chosen.Allocated.Value, unit
}

// explainCacheThrash is for files in use that are dropped and read back, again and again.
func (s *situation) explainCacheThrash() *Finding {
	u := s.group
	// Any group thrashes in its last moments, and one with room has no need to.
	if !u.known || u.atKill || u.onHost || s.run != nil && s.end.killed() || u.Cache.Known && !reaches(u.use, threshold.Full, u.limit) {
		return nil
	}
	earlier := cmp.Or(u.earlier, new(evidence.Cgroup))
	counter, before, noun := u.Refaults, earlier.Refaults, "were read back soon after being dropped"
	if !counter.Known {
		counter, before, noun = u.MajorFaults, earlier.MajorFaults, "had to be read from disk while the program waited"
	}
	const page, readAround = 4 * bytesize.KiB, 16
	pages, whole := counter.Value-before.Value, cmp.Or(u.limit, u.use)
	turns := float64(pages) * page / float64(whole)
	if !u.Refaults.Known && reaches(u.Mapped.Value, threshold.Most, u.Cache.Value) {
		turns *= readAround // a fault in a mapped file reads the pages around it too
	}
	stall := float64(u.SomeStall.Value) / 10_000
	stalled, calm := stall >= threshold.Stall, u.SomeStall.Known && stall < threshold.Stall/10
	// A stream of files that are each read once is reclaimed without coming back.
	streaming := u.Refaults.Known && !reaches(u.Refaults.Value, threshold.Part, u.Reclaimed.Value)
	// A job that reads back what it has just copied turns its memory over too, and a recording spans the whole job.
	lately := before.Known && s.run == nil
	if !stalled && (streaming || calm && !before.Known) || turns < threshold.Turns && !((stalled || lately) && turns >= threshold.Part) {
		return nil
	}
	span := "Since the cgroup was made"
	if before.Known {
		span = "Between the readings"
	}
	f := &Finding{
		Kind:     CacheThrash,
		Summary:  "The files that the program uses do not fit in what is left of the limit, so they are dropped and read back again and again",
		Evidence: u.proofs(proof(counter.At, "%s, %d pages %s: %.1f times the memory", span, pages, noun, turns)),
		Fix:      fmt.Sprintf("Raise the limit until the files in use fit beside the program: try %s, and see that workingset_refault_file stops rising.", limitFor(whole+whole/2)),
	}
	if u.Cache.Known {
		f.Evidence = append(f.Evidence, u.proof("The room left for file cache", u.Cache))
	}
	if stall > 0 {
		f.cite(u.SomeStall.At, "Work waited for memory %.1f%% of the time", 100*stall)
	}
	if !reaches(u.Anonymous.Value, threshold.Most, u.use) {
		f.Fix += " Or touch less of the files at a time. GOMEMLIMIT will not help: the heap is not what fills the limit."
	}
	// A count since the start may be old, or spread over months.
	f.doubtIf(!stalled && !(u.Refaults.Known && (lately && turns >= 1 || s.run != nil && s.end.outcome != finished && turns >= 3*threshold.Turns || turns >= 3*threshold.Turns && u.Reclaimed.Known)), stepRefaults)
	return f
}
