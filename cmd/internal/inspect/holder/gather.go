package holder

import (
	"cmp"
	"slices"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/graph"
)

// Memory gathers in the collection that has grown. That is the outer one in a map of a million sessions with a few tags
// each, and the inner one in 64 shards of a million entries each.
const (
	fewEntries  = 64  // a collection with no more is a registry, whose entries each have their own purpose
	mostShards  = 256 // a collection with no more may be shards
	manyEntries = 16  // one with fewer has not grown

	// A holder is listed if it has one listedShare of the heap, and leastListed.
	listedShare, leastListed = 500, 16 << 10
)

// size returns how many entries each of the collections in a place has, or 1 if it is not one.
func (p *place) size() int64 {
	instances := int64(max(1, len(p.instances)))
	switch {
	case p.root != nil && p.root.count > 0:
		return p.root.count
	case p.linked || p.kind == linkJoint && !p.collection:
		return instances
	case p.collection && p.entries == 0: // it does not tell, so go by how small its entries are
		if p.estimate > p.total()/8 {
			return 1 << 20
		}
		return manyEntries
	}
	return max(1, p.entries/instances)
}

// standsAlone reports whether p is one object with several owners, whose fate does not hang on the path that we took.
func (p *place) standsAlone() bool {
	return p.kind == linkJoint && len(p.instances) <= 1 && !p.linked
}

func (p *place) total() int64 {
	total := p.estimate
	for _, c := range p.children {
		if !c.standsAlone() {
			total += c.total()
		}
	}
	return total
}

// gather decides which places at or below p stay apart, and which give their memory to a collection above.
func (a *analysis) gather(p *place) {
	size, keep := p.size(), p.children
	if terminal := p.known != nil && !p.known.transparent; size > 1 || terminal {
		keep = nil
		var find func(*place)
		find = func(d *place) {
			inner := d.size()
			grown := (d.collection || d.linked) && inner >= manyEntries && (inner >= size || size <= mostShards)
			single := size <= fewEntries && d.kind == linkField && len(d.instances) <= 1 && !p.linked
			switch {
			case d.standsAlone():
			case grown || single || d.known != nil && size <= fewEntries && d.known != channelBuffer:
				keep = append(keep, d)
			default:
				for _, c := range d.children {
					find(c)
				}
			}
		}
		kept := int64(0)
		for _, c := range p.children {
			find(c)
		}
		for _, d := range keep {
			kept += d.total()
		}
		if terminal && (size > fewEntries || p.known.types != nil) || size > fewEntries && kept < p.total()/100*97 {
			keep = nil
		}
	}
	var take func(d *place, released bool)
	take = func(d *place, released bool) {
		if d.standsAlone() || slices.Contains(keep, d) {
			a.gather(d)
			return
		}
		// What other paths reach too cannot be given to this one.
		d.into, d.released = p, released || d.kind == linkJoint
		for _, c := range d.children {
			take(c, d.released)
		}
	}
	// Many objects that each have several owners are no place of their own.
	p.released = p.kind == linkJoint && !p.standsAlone() && !p.linked
	for _, c := range p.children {
		take(c, p.released)
	}
}

// divide labels the nodes by their places, and charges every object to a place.
func (a *analysis) divide() (byLabel []*place) {
	for _, p := range a.places {
		if p.parent == nil {
			a.gather(p)
		}
	}
	var live []*place
	for _, p := range a.places {
		if p.into == nil {
			live = append(live, p)
		} else {
			p.final().estimate += p.estimate
		}
	}
	slices.SortStableFunc(live, func(x, y *place) int { return cmp.Compare(y.estimate, x.estimate) })
	byLabel = []*place{nil}
	groups := []graph.Label{0}
	add := func(p *place) {
		p.label, byLabel = graph.Label(len(byLabel)), append(byLabel, p)
	}
	for _, p := range live {
		if len(byLabel) < maxPlaces || p == a.lost.place {
			add(p)
		} else {
			p.into = a.lost.place
		}
	}
	for _, p := range byLabel[1:] {
		groups = append(groups, p.region().final().label)
	}
	for _, p := range a.places {
		for _, n := range p.nodes {
			if !p.released {
				a.g.SetLabel(n, p.final().label)
			}
		}
	}
	for i, r := range a.roots {
		a.g.SetLabel(graph.FirstRoot+graph.Node(i), r.place.final().label)
	}

	pairs := map[[2]graph.Label]graph.Label{}
	parts := a.g.Divide(graph.Sharing{
		Groups: groups,
		Pair: func(x, y graph.Label) graph.Label {
			key := [2]graph.Label{x, y}
			if pairs[key] == 0 && len(byLabel) <= int(graph.MaxLabel) {
				p := a.newPlace(nil, link{})
				p.sharers = []*place{byLabel[x], byLabel[y]}
				add(p)
				pairs[key] = p.label
			}
			return cmp.Or(pairs[key], x)
		},
		Reached: func(n graph.Node, by graph.Label) {
			if v := a.views[n]; v != nil && v.place.standsAlone() && len(v.place.sharers) < 8 &&
				!byLabel[by].isBelow(v.place) && !slices.Contains(v.place.sharers, byLabel[by]) {
				v.place.sharers = append(v.place.sharers, byLabel[by])
			}
		},
	})
	for label, p := range byLabel {
		if p != nil && label < len(parts) {
			p.Part = parts[label]
		}
	}
	return byLabel
}

func (p *place) isPair() bool { return p.parent == nil && p.root == nil }

// isInternal reports whether a pair is two parts of one structure, such as the map and the list of an LRU cache.
func (p *place) isInternal() bool {
	return p.isPair() && p.sharers[0].region() == p.sharers[1].region()
}

// keepsBooksOf reports whether p is a library's own record of its well-known goroutines, which goes when they end.
func (p *place) keepsBooksOf(other *place) bool {
	r, field := other.root, p.named()
	return r != nil && knownGoroutines(r.function) != nil && field.kind == linkField && field.owner.Package() == gobin.PackageOf(r.function)
}

func (p *place) giveTo(other *place) {
	if other = other.final(); other == p {
		return
	}
	if p.Bytes > other.Bytes {
		other.Samples = p.Samples
	}
	other.Bytes, other.Objects, p.into = other.Bytes+p.Bytes, other.Objects+p.Objects, other
}

// settle joins the parts of one structure, and gives what is too small to list to the place above. It returns the places
// that are left, of which those below least are to be summed.
func (a *analysis) settle(places []*place, least int64) []*place {
	slices.SortStableFunc(places, func(x, y *place) int { return cmp.Compare(y.Bytes, x.Bytes) })
	for _, p := range places {
		if !p.isPair() {
			continue
		}
		switch x, y := p.sharers[0], p.sharers[1]; {
		case y.keepsBooksOf(x):
			p.giveTo(x)
		case x.keepsBooksOf(y):
			p.giveTo(y)
		case x.isBelow(y) && p.isInternal():
			p.giveTo(x)
		case y.isBelow(x) && p.isInternal():
			p.giveTo(y)
		case p.isInternal() && p.Bytes >= least:
			shared := p.Bytes
			for _, part := range p.sharers {
				if part.into == nil && part.Bytes <= 2*shared {
					part.giveTo(p)
				}
			}
		case p.isInternal():
			p.giveTo(x)
		}
	}
	// A child is made after its parent.
	slices.SortFunc(places, func(x, y *place) int { return cmp.Compare(y.order, x.order) })
	for _, p := range places {
		if p.into == nil && p.parent != nil && p.kind != linkJoint && p.Bytes < least {
			p.giveTo(p.parent)
		}
	}
	return slices.DeleteFunc(places, func(p *place) bool { return p.into != nil || p.Bytes == 0 })
}
