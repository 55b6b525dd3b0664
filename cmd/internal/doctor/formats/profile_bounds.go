package formats

import "slices"

// The bounds on what is kept of profiles, so that a log full of them is read in little memory.
const (
	profileMaxKept   = 32       // profiles of one sort from one source
	profileMaxText   = 8 << 20  // bytes of stacks from one text profile or dump, roughly
	profileMaxSource = 16 << 20 // the same, from all those of one format in one source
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
