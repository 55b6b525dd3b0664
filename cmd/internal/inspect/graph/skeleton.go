package graph

// A skeleton is the forward graph of the nodes with several referrers, and of the paths from the roots to those. Its
// vertices are the members' ranks: 0 is none and 1 is Top, as with nodes, and so are the roots.
type skeleton struct {
	members  rankedSet
	vertices uint32
	starts   []uint32 // of each vertex's successors
	next     []uint32 // the successors; 0 for an edge that does not count
	nodeOf   []Node
	via      []uint32
}

func (s *skeleton) successors(v uint32) []uint32 { return s.next[s.starts[v]:s.starts[v+1]] }

func (g *Graph) buildSkeleton() error {
	g.prune()
	members := newBitset(g.nodes)
	for n := range FirstRoot + Node(len(g.roots)) {
		members.add(n)
	}
	for _, e := range g.extra {
		for _, n := range [...]Node{e.from, e.to} {
			for ; !members.has(n); n = g.above[n] {
				members.add(n)
			}
		}
	}
	g.members = rankedSet{bitset: members}
	g.vertices = g.members.count()
	if len(g.extra) > maxNodes {
		return errTooLarge
	}
	if err := g.fit(28*int64(g.vertices) + 12*int64(len(g.extra))); err != nil {
		return err
	}

	// A counting sort by source. Each start is first its list's end, and moves back as the list is filled.
	rank := g.members.rank
	g.starts = newArray[uint32](&g.arrays, g.vertices+1)
	for n := range members.all() {
		g.starts[rank(g.above[n])]++
	}
	for i, e := range g.extra {
		g.poll()
		g.extra[i] = edge{rank(e.from), rank(e.to)}
		g.starts[g.extra[i].from]++
	}
	for v := range g.vertices {
		g.starts[v+1] += g.starts[v]
	}
	g.next = newArray[uint32](&g.arrays, g.starts[g.vertices])
	put := func(from, to uint32) {
		g.poll()
		g.starts[from]--
		g.next[g.starts[from]] = to
	}
	for _, e := range g.extra {
		put(e.from, e.to)
	}
	free(&g.arrays, &g.extra)
	v := uint32(0)
	for n := range members.all() {
		put(rank(g.above[n]), v)
		v++
	}
	return nil
}
