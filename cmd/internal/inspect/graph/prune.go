package graph

import (
	"math/bits"
	"slices"
)

// reach is how far up from an edge's source pruning looks: from an entry of a map to the map's directory.
const reach = 4

// A lineage is a node and the nodes that plainly dominate it, as each is the only referrer of the one before.
type lineage [reach + 1]Node

// prune drops edges that cannot change any dominator, to keep the skeleton small. A pointer from each of a million
// entries to their owner, to their own key or to a shared value would otherwise bring them all into it. No edge is
// made up, so every path is still one that can be followed in memory.
func (g *Graph) prune() {
	several := newBitset(g.nodes)
	filter := func(keep func(edge) bool) {
		clear(several)
		for _, e := range g.extra {
			several.add(e.to)
		}
		kept := g.extra[:0]
		for _, e := range g.extra {
			if g.poll(); keep(e) {
				kept = append(kept, e)
			}
		}
		g.extra = kept
	}

	// An edge is idle if it comes from garbage, from a node that its target dominates, or from one that another of the
	// target's referrers dominates.
	idle := func(e edge, other Node) bool {
		for n, steps := e.from, 0; steps < reach && n != Top && !several.has(n); steps++ {
			if n = g.above[n]; n == 0 || n == e.to || n == other {
				return true
			}
		}
		return false
	}
	filter(func(e edge) bool {
		first := g.above[e.to]
		if idle(e, first) {
			return false
		}
		if idle(edge{first, e.to}, e.from) {
			g.above[e.to] = e.from
		}
		return g.above[e.to] != e.from
	})

	// Once a node leads to a target by two separate lineages, a third from that node adds nothing.
	type ways struct {
		to, fork Node
		first    lineage
	}
	table := make([]ways, 1<<bits.Len(uint(len(g.extra)/32+1024)))
	filter(func(e edge) bool {
		line, length := lineage{e.from}, 1
		for ; length < len(line) && line[length-1] >= FirstRoot+Node(len(g.roots)) && !several.has(line[length-1]); length++ {
			line[length] = g.above[line[length-1]]
		}
		w := &table[int(e.to)&(len(table)-1)]
		if w.to != e.to {
			*w = ways{to: e.to, first: line}
			return true
		}
		if w.fork != 0 && slices.Contains(line[:length], w.fork) {
			return false
		}
		if i := slices.IndexFunc(line[:length], func(n Node) bool { return slices.Contains(w.first[:], n) }); i >= 0 {
			w.fork = line[i]
		} else {
			w.first = line
		}
		return true
	})
}
