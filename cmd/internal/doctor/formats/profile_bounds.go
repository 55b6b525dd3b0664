package formats

import (
	"math/bits"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// The bounds on what is kept of profiles, so that a log full of them is read in little memory.
const (
	profileMaxKept   = 32       // profiles of one sort from one source
	profileMaxText   = 8 << 20  // bytes of stacks that one profile or dump keeps whole, roughly
	profileMaxSource = 16 << 20 // the same, from all those of one format in one source
	profileMaxAll    = 24 << 20 // the same, from all the sources, for each sort
	profileFrameCost = 40       // bytes for a Frame, beside its strings
)

// A profileSeries keeps the first of a source's profiles and the latest, which between them show growth.
type profileSeries[T any] struct {
	kept  []T
	costs []int
	cost  int
}

func (s *profileSeries[T]) add(profile T, cost int) {
	s.kept, s.costs, s.cost = append(s.kept, profile), append(s.costs, cost), s.cost+cost
	for len(s.kept) > profileMaxKept || len(s.kept) > 2 && s.cost > profileMaxSource {
		s.cost -= s.costs[1]
		s.kept, s.costs = slices.Delete(s.kept, 1, 2), slices.Delete(s.costs, 1, 2)
	}
}

// addTo appends what was kept to a list of facts, and reports whether there was any.
func (s *profileSeries[T]) addTo(list *[]T) bool {
	*list = append(*list, s.kept...)
	return len(s.kept) > 0
}

// thinProfiles does as a profileSeries does, across sources.
func thinProfiles[T any](list []T, costOf func(T) int) []T {
	cost := 0
	for _, profile := range list {
		cost += costOf(profile)
	}
	for len(list) > 2 && cost > profileMaxAll {
		cost -= costOf(list[1])
		list = slices.Delete(list, 1, 2)
	}
	return list
}

// stackCost counts the strings too, unless the stacks share them, as those of a binary profile do.
func stackCost(stack evidence.Stack, shared bool) int {
	cost := profileFrameCost * (len(stack) + 5)
	for i := 0; i < len(stack) && !shared; i++ {
		cost += len(stack[i].Function) + len(stack[i].File)
	}
	return cost
}

func heapCost(heap evidence.HeapProfile) (cost int) {
	for _, site := range heap.Sites {
		cost += stackCost(site.Stack, site.At.Line == 0)
	}
	return cost
}

func dumpCost(dump evidence.GoroutineDump) (cost int) {
	for _, group := range dump.Groups {
		cost += stackCost(group.Stack, group.At.Line == 0)
	}
	return cost
}

// A stackTable bounds the stacks of one profile. Past the bound a record is counted with an earlier one that ends in
// the same call from the same line of the user's, so that the sums by function stay right.
type stackTable struct {
	latest map[stackEnd]int
	cost   int
	shared bool // the stacks have their strings in common
}

type stackEnd struct {
	inner string
	own   evidence.Frame
	class int // of the objects' size
}

// place returns the index of the record to count a stack with: next if it is to be kept, and -1 if there is no room.
func (t *stackTable) place(stack evidence.Stack, class, next int) int {
	end := stackEnd{class: class}
	if own := calls.AtFault(stack); own != nil {
		end.inner, end.own = stack[0].Function, *own
	}
	if i, seen := t.latest[end]; seen && t.cost > profileMaxText {
		return i
	} else if t.cost > profileMaxText*3/2 {
		return -1
	}
	if t.latest == nil {
		t.latest = map[stackEnd]int{}
	}
	t.latest[end], t.cost = next, t.cost+stackCost(stack, t.shared)
	return next
}

// addSite and addGroup copy the stack.
func (t *stackTable) addSite(heap *evidence.HeapProfile, site evidence.HeapSite) {
	each := max(site.Allocated, site.InUse) / max(site.AllocatedObjects, site.InUseObjects, 1)
	switch i := t.place(site.Stack, bits.Len64(uint64(each)), len(heap.Sites)); {
	case i == len(heap.Sites):
		site.Stack = slices.Clone(site.Stack)
		heap.Sites = append(heap.Sites, site)
	case i >= 0:
		sum := &heap.Sites[i]
		sum.InUse, sum.InUseObjects = sum.InUse+site.InUse, sum.InUseObjects+site.InUseObjects
		sum.Allocated, sum.AllocatedObjects = sum.Allocated+site.Allocated, sum.AllocatedObjects+site.AllocatedObjects
	}
}

func (t *stackTable) addGroup(dump *evidence.GoroutineDump, group evidence.GoroutineGroup) {
	switch i := t.place(group.Stack, 0, len(dump.Groups)); {
	case i == len(dump.Groups):
		group.Stack = slices.Clone(group.Stack)
		dump.Groups = append(dump.Groups, group)
	case i >= 0:
		dump.Groups[i].Count = int(min(int64(dump.Groups[i].Count)+int64(group.Count), 1<<30))
	}
}
