package inspect

import (
	"cmp"
	"slices"

	"github.com/headroom/headroom/cmd/internal/inspect/holder"
)

// Profile reads the allocation profile, which has what the program's own /debug/pprof/heap would.
func (p *Process) Profile() (_ *Profile, err error) {
	defer p.survivesRefusal(&err)
	source, err := p.rt.Profile()
	if err != nil {
		return nil, p.explain(err)
	}
	profile := &Profile{Rate: source.Rate}
	for _, b := range source.Buckets() {
		weight, inUse := source.Weight(b.Size), max(0, b.Allocs-b.Frees)
		scale := func(n int64) int64 { return int64(float64(n) * weight) }
		profile.Allocations = append(profile.Allocations, Allocation{
			Stack: b.Stack, Location: p.rt.Nearest(b.Stack), Size: b.Size,
			InUseBytes: scale(inUse * b.Size), InUseObjects: scale(inUse), AllocBytes: scale(b.Allocs * b.Size), AllocObjects: scale(b.Allocs),
		})
	}
	slices.SortStableFunc(profile.Allocations, func(a, b Allocation) int { return cmp.Compare(b.InUseBytes, a.InUseBytes) })
	if err := p.explain(nil); err != nil {
		return nil, err
	}
	return profile, nil
}

// Sites sums the memory in use by the user's line, the largest first.
func (p *Profile) Sites() []Site {
	var sites holder.Sites
	for _, a := range p.Allocations {
		sites.Add(a.Location, a.Stack, a.InUseBytes)
	}
	return sites.List()
}
