package graph

import (
	"math"
	"math/bits"
)

const (
	// A heavy node retains at least one heavyShare of the heap, and leastHeavy.
	heavyShare, leastHeavy = 4096, 4 << 10
	// MaxDepth is how far below Top a heavy node can be. Every node of a long list retains much.
	MaxDepth = 64
)

// weigh sums the retained sizes from the leaves up, and keeps those of the heavy nodes.
func (g *Graph) weigh() {
	total := uint64(0)
	for i := range g.spans {
		total += g.spans[i].Bytes()
	}
	shift := max(3, bits.Len64(total)-31) // sizes are in units that make the heap fit in 32 bits
	retained := newArray[uint32](&g.arrays, g.nodes)
	defer free(&g.arrays, &retained)
	// waiting counts the children that are not summed yet. The few nodes with more than it can count have the rest in many.
	waiting, many := newArray[Label](&g.arrays, g.nodes), map[Node]*uint32{}
	const summed, most = math.MaxUint16, math.MaxUint16 - 1
	lastNode, lastCount := Node(0), new(uint32)
	overflow := func(n Node) *uint32 {
		if n != lastNode {
			if lastNode, lastCount = n, many[n]; lastCount == nil {
				lastCount = new(uint32)
				many[n] = lastCount
			}
		}
		return lastCount
	}
	inner := func(visit func(first, end Node, size uint32)) {
		visit(FirstRoot, FirstRoot+Node(len(g.roots)), 0)
		for i, s := range g.slots {
			if g.poll(); g.spans[i].Pointers {
				visit(s.first, s.first+s.count, uint32(g.spans[i].Size>>shift))
			}
		}
	}

	for i, s := range g.slots {
		if size := uint32(g.spans[i].Size >> shift); !g.spans[i].Pointers {
			for _, up := range g.above[s.first : s.first+s.count] {
				retained[up] += size
			}
		}
	}
	inner(func(first, end Node, size uint32) {
		for n := first; n < end; n++ {
			retained[n] += size
			if up := g.above[n]; up > Top && waiting[up] < most {
				waiting[up]++
			} else if up > Top {
				*overflow(up)++
			}
		}
	})
	inner(func(first, end Node, _ uint32) {
		for start := first; start < end; start++ {
			for n := start; waiting[n] == 0; {
				up := g.above[n]
				waiting[n] = summed
				if retained[up] += retained[n]; up <= Top {
					break
				}
				if waiting[up] == most && *overflow(up) > 0 {
					*overflow(up)--
					break
				}
				waiting[up]--
				n = up
			}
		}
	})

	// What is still waiting is in a cycle that nothing else points to.
	depths, least := waiting, max(retained[Top]/heavyShare, leastHeavy>>shift, 1)
	inner(func(first, end Node, _ uint32) {
		for n := first; n < end; n++ {
			if waiting[n] != summed {
				g.above[n] = 0
			}
			depths[n] = 0
		}
	})
	g.heavy = map[Node]uint64{}
	var chain []Node
	inner(func(first, end Node, _ uint32) {
		for n := first; n < end; n++ {
			if retained[n] >= least && g.depth(n, depths, &chain) <= MaxDepth {
				g.heavy[n] = uint64(retained[n]) << shift
			}
		}
	})
	for i, s := range g.slots {
		if size := g.spans[i].Size; !g.spans[i].Pointers && size>>shift >= uint64(least) {
			for n := s.first; n < s.first+s.count; n++ {
				if _, ok := g.heavy[g.above[n]]; ok || g.above[n] == Top {
					g.heavy[n] = size
				}
			}
		}
	}
	free(&g.arrays, &waiting)
	g.labels = newArray[Label](&g.arrays, g.nodes)
}

// depth returns how far n is below Top, or more than MaxDepth if that is too far or n is garbage.
func (g *Graph) depth(n Node, depths []Label, chain *[]Node) Label {
	*chain = (*chain)[:0]
	for ; n > Top && depths[n] == 0 && len(*chain) < 2*MaxDepth; n = g.above[n] {
		*chain = append(*chain, n)
	}
	depth := depths[n]
	if n != Top && depth == 0 {
		if depth = MaxDepth; n != 0 { // all that is known is that the lower half is too deep
			*chain = (*chain)[:MaxDepth]
		}
	}
	for i := len(*chain) - 1; i >= 0; i-- {
		depth = min(depth+1, MaxDepth+1)
		depths[(*chain)[i]] = depth
	}
	return depth
}
