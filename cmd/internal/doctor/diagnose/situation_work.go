package diagnose

import (
	"cmp"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// work is what ties the heap to goroutines. Work in flight shows in goroutines that came with the memory and hold it.
type work struct {
	crowds []crowd // that a walk saw holding the heap, or else inside the call that allocated the leading use; the largest first
	count  int
	each   int64
	heavy  bool // they hold it
	handed bool // by another goroutine, or by a call that has returned
	few    bool // objects each, as a call has
	parked bool // most of them wait outside any request, and may keep it
	burst  bool // nothing names the heap, and the crowds are the requests that came with it

	buffers bool // it is buffers of many sizes, made for each piece of work and dropped
	sizes   int
}

func (s *situation) readWork() (w work) {
	x, use := s.sites, s.sites.lead
	if t := x.traces(); t.clients || s.crowds.count.peak == 0 || reaches(s.crowds.count.to, threshold.Part, t.bytes/goroutineRecord) {
		s.traces = t // the records outlast their goroutines, so a count overrules them
	}
	// A burst comes at once or, if it starves for memory, with next to nothing freed.
	if (s.heap.course.sudden || s.moment.Allocated > 0 && s.moment.Allocated < 2*s.live.Value) && s.crowds.earlier != nil && s.keeper.Holder == nil && s.profileIsStale() {
		serves := func(c crowd) bool { return c.handler }
		_, before := among(s.crowds.earlier, serves)
		if requests, n := among(s.crowds.all, serves); n >= 2*before+threshold.Few {
			return work{crowds: requests, count: n, burst: true}
		}
	}
	w.crowds, w.count = among(s.crowds.all, atWorkOn(use))
	if w.sizes = x.bufferSizes(); w.sizes >= threshold.Sizes && (use.allocated >= 8*threshold.Block || s.fills(use.allocated, threshold.Lead)) && !reaches(use.inUse, threshold.Full, use.allocated) {
		// Behind a lock, or under a flood of requests, the buffers are not the cause. Nor are they if they add up.
		w.buffers = (w.count == 0 || !w.crowds[0].handler && w.crowds[0].wait != onLock) && !(s.heap.course.rises() && s.heap.course.sure && 2*use.inUse > use.allocated)
	}
	w.each = use.inUse / int64(max(w.count, 1))
	if k := s.keeper; k.inGoroutines() {
		// Who holds is measured. The few that are allocating may only hand it to them.
		w.each = k.Bytes / max(k.Count, 1)
		if holding, n := among(s.crowds.all, k.has); n > w.count && w.each >= threshold.BytesEach/2 {
			w.crowds, w.count, w.handed = holding, n, true
		}
	}
	if w.count == 0 {
		return w
	}
	first := w.crowds[0]
	w.parked = x.share >= threshold.Part && (first.old() || !first.handler && first.wait == onChannel)
	w.few = use.objects <= threshold.ObjectsEach*int64(w.count)
	if s.keeper.Holder != nil { // which is measured, and no inference
		w.heavy = s.keeper.inGoroutines() && reaches(int64(w.count), threshold.Level, s.keeper.Count)
		return w
	}
	_, before := among(s.crowds.earlier, atWorkOn(use))
	came := s.crowds.earlier != nil && w.count >= 2*before && w.count >= threshold.Few
	passes := reaches(use.site.Allocated, 1/threshold.Part, use.site.InUse)
	w.heavy = !w.buffers && x.share >= threshold.Lead && s.matters(use.inUse) && w.each >= threshold.BytesEach &&
		(w.few && (came || w.count >= 2*threshold.Few && (s.crowds.earlier == nil || !x.grew || passes)) || came && s.heap.course.sudden)
	return w
}

// profileIsStale reports whether no heap profile is from after most of the heap came.
func (s *situation) profileIsStale() bool {
	return !s.sites.last.Diff && !reaches(s.sites.course.peak, threshold.Part, s.live.Value)
}

// bufferSizes counts the sizes of the large objects that the leading function has itself allocated.
func (x sites) bufferSizes() int {
	sizes, inUse := map[int64]bool{}, int64(0)
	for _, site := range x.last.Sites {
		if each := site.Allocated / max(site.AllocatedObjects, 1); each >= threshold.BytesEach && x.lead.frame != nil && len(site.Stack) > 0 && site.Stack[0] == *x.lead.frame {
			sizes[each], inUse = true, inUse+site.InUseObjects
		}
	}
	// A slice that is appended to goes through many sizes too, and has one of them in use.
	return min(len(sizes), int(min(inUse, 1<<30)))
}

// traces are what only goroutines keep in a heap: the runtime's records of them, or the buffers of a client's connections.
type traces struct {
	bytes   int64
	clients bool
	at      evidence.Origin
}

// goroutineRecord is about what the runtime keeps in the heap for each goroutine. The records are reused, so they
// count the most that there have ever been.
const goroutineRecord = 450

func (x sites) traces() traces {
	var first evidence.HeapProfile
	if len(x.profiles) > 1 {
		first = x.profiles[0]
	}
	rise := func(call string) (t traces) {
		for i, heap := range []evidence.HeapProfile{first, x.last} {
			for _, site := range heap.Sites {
				if calls.Any(site.Stack, call) {
					t.bytes, t.at = t.bytes+int64(2*i-1)*site.InUse, site.At
				}
			}
		}
		return t
	}
	whole := x.last.InUse.Value - first.InUse.Value
	if t := rise("net/http.(*Transport).dialConn"); t.bytes >= threshold.Noise && reaches(t.bytes, threshold.Matters, whole) {
		t.clients = true
		return t
	}
	if t := rise("runtime.malg"); t.bytes/goroutineRecord >= int64(threshold.Horde/(1+count(first.InUse.Known))) && reaches(t.bytes, threshold.Level, whole) {
		return t
	}
	return traces{}
}

// A block is one object, or one for each of a few calls, that is large enough to be the cause by itself.
type block struct {
	bytes    int64 // 0 if there is none
	stack    evidence.Stack
	proof    Proof
	counted  bool // a profile shows it to be one object, and in use
	lifelong bool // nothing shows that it ends with the call
}

func (s *situation) readBlock() block {
	least := threshold.Block / 2
	if s.limit.Bytes > 0 {
		least = min(scaled(s.limit.Bytes, threshold.Matters), 4*threshold.Block)
	}
	if s.end.outcome == finished || s.work.heavy {
		return block{}
	}
	if b := s.blockInProfile(least); b.bytes > 0 {
		return b
	}
	if m := s.moment; m.Limit > 0 && reaches(m.Untouched(), threshold.Most, m.Limit) && m.Heap > m.Limit {
		return block{bytes: m.Untouched(), proof: proof(s.momentAt, "The heap leapt to %s, of which %s had not been touched", size(m.Heap), size(m.Untouched()))}
	}
	// A collection starts before the heap meets its goal, so one that starts far past it was set off by a single object.
	// A table that is made at the start leaps too, so the leap must end a run that had been steady.
	for _, run := range s.collections() {
		for i := max(len(run.Cycles)-threshold.Few, threshold.Few+1); i < len(run.Cycles) && s.end.killed() && len(s.sites.profiles) == 0; i++ {
			if c := run.Cycles[i]; c.Start-c.Goal >= max(2*c.Goal, least) && s.heapOfLog(evidence.Collections{Cycles: run.Cycles[:i]}).holds() {
				return block{bytes: c.Start - c.Goal, proof: proof(c.At, "A collection that was due at %s started at %s", size(c.Goal), size(c.Start))}
			}
		}
	}
	return block{}
}

func (s *situation) blockInProfile(least int64) (b block) {
	x := s.sites
	if len(x.profiles) == 0 {
		return b
	}
	heap := slices.MaxFunc(x.profiles, func(a, b evidence.HeapProfile) int { return cmp.Compare(a.InUse.Value, b.InUse.Value) })
	var site evidence.HeapSite
	for _, each := range heap.Sites {
		// One that has been freed counts too: the profile is often taken after the spike.
		objects, bytes := each.InUseObjects, each.InUse
		if objects == 0 {
			objects, bytes = each.AllocatedObjects, each.Allocated
		}
		if objects > 0 && each.InUseObjects <= int64(threshold.Few) && bytes/objects > b.bytes {
			site, b.bytes, b.counted = each, bytes/objects, each.InUse > 0
		}
	}
	if heap.Listing {
		site = x.lead.site
	}
	own, active := calls.User(site.Stack), 0
	if own != nil {
		active = s.crowds.in(own.Function)
	}
	// Calls that each read an input whole double their buffers as they fill, which between profiles looks like a leak.
	whole := calls.FixFor(site.Stack).Whole && !calls.BuiltByUser(site.Stack)
	inFlight := active > 0 && active <= threshold.Few && !calls.OnMain(site.Stack)
	b.stack, b.lifelong = site.Stack, !whole && !inFlight
	b.proof = proof(site.At, "One object has %s", size(b.bytes))
	switch {
	case heap.Listing: // which does not count objects
		b.bytes, b.proof = x.lead.inUse, proof(site.At, "It has %.0f%% of the heap; a listing does not count the objects", 100*x.share)
		if len(x.profiles) > 1 || x.share < threshold.Most || b.bytes < 2*least || !(whole && (inFlight || len(s.crowds.dumps) == 0) || active == 1 && calls.Serves(site.Stack)) {
			return block{}
		}
		return b
	case whole && inFlight && b.counted && site.InUseObjects <= 2*int64(active):
		held := heldBy(heap)[own.Function]
		b.bytes, b.proof = held, proof(site.At, "It has %s in use, with %d calls in flight", size(held), active)
	}
	sizes := 0
	for _, other := range heap.Sites {
		sizes += count(slices.Equal(other.Stack, site.Stack))
	}
	var before int64
	if at := calls.AtFault(site.Stack); at != nil && len(x.profiles) > 1 {
		before = heldBy(x.profiles[0])[at.Function]
	}
	constant := reaches(before, threshold.Tight, b.bytes) && !(whole && calls.Serves(site.Stack)) || b.lifelong && (calls.OnMain(site.Stack) || s.loadedAtStart(x, site.Stack))
	// A slice or buffer that many calls have added to has been through many sizes, or was there before.
	accumulated := b.lifelong && b.counted && (sizes > threshold.Few || reaches(before, threshold.Level, b.bytes))
	if b.bytes < least || !reaches(b.bytes, threshold.Part, heap.InUse.Value) || accumulated || constant && !s.fills(b.bytes, threshold.Full) {
		return block{}
	}
	return b
}
