package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// explainGoroutines tells a leak, which never ends, from a pile-up, which drains. It goes by a dump where there is
// one, and else by their number, their stacks or what they leave in the heap.
func (s *situation) explainGoroutines() *Finding {
	x := s.crowds
	if s.short && x.waiting > 0 && reaches(x.waiting, threshold.Part, int64(x.dump.Total)) && s.fills(x.stacks.peak, threshold.Matters) {
		return s.explainWaiting()
	}
	if s.work.heavy {
		return s.explainCrowd(s.work.crowds[0], true)
	} else if s.work.burst {
		return s.explainBurst()
	}
	var best *Finding
	for _, c := range slices.Concat(x.all[:min(len(x.all), threshold.Few)], x.leaked[:min(len(x.leaked), 1)]) {
		if f := s.explainCrowd(c, false); f != nil && (best == nil || len(f.doubts) < len(best.doubts) && reaches(c.Count, threshold.Part, x.all[0].Count)) {
			best = f
		}
	}
	// A dump may be from long before the end.
	if best == nil && (x.dumps == nil || rose(int64(x.dump.Total), x.count.peak, 1) || s.keeper.inGoroutines()) {
		best = s.explainCount()
	}
	return cmp.Or(best, s.explainDeepStacks())
}

// explainCrowd judges the goroutines in one function. They are heavy if they hold the heap.
func (s *situation) explainCrowd(c crowd, heavy bool) *Finding {
	x := s.crowds
	grows, parked := x.grows(c), c.wait == onChannel || c.wait == onClient
	deserted := c.wait == onChannel && !c.sends() && x.unwatched(c)
	ahead := x.ahead(c)
	if ahead == nil && heavy {
		ahead = x.receiver(c, atWorkOn(s.sites.lead))
	}
	queued := c.wait == onLock || c.wait == onChannel && ahead != nil
	linked := slices.ContainsFunc(s.work.crowds, func(other crowd) bool { return other.frame.Function == c.frame.Function })
	switch {
	case c.Leaked || strings.Contains(c.State, "nil chan") && c.Count >= threshold.Crowd:
		return s.leak(c, true)
	case !x.whole && c.Count == x.dump.Total && c.Minutes >= 30*threshold.Stuck && parked && !calls.OnMain(c.Stack):
		return s.leak(c, false) // a person picked it out
	case heavy && !c.old() && (queued || !parked || c.handler && !deserted || c.Count < threshold.Crowd):
		return s.pileup(c, true, ahead)
	case c.Count < threshold.Crowd && !heavy, c.wait == heldBack, x.pool(c) && (parked || !s.end.killed()), linked && s.work.buffers:
		return nil
	case x.caller != nil && calls.In(c.Stack, x.caller.Function) && !c.old():
		return nil // they got their memory while more wait for it, so the work has a bound
	case c.wait == onClient && reaches(x.in("net/http.(*persistConn).roundTrip"), threshold.Lead, c.Count):
		return nil // the connections are in use, by requests that wait for their answers
	case x.connected(c):
		// More clients, or quiet ones, look the same.
		if c.Count >= threshold.Throng && (grows || s.end.killed() || c.old() && c.Minutes >= 30*threshold.Stuck && x.earlier == nil) {
			return s.leak(c, false)
		}
		return nil
	case c.old() && c.wait != busy && !(queued && c.wait == onLock && ahead != nil):
		if grows || c.sends() || c.Count >= threshold.Throng || heavy {
			return s.leak(c, grows || c.sends() || parked && !c.handler && x.earlier == nil)
		}
		return nil
	case queued:
		return s.pileup(c, false, ahead)
	case deserted && (grows || c.Count >= threshold.Throng/2), !c.handler && (parked || c.wait == asleep && !s.end.killed()) && grows:
		return s.leak(c, grows && c.Count >= threshold.Throng)
	case !c.handler && parked && (heavy || c.Count >= threshold.Throng && (x.earlier == nil || c.sends() || c.ManyParents) || c.sends() && c.Count >= threshold.Throng/2):
		return s.leak(c, c.Count >= 2*threshold.Throng && !heavy && (x.abandoned(c) || calls.Any(c.Stack, "awaitDone", "propagateCancel")))
	case grows && c.wait == asleep && !c.handler && c.Count >= threshold.Throng && x.count.sure:
		return s.leak(c, false)
	case c.Count >= threshold.Throng && (c.handler || !parked), c.handler && c.sends() && c.Count >= threshold.Throng/2, calls.FixFor(c.Stack).Bound != "",
		s.end.killed() && !parked && reaches(c.Count, threshold.Most, x.dump.Total):
		return s.pileup(c, false, nil)
	}
	return nil
}

// ofCrowd begins a finding. The count that it returns is of the last moment, which a dump may be long before.
func (s *situation) ofCrowd(kind Kind, c crowd) (f *Finding, n string) {
	x := s.crowds
	f, n = &Finding{Kind: kind}, fmt.Sprint(c.Count)
	text := fmt.Sprintf("%d of %d goroutines are %s in %s", c.Count, max(x.dump.Total, c.Count), c.wait, calls.Name(c.frame))
	if c.State != "" {
		text += " [" + c.State + "]"
	}
	if c.Waited > 0 {
		text += fmt.Sprintf(", %d of them for up to %d minutes", c.Waited, c.Minutes)
	}
	if f.cite(c.At, "%s", text); x.grows(c) {
		f.cite(x.dumps[0].At, "Earlier there were %d", x.before(c))
	}
	if s.run != nil && !c.Leaked && rose(int64(x.dump.Total), x.count.to, threshold.Level) && reaches(c.Count, threshold.Most, x.dump.Total) {
		n = fmt.Sprint("about ", x.total-(x.dump.Total-c.Count))
		f.cite(x.count.at, "After that profile the goroutines went on to %d in all", x.total)
	}
	if f.blame(c.frame); c.CreatedBy.Function != "" {
		f.cite(c.At, "They are started by %s, at %s:%d", calls.Name(&c.CreatedBy), c.CreatedBy.File, c.CreatedBy.Line)
		if calls.User(c.Stack) == nil {
			f.blame(cmp.Or(calls.User(evidence.Stack{c.CreatedBy}), c.frame))
		}
	}
	if k := s.keeper; k.inGoroutines() {
		if f.Holder, f.HeldBefore = k.Holder, k.before; k.Location != nil && calls.User(evidence.Stack{*f.Location}) == nil {
			f.blame(new(evidence.Frame(*k.Location)))
		}
	}
	// A library's goroutine is started for one of the user's calls, which the heap may name.
	if use := s.sites.lead; calls.User(evidence.Stack{*f.Location}) == nil {
		if own := calls.User(use.site.Stack); own != nil && s.sites.grew && s.goroutinesExplainHeap {
			f.Location, f.AllocatedAt = own, own
		}
		f.AtFault = false
	}
	return f, n
}

// leak is proven if they are seen to stay, or nothing is left for them to wait for.
func (s *situation) leak(c crowd, proven bool) *Finding {
	f, n := s.ofCrowd(GoroutineLeak, c)
	f.Summary = fmt.Sprintf("Goroutines leak in %s: %s are %s, and keep all that they refer to", calls.Name(c.frame), n, c.wait)
	if c.Count == 1 {
		f.Summary = fmt.Sprintf("A goroutine is %s in %s and seems never to end; if there are many, they leak", c.wait, calls.Name(c.frame))
	}
	if f.Fix = s.fixLeak(c); s.crowds.connected(c) {
		f.Summary = fmt.Sprintf("%s goroutines in %s each serve an open connection: connections leak, or the clients are too many", n, calls.Name(c.frame))
		f.Fix = "Close idle connections after a timeout, and bound how many are accepted. If they are all wanted, raise the limit in step with them."
	}
	f.doubtIf(!proven, s.stepGoroutines())
	return f
}

// pileup is of goroutines that will go on: ahead, if not nil, has what they wait for.
func (s *situation) pileup(c crowd, heavy bool, ahead *crowd) *Finding {
	f, n := s.ofCrowd(GoroutinePileup, c)
	use, queued := s.sites.lead, c.wait == onLock || c.wait == onChannel && ahead != nil
	f.Summary = fmt.Sprintf("Work piles up in %s: %s goroutines are %s there at once", calls.Name(c.frame), n, c.wait)
	cure := calls.FixFor(c.Stack).Bound
	if heavy {
		// Where they happen to be is not at fault for what they hold meanwhile, unless it is where they queue.
		if f.AllocatedAt = use.frame; use.frame != nil && !s.work.handed && (!queued || !reaches(c.Count, threshold.Most, s.work.count) || c.Count < threshold.Crowd) {
			f.blame(use.frame)
			f.Summary = fmt.Sprintf("Work piles up in %s: %d goroutines are in that call at once", use.name(), s.work.count)
			f.Evidence[0].Text = fmt.Sprintf("%d of %d goroutines are inside the call that allocates it", s.work.count, s.crowds.dump.Total)
		}
		f.Summary += ", each holding about " + size(s.work.each)
		f.cite(use.site.At, "%s allocated %s that is in use", use.name(), size(use.inUse))
		cure = cmp.Or(calls.FixFor(use.site.Stack).Bound, cure)
	}
	if queued && c.Count >= threshold.Crowd {
		if cure = "Do slow work outside the lock, and allocate only once it is held."; c.sends() {
			cure = "The receiver is slower than the senders. Send from the caller, not from a new goroutine, and refuse work when the queue is full."
		}
		if ahead != nil {
			f.cite(ahead.At, "The one that they likely wait for is %s in %s", ahead.wait, calls.Name(ahead.frame))
		}
	}
	if f.Fix = s.fixPileup(cure); s.crowds.waiting > 0 && s.governed() {
		f.cite(s.momentAt, "Up to %d callers waited in headroom for memory at once", s.crowds.waiting)
		f.Fix = "The governor holds some of it back. Make each piece of work hold less, raise the limit, or add replicas. This is work in flight, and no leak."
	}
	held := heavy && (s.work.few || s.keeper.inGoroutines()) && (c.wait != onChannel || c.handler || queued)
	f.doubtIf(!held && !(queued && c.Count >= threshold.Crowd && c.Waited == 0), s.stepGoroutines())
	return f
}

// explainBurst is for requests that came with a heap that nothing names.
func (s *situation) explainBurst() *Finding {
	w, c := s.work, s.heap.course
	f := &Finding{
		Kind: GoroutinePileup, Fix: s.fixPileup(""),
		Summary:  fmt.Sprintf("A burst of requests took the live heap to %s: %d goroutines serve them at once", size(s.live.Value), w.count),
		Evidence: []Proof{c.tell("The live heap", size), proof(s.crowds.dump.At, "These goroutines came with it")},
	}
	f.Location, _ = commonPath(w.crowds, func(c crowd) (evidence.Stack, int64) { return c.Stack, int64(c.Count) })
	f.doubtIf(true, s.stepLevelsOff())
	return f
}

// explainWaiting is for so many callers waiting for memory that their own stacks take it.
func (s *situation) explainWaiting() *Finding {
	x := s.crowds
	f := &Finding{
		Kind:     GoroutinePileup,
		Summary:  fmt.Sprintf("Goroutines pile up waiting for memory, and the stacks of up to %d of them take %s", x.count.peak, size(x.stacks.peak)),
		Evidence: []Proof{proof(cmp.Or(s.momentAt, x.dump.At), "Up to %d callers waited in headroom for memory at once", x.waiting)},
		Fix: "Start fewer goroutines: take the buffer, or call headroom.Reserve, before the go statement and not after it. " +
			"The governor bounds what they wait for, but not their stacks.",
	}
	f.blame(x.caller)
	return f
}

// explainCount has no dump, and so cannot be sure of a leak while a load that is still rising would look the same.
func (s *situation) explainCount() *Finding {
	x, t := s.crowds, s.traces
	n, stacks := x.count, x.stacks
	f := &Finding{Kind: GoroutineLeak, Fix: s.fixLeak(crowd{}), Evidence: []Proof{n.tell("The number of goroutines", number)}}
	proven := false
	switch k := s.keeper; {
	case n.drained() && n.peak >= int64(threshold.Crowd) && s.heap.course.drained() && s.matters(s.heap.course.peak):
		f.Kind, f.Summary, f.Fix = GoroutinePileup, fmt.Sprintf("Work piled up to %d goroutines and then drained, so this is no leak", n.peak), s.fixPileup("")
		f.cite(s.live.At, "The live heap reached %s meanwhile", size(s.heap.course.peak))
	case k.inGoroutines() && k.Count >= int64(threshold.Crowd):
		s.place(f)
		f.Summary, f.Evidence = "Goroutines hold the heap, and most likely they leak", f.Evidence[count(n.readings == 0):]
		f.Fix = cmp.Or(s.cure(f), f.Fix)
	case n.rises() && rose(n.from, n.to, 2*threshold.Rise), n.readings == 1 && n.to >= int64(threshold.Horde):
		f.Summary = fmt.Sprintf("There are %d goroutines, and most likely they leak", n.to)
		if n.sudden && s.run != nil {
			f.Kind, f.Summary, f.Fix = GoroutinePileup, fmt.Sprintf("Goroutines shot up to %d, as when work piles up", n.to), s.fixPileup("")
		}
		// A count that rises while the connections do not is no load.
		if files := x.openFiles; files.Known && n.rises() && n.to-n.from >= int64(threshold.Crowd)*files.Value {
			proven = true
			f.cite(files.At, "Only %d files and connections are open", files.Value)
		}
		proven = proven || n.lasting() && !n.sudden
	case n.readings == 0 && stacks.rises() && rose(stacks.from, stacks.to, 2*threshold.Rise) && s.goroutinesExplainHeap:
		f.Summary, f.Evidence[0] = "Goroutines' stacks keep growing, and most likely goroutines leak", stacks.tell("The memory in stacks", size)
	case t.clients:
		f.Summary, f.Fix = "The connections of HTTP clients stay open, and most likely leak with their goroutines", s.fixLeak(crowd{wait: onClient})
		f.Evidence[0] = proof(t.at, "Their buffers take %s of the heap", size(t.bytes))
	case t.bytes > 0:
		f.guessIf(!s.goroutinesExplainHeap, s.stepGoroutines())
		f.Summary = fmt.Sprintf("About %d thousand goroutines have been started and have not ended, and most likely they leak", t.bytes/goroutineRecord/1000)
		f.Evidence[0] = proof(t.at, "The runtime's records of them (runtime.malg) take %s, and their stacks are in no heap profile", size(t.bytes))
	default:
		return nil
	}
	f.doubtIf(!proven, s.stepGoroutines())
	f.next = append(f.next, s.stepGoroutines())
	return f
}

// explainDeepStacks is for goroutines that are few, but whose stacks are most of Go's memory.
func (s *situation) explainDeepStacks() *Finding {
	x := s.crowds
	stacks := x.stacks.to
	if x.total == 0 || stacks/int64(x.total) < 2*threshold.BytesEach || !s.matters(stacks) || !reaches(stacks, threshold.Lead, s.footprint.held) {
		return nil
	}
	f := &Finding{
		Kind: GoroutinePileup, Fix: s.fixPileup("Bound the depth of the recursion, or move large arrays off the stack."),
		Summary:  fmt.Sprintf("The stacks of %d goroutines take %s, about %s each", x.total, size(stacks), size(stacks/int64(x.total))),
		Evidence: []Proof{proof(x.stacks.at, "Stacks are %s of the %s that Go holds", size(stacks), size(s.footprint.held))},
	}
	if len(x.all) > 0 {
		f.blame(slices.MaxFunc(x.all, func(a, b crowd) int { return cmp.Compare(a.Count*len(a.Stack), b.Count*len(b.Stack)) }).frame)
	}
	f.doubtIf(true, s.stepGoroutines())
	return f
}
