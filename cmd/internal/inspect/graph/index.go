package graph

import "github.com/headroom/headroom/cmd/internal/inspect/goruntime"

// An index turns an address into a node, by way of its page's span.
type index struct {
	// regions has a table for each 4 GiB that has some of the heap. A page has its span's number, 0 or noSpan.
	regions     []*[regionPages]int32
	regionCount int
	spans       []goruntime.Span // from 1
	slots       []slots          // of each span
	nodes       Node             // the next one
}

const (
	regionPages = 1 << 32 / goruntime.PageSize
	maxRegions  = 1 << 8 // a terabyte
	maxNodes    = 1<<31 - 1
	noSpan      = -1 // it was looked up, and holds no objects
)

// slots is the part of a span that each pointer into it needs. It is small, so that many fit in the processor's cache.
type slots struct {
	base       uint64
	reciprocal uint32 // of the size, as the runtime divides; 0 for one large object
	count      uint32
	first      Node
	unread     bool // it has slots that were not scanned, as they were free then
}

func (s *slots) nodeAt(addr uint64) Node {
	if i := uint32((addr - s.base) * uint64(s.reciprocal) >> 32); i < s.count {
		return s.first + i
	}
	return 0
}

func (x *index) spanOf(addr uint64) int32 {
	if addr>>32 >= uint64(len(x.regions)) || x.regions[addr>>32] == nil {
		return noSpan
	}
	return x.regions[addr>>32][uint32(addr)/goruntime.PageSize]
}

// add gives nodes to a span's objects and returns its number, or noSpan if they would pass the limit or it overlaps
// another, as when its pages were reused while the list of spans was read.
func (g *Graph) add(s goruntime.Span, limit Node) int32 {
	end := s.Base + s.Bytes()
	if uint64(g.nodes)+uint64(s.Count) > uint64(limit) || end > 1<<48 || g.spanOf(s.Base) > 0 || g.spanOf(end-1) > 0 ||
		g.regionCount+int(s.Bytes()>>32) > maxRegions {
		return noSpan
	}
	number := int32(len(g.spans))
	for addr := s.Base; addr < end; addr += goruntime.PageSize {
		if g.regions[addr>>32] == nil {
			g.regions[addr>>32] = (*[regionPages]int32)(newArray[int32](&g.arrays, regionPages))
			g.regionCount++
		}
		g.regions[addr>>32][uint32(addr)/goruntime.PageSize] = number
	}
	entry := slots{base: s.Base, count: s.Count, first: g.nodes}
	if s.Count > 1 {
		entry.reciprocal = (1<<32-1)/uint32(s.Size) + 1
	}
	g.spans, g.slots, g.nodes = append(g.spans, s), append(g.slots, entry), g.nodes+s.Count
	return number
}
