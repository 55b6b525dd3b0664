// Package graph finds which object alone keeps each other object of a heap alive: its immediate dominator.
//
// It reads the heap once, in order of address, and keeps the pointers backwards: one referrer for each object, and a
// list of the other pointers. Most objects have one referrer, which is then their dominator, and cost four bytes. Only
// the skeleton, made of the objects with several referrers and the paths to those, gets a forward graph and a dominator
// algorithm. No contents are kept.
package graph

import (
	"context"
	"errors"
	"fmt"
	"sort"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
	"github.com/headroom/headroom/internal/bytesize"
)

// ErrNoRoom says that the graph would not fit in the memory that is left.
var ErrNoRoom = errors.New("too little memory is left")

// A Node is a root or an object. 0 is none.
type Node = uint32

const (
	// Top is above the roots, and dominates what several of them reach.
	Top Node = 1
	// FirstRoot is the node of the first root. The others follow it, and then the objects.
	FirstRoot Node = 2
)

// A Root is a source of pointers from outside the heap.
type Root struct {
	// Rank does not fall from one root to the next. Paths are found from the lowest rank that has one.
	Rank int
	// Yields is set if the roots of this rank hold only what no lower rank reaches.
	Yields bool
	// Guessed is set if its pointers may be stale, or not pointers at all.
	Guessed  bool
	Pointers []uint64
	// Owned are objects that only this root counts as pointing to.
	Owned []uint64
}

// A Heap is what a graph is read from: a [goruntime.Heap].
type Heap interface {
	Memory() memory.Reader
	Pointers(mask gobin.Mask, s *goruntime.Span, offset uint64, data memory.Bytes) gobin.Mask
	SpanAt(addr uint64) (goruntime.Span, bool)
}

// Input is what [Build] needs.
type Input struct {
	Heap     Heap
	Spans    []goruntime.Span      // in order of address
	Free     map[uint64]gobin.Mask // the free slots of spans, by Base
	Roots    []Root
	Room     int64 // the most bytes that the graph may take
	Spill    Spill
	Progress func(phase string, done, total int64)
}

// Spill lets tables that are too large for memory be files. The graph must then be used within [Try].
type Spill struct {
	Dir  string
	Room int64 // the most bytes that the graph may take in that way
}

// A Graph is the dominator tree of a heap. Close releases its memory.
type Graph struct {
	index
	arrays
	roots   []Root
	room    int64
	objects int64           // in the spans that were listed
	ctx     context.Context // of Build
	memory  memory.Reader
	polls   uint

	// above has a referrer of each node, and later its immediate dominator. It has 0 for garbage.
	above []Node
	extra []edge // the other pointers
	skeleton

	heavy     map[Node]uint64 // retained bytes
	labels    []Label
	lastLabel Label
}

type edge struct{ from, to Node }

// Build reads a heap and finds its dominators.
func Build(ctx context.Context, in Input) (*Graph, error) {
	g := &Graph{arrays: arrays{spill: in.Spill}, roots: in.Roots, room: in.Room, ctx: ctx, memory: in.Heap.Memory()}
	if err := Try(func() error { return g.build(ctx, in) }); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *Graph) build(ctx context.Context, in Input) error {
	if err := g.read(ctx, in); err != nil {
		return err
	}
	in.Progress("finding the holders", 0, 0)
	if err := g.buildSkeleton(); err != nil {
		return err
	}
	g.dominate()
	g.findPaths()
	g.weigh()
	return ctx.Err()
}

// fit returns an error unless there is room, in memory or on the disk, for bytes beside what every node takes.
func (g *Graph) fit(bytes int64) error {
	if bytes += 4 * g.objects; bytes <= g.room {
		return nil
	}
	if bytes <= g.spill.Room {
		g.spilling = true
		return nil
	}
	return fmt.Errorf("%w: the walk needs at least %s, and may take %s of what is free under the limit here; "+
		"run headroom outside that limit, as from the host or a debug container", ErrNoRoom, bytesize.Format(bytes), bytesize.Format(max(0, g.room)))
}

// An Object is a slot of a span.
type Object struct {
	Node Node
	Addr uint64
	Span *goruntime.Span
}

// Find returns the object that holds addr. Its Node is 0 if there is none.
func (g *Graph) Find(addr uint64) Object {
	i := g.spanOf(addr)
	if i <= 0 {
		return Object{}
	}
	n := g.slots[i].nodeAt(addr)
	if n == 0 {
		return Object{}
	}
	return g.object(int(i), n)
}

// Object returns the object of a node that is not a root.
func (g *Graph) Object(n Node) Object { return g.object(g.spanOfNode(n), n) }

func (g *Graph) spanOfNode(n Node) int {
	return sort.Search(len(g.slots), func(i int) bool { return g.slots[i].first > n }) - 1
}

func (g *Graph) object(i int, n Node) Object {
	s := &g.spans[i]
	return Object{n, s.Base + uint64(n-g.slots[i].first)*s.Size, s}
}

// Dominator returns the node that alone keeps n alive, or 0 if n has no referrer.
func (g *Graph) Dominator(n Node) Node { return g.above[n] }

// Via returns the node before n on a shortest path from a root.
func (g *Graph) Via(n Node) Node {
	if g.members.has(n) {
		return g.nodeOf[g.via[g.members.rank(n)]]
	}
	return g.above[n]
}

// Heavy returns the bytes that each heavy node retains. A node is heavy if that is a share of the heap worth naming,
// and it is not far down a long chain. The dominator of a heavy node is heavy, or is [Top].
func (g *Graph) Heavy() map[Node]uint64 { return g.heavy }
