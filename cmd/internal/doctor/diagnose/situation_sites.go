package diagnose

import (
	"cmp"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/inspect/holder"
	"github.com/headroom/headroom/cmd/internal/observe/inspected"
	"github.com/headroom/headroom/internal/recording"
)

// sites are what heap profiles say of where memory was allocated.
type sites struct {
	profiles []evidence.HeapProfile // that say what is in use, in order of time; one for each moment
	last     evidence.HeapProfile   // or a difference between two
	course   course
	serves   bool // the program's work is to answer requests

	lead  heapUse // the function that grew most or, if none grew, holds most
	grew  bool
	rise  int64   // of lead; all that it has, if it did not grow
	share float64 // of the heap's rise, or of the heap
	keeps bool    // it grew and has freed next to nothing, which shows even where other work hides it in the total
}

// A heapUse is what one function accounts for in one profile.
type heapUse struct {
	frame                     *evidence.Frame   // nil if its stacks have only the standard library
	site                      evidence.HeapSite // its heaviest
	key                       string
	inUse, objects, allocated int64
}

func (u heapUse) name() string { return calls.Name(cmp.Or(u.frame, calls.AtFault(u.site.Stack))) }

func siteInUse(s evidence.HeapSite) int64     { return s.InUse }
func siteAllocated(s evidence.HeapSite) int64 { return s.Allocated }

// heapUses sums a profile by the function at fault, the heaviest first. The profiler's own buffers are left out.
func heapUses(profile evidence.HeapProfile, weight func(evidence.HeapSite) int64) []heapUse {
	var uses []heapUse
	index := map[string]int{}
	for _, site := range profile.Sites {
		if site.InUse == 0 && site.Allocated == 0 || !profile.Listing && calls.OfProfiler(site.Stack) {
			continue
		}
		frame, key := calls.AtFault(site.Stack), ""
		if frame != nil {
			if key = frame.Function; calls.IsStandard(*frame) {
				frame = nil
			}
		}
		i, seen := index[key]
		if !seen {
			i = len(uses)
			index[key], uses = i, append(uses, heapUse{frame: frame, site: site, key: key})
		}
		use := &uses[i]
		if weight(site) > weight(use.site) {
			use.frame, use.site = frame, site
		}
		use.inUse, use.objects, use.allocated = use.inUse+site.InUse, use.objects+site.InUseObjects, use.allocated+site.Allocated
	}
	total := func(u heapUse) int64 { return weight(evidence.HeapSite{InUse: u.inUse, Allocated: u.allocated}) }
	slices.SortStableFunc(uses, func(a, b heapUse) int { return cmp.Compare(total(b), total(a)) })
	return slices.DeleteFunc(uses, func(u heapUse) bool { return total(u) == 0 })
}

// heldBy returns the bytes in use under each key of heapUses.
func heldBy(profile evidence.HeapProfile) map[string]int64 {
	held := map[string]int64{}
	for _, use := range heapUses(profile, siteInUse) {
		held[use.key] = use.inUse
	}
	return held
}

func readSites(s *situation) (x sites) {
	x.profiles = slices.DeleteFunc(slices.Clone(s.facts.Heaps), func(h evidence.HeapProfile) bool { return h.Diff || !h.InUse.Known })
	sortByTime(x.profiles, func(h evidence.HeapProfile) time.Time { return h.Time })
	// One profile in two forms is one reading.
	x.profiles = slices.CompactFunc(x.profiles, func(a, b evidence.HeapProfile) bool {
		return a.InUse.Value == b.InUse.Value && (!a.Allocated.Known || !b.Allocated.Known || a.Allocated.Value == b.Allocated.Value) &&
			b.Since(a.Snapshot).Abs() <= time.Minute
	})
	var series []reading
	for _, h := range x.profiles {
		x.last, series = h, append(series, reading{h.InUse.Value, h.Since(x.profiles[0].Snapshot), h.Allocated.Value, h.InUse.At})
	}
	x.course = courseOf(series, s.noise, "profiles", false)
	x.serves = s.crowds.serves || slices.ContainsFunc(s.facts.Heaps, func(h evidence.HeapProfile) bool {
		return !h.Listing && slices.ContainsFunc(h.Sites, func(site evidence.HeapSite) bool { return calls.ServesUser(site.Stack) })
	})

	earlier, rise := map[string]int64{}, x.course.to-x.course.from
	if i := slices.IndexFunc(s.facts.Heaps, func(h evidence.HeapProfile) bool { return h.Diff && h.InUse.Value >= threshold.Noise }); i >= 0 {
		x.last = s.facts.Heaps[i]
		rise = x.last.InUse.Value
		x.course = course{shape: rising, from: x.last.Base, to: x.last.Base + rise, peak: x.last.Base + rise, readings: 2, noun: "profiles", at: x.last.InUse.At}
	} else if len(x.profiles) > 1 {
		earlier = heldBy(x.profiles[0])
	}
	uses := heapUses(x.last, siteInUse)
	for _, use := range uses {
		if was := earlier[use.key]; x.course.readings > 1 && use.inUse-was > max(x.rise, s.noise/2, scaled(x.course.to, threshold.Level)) && rose(was, use.inUse, threshold.Rise) {
			x.lead, x.rise, x.grew, x.share = use, use.inUse-was, true, shareOf(use.inUse-was, rise)
		}
	}
	if x.grew {
		x.keeps = !x.last.Listing && 2*x.rise >= x.lead.inUse && reaches(x.lead.site.InUse, threshold.Tight, x.lead.site.Allocated) &&
			!s.loadedAtStart(x, x.lead.site.Stack) && (len(x.profiles) < 3 || rose(heldBy(x.profiles[len(x.profiles)-2])[x.lead.key], x.lead.inUse, threshold.Rise))
		return x
	}
	// What was loaded at the start is no sign of growth, and hides what may be.
	if i := slices.IndexFunc(uses, func(u heapUse) bool { return !s.loadedAtStart(x, u.site.Stack) }); i > 0 && !s.short && uses[i].inUse >= max(threshold.Large, uses[0].inUse/16) {
		uses = uses[i:]
	}
	if len(uses) > 0 {
		x.lead, x.rise, x.share = uses[0], uses[0].inUse, shareOf(uses[0].inUse, x.last.InUse.Value)
	}
	return x
}

// loadedAtStart reports whether what a stack allocated was loaded once: by a package's initialiser, or on main's
// goroutine in a program whose work is to serve requests.
func (s *situation) loadedAtStart(x sites, stack evidence.Stack) bool {
	if calls.Any(stack, "runtime.doInit") {
		return true
	}
	own := calls.User(stack)
	return own != nil && calls.OnMain(stack) && x.serves && (own.Function == "main.main" || !calls.In(s.crowds.main, own.Function))
}

// isPath reports whether a call says something of the work: it is the user's, and not main.
func isPath(f evidence.Frame) bool { return !calls.IsLibrary(f) && f.Function != "main.main" }

// commonPath returns the user's innermost call that nearly as much is under as any, and how much that is.
func commonPath[T any](all []T, weigh func(T) (evidence.Stack, int64)) (path *evidence.Frame, amount int64) {
	under := map[string]int64{}
	var most, heaviest int64
	for _, each := range all {
		stack, weight := weigh(each)
		for i, frame := range stack {
			if weight > 0 && isPath(frame) && !calls.In(stack[:i], frame.Function) {
				under[frame.Function] += weight
				most = max(most, under[frame.Function])
			}
		}
	}
	for _, each := range all {
		stack, weight := weigh(each)
		if i := slices.IndexFunc(stack, func(f evidence.Frame) bool { return reaches(under[f.Function], threshold.Tight, max(most, 1)) }); i >= 0 && weight > heaviest {
			path, amount, heaviest = &stack[i], under[stack[i].Function], weight
		}
	}
	return path, amount
}

// A keeper is the holder that grew most between walks of the heap or, if none grew, that holds most.
type keeper struct {
	*holder.Holder // nil if no walk names one
	before         int64
	heap           int64 // in its walk
	at             evidence.Origin
	early          bool // most of the heap came after that
}

func (s *situation) readKeeper() (k keeper) {
	walks := slices.Clone(s.facts.Walks)
	if len(walks) == 0 {
		return k
	}
	sortByTime(walks, func(w evidence.HeapWalk) time.Time { return w.Time })
	// By the last walk a burst may have passed.
	first, last := walks[0], walks[len(walks)-1]
	for _, w := range walks {
		if rose(last.Live, w.Live, threshold.Rise) {
			last = w
		}
	}
	// What was loaded at the start grew too, so the holder is told by the latest stretch.
	for _, w := range walks[:slices.IndexFunc(walks, func(w evidence.HeapWalk) bool { return w.Snapshot == last.Snapshot })] {
		if rose(w.Live, last.Live, threshold.Rise) || rose(w.Live, last.Live, threshold.Rise/3) && last.Live-w.Live >= threshold.Noise {
			first = w
		}
	}
	earlier, rise := map[string]int64{}, last.Live
	if grew := last.Live-first.Live >= threshold.Noise/2 && rose(first.Live, last.Live, threshold.Level); grew {
		rise -= first.Live
		for _, h := range first.Holders {
			earlier[h.Path] = h.Bytes
		}
	}
	// A walk from before most of the heap came names only what was there already, unless the rest came by the same calls.
	early := !reaches(rise, threshold.Part/4, s.live.Value-(last.Live-rise)) || (rise == last.Live || s.heap.course.sudden) && !reaches(last.Live, threshold.Part, s.live.Value)
	var most int64
	for i, h := range last.Holders {
		if gain := h.Bytes - earlier[h.Path]; !h.Rest && gain > most && reaches(gain, threshold.Lead, rise) && (!early || s.sites.grewAs(h)) && !s.freedSince(last) {
			most, k = gain, keeper{&last.Holders[i], earlier[h.Path], last.Live, last.At, early}
		}
	}
	if i := slices.IndexFunc(walks[0].Holders, func(h holder.Holder) bool { return k.before > 0 && h.Path == k.Path }); i >= 0 {
		k.before = min(k.before, walks[0].Holders[i].Bytes)
	}
	return k
}

// grewAs reports whether most of the heap's rise was allocated by the very calls that filled a variable.
func (x sites) grewAs(h holder.Holder) bool {
	return x.grew && x.share >= threshold.Most && h.Unit != "goroutines" && len(h.AllocatedAt) > 0 && len(h.AllocatedAt[0].Stack) > 1 &&
		!slices.ContainsFunc(inspected.Stack(h.AllocatedAt[0].Stack), func(f evidence.Frame) bool { return !slices.Contains(x.lead.site.Stack, f) })
}

// freedSince reports whether most of what a walk saw was gone again before the heap that killed the run came.
func (s *situation) freedSince(w evidence.HeapWalk) bool {
	return s.end.killed() && !w.Time.IsZero() && slices.ContainsFunc(s.history(func(m recording.Sample) int64 { return m.Live }), func(r reading) bool {
		return s.run.Started.Add(r.since).After(w.Time.Add(time.Second)) && !reaches(r.value, threshold.Part, w.Live)
	})
}

// inGoroutines reports whether the keeper is many goroutines.
func (k keeper) inGoroutines() bool {
	return k.Holder != nil && (k.Kind == "goroutines" || k.Root == holder.RootGoroutine && k.Unit == "goroutines" && k.Count >= int64(threshold.Few))
}

// has reports whether a crowd is of the keeper's goroutines.
func (k keeper) has(c crowd) bool { return k.Location != nil && calls.In(c.Stack, k.Location.Function) }
