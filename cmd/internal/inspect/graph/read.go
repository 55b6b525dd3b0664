package graph

import (
	"context"
	"encoding/binary"
	"errors"
	"math/bits"
	"unsafe"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// chunkSize is how much is read at once. It stays in the processor's cache until it is scanned.
const chunkSize = 128 << 10

// spanCost is the bytes of a span in the index.
const spanCost = int64(unsafe.Sizeof(goruntime.Span{}) + unsafe.Sizeof(slots{}))

var errTooLarge = errors.New("the heap has too many objects to walk")

// A reader turns a heap into edges.
type reader struct {
	*Graph
	heap   Heap
	buffer memory.Bytes
	mask   gobin.Mask

	owned  bitset
	unread bitset // objects that were free when their span was scanned, or whose span is new
	late   []Node // those of them that something points to
	recent [1024]edge
	// lookups is how many more pages may be looked up, so that stale pointers cannot keep us busy.
	lookups int
}

func (g *Graph) read(ctx context.Context, in Input) error {
	var objects, inner, scanned uint64
	for i := range in.Spans {
		if objects += uint64(in.Spans[i].Count); in.Spans[i].Pointers {
			inner, scanned = inner+uint64(in.Spans[i].Count), scanned+in.Spans[i].Bytes()
		}
	}
	g.nodes = FirstRoot + Node(len(in.Roots))
	limit := uint64(g.nodes) + objects + objects/4 + 1<<21 // with room for spans that are made while we read
	if limit > maxNodes {
		return errTooLarge
	}
	g.objects = int64(objects)
	if err := g.fit(6*int64(inner) + spanCost*int64(len(in.Spans))); err != nil {
		return err
	}
	g.regions = make([]*[regionPages]int32, 1<<16)
	g.spans, g.slots = newArray[goruntime.Span](&g.arrays, len(in.Spans)+1024)[:1], newArray[slots](&g.arrays, len(in.Spans)+1024)[:1]
	r := &reader{
		Graph: g, heap: in.Heap, buffer: make(memory.Bytes, chunkSize), lookups: len(in.Spans) + 1<<16,
		owned: newBitset(Node(limit)), unread: newBitset(Node(limit)),
	}
	// Objects with pointers come first, so that the tables which only they need are touched only at the start.
	withPointers := 0
	for _, pointers := range []bool{true, false} {
		for _, s := range in.Spans {
			if s.Pointers != pointers {
				continue
			}
			if i := g.add(s, Node(limit)); i > 0 {
				r.noteFree(i, in.Free[s.Base])
			}
		}
		if pointers {
			withPointers = len(g.spans)
		}
	}
	g.above, g.extra = newArray[Node](&g.arrays, int(limit)), newArray[edge](&g.arrays, 1<<16)[:0]
	r.addRoots()

	done := uint64(0)
	for i, reads := 1, 0; i < withPointers; reads++ {
		// Neighbours are read together.
		first, start, length := i, g.spans[i].Base, g.spans[i].Bytes()
		for i++; i < withPointers && g.spans[i].Base == start+length && length+g.spans[i].Bytes() <= chunkSize; i++ {
			length += g.spans[i].Bytes()
		}
		if length > chunkSize {
			if err := r.scanLarge(ctx, first); err != nil {
				return err
			}
		} else if memory.Fill(r.heap.Memory(), start, r.buffer[:length]) {
			for j := first; j < i; j++ {
				r.scanSpan(j, 0, r.buffer[g.spans[j].Base-start:][:g.spans[j].Bytes()])
			}
		}
		if done += length; reads%8 == 0 {
			if in.Progress("reading the heap", int64(done), int64(scanned)); r.check(ctx) != nil {
				return r.check(ctx)
			}
		}
	}
	return r.catchUp(ctx, scanned/2+64<<20)
}

func (r *reader) check(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	spilled := r.spilling
	err := r.fit(8 * int64(len(r.extra)))
	if r.spilling && !spilled {
		r.growExtra()
	}
	return err
}

func (r *reader) noteFree(span int32, free gobin.Mask) {
	s := &r.slots[span]
	for i := range bitset(free).all() {
		if i < s.count {
			s.unread = true
			r.unread.add(s.first + i)
		}
	}
}

func (r *reader) addRoots() {
	for i, root := range r.roots {
		r.above[FirstRoot+Node(i)] = Top
		for _, addr := range root.Owned {
			if n := r.Find(addr).Node; n != 0 && !r.owned.has(n) {
				r.link(FirstRoot+Node(i), addr)
				r.owned.add(n)
			}
		}
	}
	for i, root := range r.roots {
		for _, addr := range root.Pointers {
			if n := r.Find(addr).Node; !root.Guessed || n != 0 && !r.unread.has(n) {
				r.link(FirstRoot+Node(i), addr)
			}
		}
	}
}

func (r *reader) scanLarge(ctx context.Context, span int) error {
	s := r.spans[span]
	for offset := uint64(0); offset < s.Size; offset += chunkSize {
		data := r.buffer[:min(chunkSize, s.Bytes()-offset)]
		if !memory.Fill(r.heap.Memory(), s.Base+offset, data) {
			break
		}
		if r.scanSpan(span, offset, data); r.check(ctx) != nil {
			return r.check(ctx)
		}
	}
	return nil
}

// scanSpan links what the objects of a span point to. This loop is most of the cost of a walk.
func (r *reader) scanSpan(span int, offset uint64, data memory.Bytes) {
	r.mask = r.heap.Pointers(r.mask, &r.spans[span], offset, data)
	s := r.slots[span]
	for i, set := range r.mask {
		for ; set != 0; set &= set - 1 {
			at := (i*64 + bits.TrailingZeros64(set)) * 8
			value := binary.LittleEndian.Uint64(data[at:])
			if value>>32 == 0 {
				continue
			}
			from := s.first + uint32(uint64(at)*uint64(s.reciprocal)>>32)
			if !s.unread || !r.unread.has(from) {
				r.link(from, value)
			}
		}
	}
}

func (r *reader) link(from Node, addr uint64) {
	span := r.spanOf(addr)
	if span == 0 {
		span = r.lookUp(addr)
	}
	if span < 0 {
		return
	}
	s := &r.slots[span]
	to := s.nodeAt(addr)
	if to == 0 || to == from {
		return
	}
	switch first, e := r.above[to], (edge{from, to}); {
	case first == 0:
		if r.above[to] = from; s.unread && r.unread.has(to) && r.spans[span].Pointers {
			r.late = append(r.late, to)
		}
	case first != from && r.recent[to%1024] != e && !r.owned.has(to):
		if r.recent[to%1024] = e; len(r.extra) == cap(r.extra) {
			r.growExtra()
		}
		r.extra = append(r.extra, e)
	}
}

// growExtra takes long steps, since address space that is not touched is free, and a copy is not. A file is not free.
func (r *reader) growExtra() {
	step := 16
	if r.spilling {
		step = 2
	}
	grown := append(newArray[edge](&r.arrays, max(step*len(r.extra), 1<<16))[:0], r.extra...)
	free(&r.arrays, &r.extra)
	r.extra = grown
}

// lookUp asks the runtime about a page that had no objects when the spans were listed.
func (r *reader) lookUp(addr uint64) int32 {
	if r.lookups--; r.lookups < 0 {
		return noSpan
	}
	span := int32(noSpan)
	if s, ok := r.heap.SpanAt(addr); ok {
		span = r.add(s, Node(len(r.above)))
	}
	if span == noSpan {
		r.regions[addr>>32][uint32(addr)/goruntime.PageSize] = noSpan
		return noSpan
	}
	s := &r.slots[span]
	s.unread = true
	for i := range s.count {
		r.unread.add(s.first + i)
	}
	return span
}

// catchUp scans the objects that were allocated while we read, and those that they lead to. Without it, a new head of a
// list or a slice's new array would hide all that is behind it. The budget ends a race with the program.
func (r *reader) catchUp(ctx context.Context, budget uint64) error {
	loaded := 0
	for len(r.late) > 0 {
		// The last that was found is most likely in the span that is loaded.
		n := r.late[len(r.late)-1]
		r.late = r.late[:len(r.late)-1]
		r.unread.remove(n)
		span := loaded
		if n-r.slots[span].first >= r.slots[span].count {
			span = r.spanOfNode(n)
		}
		s := r.spans[span]
		if span != loaded {
			if budget < s.Bytes() {
				continue
			}
			if budget, loaded = budget-s.Bytes(), 0; r.check(ctx) != nil {
				return r.check(ctx)
			}
			if s.Bytes() > chunkSize {
				if err := r.scanLarge(ctx, span); err != nil {
					return err
				}
				continue
			}
			memory.Fill(r.heap.Memory(), s.Base, r.buffer[:s.Bytes()])
			r.mask, loaded = r.heap.Pointers(r.mask, &s, 0, r.buffer[:s.Bytes()]), span
		}
		for i, start := uint64(0), uint64(n-r.slots[span].first)*s.Size/8; i < s.Size/8; i++ {
			if r.mask.Has(start + i) {
				r.link(n, r.buffer.Word(int(start+i)))
			}
		}
	}
	return r.check(ctx)
}
