package holder

import (
	"cmp"
	"slices"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
)

// Sites sums allocations by line. The zero value is empty.
type Sites struct {
	index   map[gobin.Frame]int
	list    []Site
	largest []int64 // the bytes of each site's Stack
}

// Add counts bytes that a stack allocated, under a line of it.
func (s *Sites) Add(line *gobin.Frame, stack gobin.Stack, bytes int64) {
	if line == nil || bytes <= 0 {
		return
	}
	i, ok := s.index[*line]
	if !ok {
		if i = len(s.list); i == 0 {
			s.index = map[gobin.Frame]int{}
		}
		s.index[*line], s.list, s.largest = i, append(s.list, Site{Frame: *line}), append(s.largest, 0)
	}
	if s.list[i].Bytes += bytes; bytes > s.largest[i] {
		s.list[i].Stack, s.largest[i] = stack, bytes
	}
}

// List returns the sites, the largest first. It is never nil.
func (s *Sites) List() []Site {
	list := append([]Site{}, s.list...)
	slices.SortFunc(list, func(a, b Site) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Function, b.Function), cmp.Compare(a.Line, b.Line))
	})
	return list
}
