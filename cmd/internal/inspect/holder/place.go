package holder

import (
	"slices"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
	"github.com/headroom/headroom/cmd/internal/inspect/graph"
)

// A place is a path from a root, with no index or key in it: all the elements of a slice are in one place, and so are
// all the nodes of a list. Places form a tree, and each holder is one of them.
type place struct {
	link
	parent   *place
	root     *root // if it has no parent
	children []*place
	byLink   map[link]*place
	order    int

	typ     *gobin.Type // of the value there
	pointee any         // the struct that it points to, or its size if unknown, to tell where a path comes round again
	known   *wellKnown
	closure *gobin.Func // if it is one

	instances  map[uint64]bool // the addresses of the values that were seen there
	entries    int64           // in them all, if they are collections
	collection bool
	linked     bool // a path came round to it again

	slots  []goruntime.Slot // some of the pointers that are there
	owners []uint64         // some of the structs that have it as a field

	nodes    []graph.Node
	estimate int64  // what its heavy nodes retain, less what is in other places
	into     *place // the place that has taken over its memory
	released bool   // its nodes get no label, and go to whichever places reach them
	label    graph.Label

	sharers []*place // those that reach a joint, or the two of a pair: a place for what they have in common
	graph.Part
}

// A link is the step from a place to a child.
type link struct {
	kind   linkKind
	name   string
	owner  *gobin.Type // the struct that has the field
	offset int64       // tells apart those with no name
}

type linkKind int

const (
	linkField   linkKind = iota + 1
	linkElement          // of a slice, array, map or channel
	linkDynamic          // through an interface, or to a function's variable
	linkUnknown          // to a word of a value whose type is unknown
	linkJoint            // to an object that other paths reach too
)

// maxPlaces leaves labels for pairs of places.
const maxPlaces = 48 << 10

func (a *analysis) newPlace(parent *place, l link) *place {
	p := &place{link: l, parent: parent, order: len(a.places)}
	a.places = append(a.places, p)
	return p
}

// child returns the place that a link leads to.
func (a *analysis) child(p *place, l link) *place {
	c := p.byLink[l]
	if c == nil {
		if a.made++; a.made > maxPlaces {
			return p
		}
		if p.byLink == nil {
			p.byLink = map[link]*place{}
		}
		c = a.newPlace(p, l)
		p.byLink[l], p.children = c, append(p.children, c)
	}
	return c
}

// note counts a value in a place, once.
func (p *place) note(addr uint64, entries int64) {
	if p.instances == nil {
		p.instances = map[uint64]bool{}
	}
	if !p.instances[addr] {
		p.instances[addr] = true
		p.entries += entries
	}
}

// mostSeen bounds the addresses that are kept of one place, type or closure.
const mostSeen = 16

func remember[T comparable](seen []T, value T) []T {
	if len(seen) == mostSeen || slices.Contains(seen, value) {
		return seen
	}
	return append(seen, value)
}

// noteCollection counts a map, slice, array or channel.
func (p *place) noteCollection(addr, entries uint64) {
	p.collection = true
	p.note(addr, int64(min(entries, 1<<40)))
}

// fold returns the place above p that points to the same kind of object, as in a list or a tree, or else p.
func (p *place) fold(pointee any) *place {
	for up := p.parent; up != nil; up = up.parent {
		if up.known != nil && up.known.fields != nil && up.size() > fewEntries { // a context's children are no list of contexts
			break
		}
		if up.pointee == pointee && (up != p.parent || p.kind != linkJoint) { // a joint is the very pointer that its parent is
			up.linked = true
			return up
		}
	}
	p.pointee = pointee
	return p
}

// final returns the place that has p's memory.
func (p *place) final() *place {
	for p.into != nil {
		p = p.into
	}
	return p
}

// path returns the places from the root to p.
func (p *place) path() []*place {
	if p.parent == nil {
		return []*place{p}
	}
	return append(p.parent.path(), p)
}

// region returns the nearest place at or above p that is a root or is reached by several paths. All in a region has one owner.
func (p *place) region() *place {
	for p.parent != nil && p.kind != linkJoint {
		p = p.parent
	}
	return p
}

// source returns the root of p's path.
func (p *place) source() *root {
	for p.parent != nil {
		p = p.parent
	}
	return p.root
}

// named returns p, or the place above it that has the same path in writing.
func (p *place) named() *place {
	for p.parent != nil && (p.kind == linkJoint || p.kind == linkDynamic && p.name == "") {
		p = p.parent
	}
	return p
}

func (p *place) isBelow(ancestor *place) bool {
	for p = p.parent; p != nil && p != ancestor; {
		p = p.parent
	}
	return p != nil
}
