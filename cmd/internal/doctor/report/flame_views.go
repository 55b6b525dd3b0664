package report

import (
	"cmp"
	"hash/maphash"
	"path"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/ui/flame"
)

type weighted = flame.Sample[evidence.Frame]

// flamesOf returns those views that the profiles allow, each of the latest profile that has it.
func flamesOf(facts *evidence.Facts) []flame.Graph {
	var inUse, allocated, baseline, diff *evidence.HeapProfile
	for i := range facts.Heaps {
		h := &facts.Heaps[i]
		if h.Diff {
			diff = h
			continue
		}
		if h.InUse.Known {
			baseline, inUse = cmp.Or(baseline, h), h
		}
		if h.Allocated.Known {
			allocated = h
		}
	}
	flames := []flame.Graph{}
	nameOf := func(h *evidence.HeapProfile) string {
		switch name := path.Base(h.At.Source); {
		case h.Listing:
			return name + " (a listing, so the order of calls is a guess)"
		case slices.ContainsFunc(facts.Timelines, func(t evidence.Timeline) bool { return t.At == h.At }):
			return name + " (which has only the largest entries of a profile)"
		default:
			return name
		}
	}
	view := func(name, note string, bytes bool, stacks []weighted) {
		flames = flame.Append(flames, name, note, bytes, stacks)
	}
	if inUse != nil {
		view("In use", "What was live in "+nameOf(inUse)+", by the calls that allocated it.", true, weigh(inUse, siteInUse))
	}
	if allocated != nil {
		view("Allocated", "All that had been allocated, kept or not, by the time of "+nameOf(allocated)+".", true,
			weigh(allocated, func(s evidence.HeapSite) int64 { return s.Allocated }))
	}
	if inUse != nil && inUse != baseline && inUse.Listing == baseline.Listing {
		note := "What grew from " + nameOf(baseline) + " to " + nameOf(inUse) + "."
		if baseline.At.Source == inUse.At.Source {
			note = "What grew since the baseline, in " + nameOf(inUse) + "."
		}
		view("Growth", note, true, growth(baseline, inUse))
	} else if diff != nil {
		view("Growth", "What grew, in "+nameOf(diff)+".", true,
			weigh(diff, func(s evidence.HeapSite) int64 { return cmp.Or(s.InUse, s.Allocated) }))
	}
	if n := len(facts.Goroutines); n > 0 {
		dump := facts.Goroutines[n-1]
		var stacks []weighted
		for _, group := range dump.Groups {
			stacks = append(stacks, weighted{Stack: group.Stack, Amount: int64(group.Count)})
		}
		view("Goroutines", "Where the goroutines were in "+path.Base(dump.At.Source)+".", false, stacks)
	}
	return flames
}

func siteInUse(s evidence.HeapSite) int64 { return s.InUse }

func weigh(h *evidence.HeapProfile, amount func(evidence.HeapSite) int64) (stacks []weighted) {
	for _, site := range h.Sites {
		stacks = append(stacks, weighted{Stack: site.Stack, Amount: amount(site)})
	}
	return stacks
}

// growth matches stacks by their functions alone, since lines move between builds.
func growth(before, after *evidence.HeapProfile) (changes []weighted) {
	indexes, seed := map[uint64]int{}, maphash.MakeSeed() // the names themselves could be far larger than the profile
	count := func(h *evidence.HeapProfile, sign int64) {
		for _, site := range h.Sites {
			var key maphash.Hash
			key.SetSeed(seed)
			for _, frame := range site.Stack {
				maphash.WriteComparable(&key, frame.Function)
			}
			i, known := indexes[key.Sum64()]
			if !known {
				i, indexes[key.Sum64()] = len(changes), len(changes)
				changes = append(changes, weighted{Stack: site.Stack})
			}
			changes[i].Amount += sign * site.InUse
		}
	}
	count(after, 1)
	count(before, -1)
	return changes
}
