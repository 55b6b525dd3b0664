package graph

// dominate finds the skeleton's dominators by Georgiadis's Semi-NCA, and writes them to above. Its tables are by
// preorder number unless they say otherwise, and each is reused when its first job is done.
func (g *Graph) dominate() {
	table := func() []uint32 { return newArray[uint32](&g.arrays, g.vertices+1) }
	number, parent, link, semi := table(), table(), table(), table() // number is by vertex
	count := g.search(number, parent, link, semi)

	// An edge from an earlier vertex bounds the semidominator by itself. The others are listed by their target.
	least := table()
	ends := least
	eachEdge := func(visit func(from, to uint32)) {
		for v := FirstRoot; v < g.vertices; v++ {
			g.poll()
			if from := number[v]; from != 0 {
				for _, w := range g.successors(v) {
					if w != 0 {
						visit(from, number[w])
					}
				}
			}
		}
	}
	copy(semi, parent)
	eachEdge(func(from, to uint32) {
		if from < to {
			semi[to] = min(semi[to], from)
		} else {
			ends[to]++
		}
	})
	total := uint32(0)
	for v := range count + 1 {
		ends[v], total = total, total+ends[v]
	}
	later := newArray[uint32](&g.arrays, total)
	eachEdge(func(from, to uint32) {
		if from >= to {
			later[ends[to]] = from
			ends[to]++
		}
	})
	// least[u] becomes the least semidominator from u up to link[u], and the links are shortened by path halving.
	copy(link, parent)
	for v := count; v > 1; v-- {
		g.poll()
		best := semi[v]
		for _, u := range later[ends[v-1]:ends[v]] {
			for ; u > v; u = link[u] {
				if up := link[u]; up > v {
					least[u], link[u] = min(least[u], least[up]), link[up]
				}
				best = min(best, least[u])
			}
		}
		semi[v], least[v] = best, best
	}
	free(&g.arrays, &later)

	// The dominator is the nearest dominator of the parent, or the parent, that is not after the semidominator. Myers's
	// jump pointers find it in logarithmic time, where a plain climb is quadratic on a list that also has an index.
	dominator, jump, depth := parent, link, least
	jump[1], depth[1] = 1, 0
	for v := uint32(2); v <= count; v++ {
		d := parent[v]
		for d > semi[v] {
			if jump[d] > semi[v] {
				d = jump[d]
			} else {
				d = dominator[d]
			}
		}
		dominator[v], jump[v], depth[v] = d, d, depth[d]+1
		if j := jump[d]; depth[d]-depth[j] == depth[j]-depth[jump[j]] {
			jump[v] = jump[j]
		}
	}

	g.nodeOf = semi
	node, v := link, 0
	for n := range g.members.all() {
		g.nodeOf[v], node[number[v]] = n, n
		v++
	}
	node[0] = 0
	for v, n := range g.nodeOf[:g.vertices] {
		g.above[n] = node[dominator[number[v]]]
	}
	for _, done := range []*[]uint32{&number, &parent, &link, &least} {
		free(&g.arrays, done)
	}
}

// search numbers the vertices depth first, from 1 for Top, and returns the last number. It also strikes out the edges
// by which a root that yields would reach what a lower rank has. cursor and vertex are scratch.
func (g *Graph) search(number, parent, cursor, vertex []uint32) (count uint32) {
	number[Top], count = 1, 1
	taken := uint32(0)
	visit := func(v, from uint32) uint32 {
		g.poll()
		count++
		number[v], parent[count], cursor[count], vertex[count] = count, from, g.starts[v], v
		return count
	}
	for i, root := range g.roots {
		if root.Yields && (i == 0 || root.Rank != g.roots[i-1].Rank) {
			taken = count
		}
		for at := visit(FirstRoot+uint32(i), 1); at != 1; {
			e := cursor[at]
			if e == g.starts[vertex[at]+1] {
				at = parent[at]
				continue
			}
			cursor[at]++
			if w := g.next[e]; number[w] == 0 {
				at = visit(w, at)
			} else if number[w] <= taken {
				g.next[e] = 0
			}
		}
	}
	return count
}

// findPaths searches breadth first from the roots of each rank in turn.
func (g *Graph) findPaths() {
	g.via = newArray[uint32](&g.arrays, g.vertices)
	queue := newArray[uint32](&g.arrays, g.vertices)[:0]
	done := 0
	for i, root := range g.roots {
		g.via[FirstRoot+uint32(i)], queue = Top, append(queue, FirstRoot+uint32(i))
		for last := i+1 == len(g.roots) || g.roots[i+1].Rank != root.Rank; last && done < len(queue); done++ {
			g.poll()
			for _, w := range g.successors(queue[done]) {
				if w != 0 && g.via[w] == 0 {
					g.via[w], queue = queue[done], append(queue, w)
				}
			}
		}
	}
	free(&g.arrays, &queue)
}
