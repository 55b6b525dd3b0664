package graph

// reach is how far up from an edge's source pruning looks.
const reach = 4

// prune drops edges that cannot change any dominator, to keep the skeleton small. A pointer from each of a million
// entries to their owner, or to one shared value, would otherwise bring them all into it. The edges that stay are real.
func (g *Graph) prune() {
	several := newBitset(g.nodes)
	mark := func() {
		clear(several)
		for _, e := range g.extra {
			several.add(e.to)
		}
	}
	filter := func(keep func(edge) bool) {
		kept := g.extra[:0]
		for _, e := range g.extra {
			if keep(e) {
				kept = append(kept, e)
			}
		}
		g.extra = kept
	}

	// An edge is idle if it comes from garbage, or from a node that its target dominates.
	idle := func(e edge) bool {
		for n, steps := e.from, 0; steps < reach && n != Top && !several.has(n); steps++ {
			if n = g.above[n]; n == 0 || n == e.to {
				return true
			}
		}
		return false
	}
	mark()
	filter(func(e edge) bool {
		if idle(e) {
			return false
		}
		if idle(edge{g.above[e.to], e.to}) {
			g.above[e.to] = e.from
		}
		return g.above[e.to] != e.from
	})

	// Once a node leads to a target through two children that have no other referrer, a third such way adds nothing.
	type ways struct {
		edge       // from that node to the target
		child Node // the first, or 0 once there are two
	}
	const tableBits = 16
	table := make([]ways, 1<<tableBits)
	for height := 1; height <= reach; height++ {
		before := len(g.extra)
		mark()
		clear(table)
		filter(func(e edge) bool {
			child, fork := Node(0), e.from
			for range height {
				if fork < FirstRoot+Node(len(g.roots)) || several.has(fork) {
					return true
				}
				child, fork = fork, g.above[fork]
			}
			key := edge{fork, e.to}
			w := &table[(uint64(fork)<<32|uint64(e.to))*0x9e3779b97f4a7c15>>(64-tableBits)]
			switch {
			case w.edge != key:
				*w = ways{key, child}
			case w.child == 0:
				return false
			case w.child != child:
				w.child = 0
			}
			return true
		})
		if height > 1 && len(g.extra) > before-before/16 {
			break // it no longer pays
		}
	}
}
