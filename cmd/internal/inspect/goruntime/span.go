package goruntime

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// The heap's geometry on 64-bit Linux.
const (
	PageSize  = 8192
	arenaSize = 64 << 20
	// MaxSmall is the size of the largest object that shares its span.
	MaxSmall = 32 << 10
	// From Go 1.22, a larger object than this begins with its type, if it has pointers.
	maxHeaderless = 512

	maxSpans   = 1 << 26
	stateInUse = 1
)

// A Span is a run of pages that holds objects of one size.
type Span struct {
	Base, Size uint64 // of the first object
	Count      uint32
	Pages      uint32
	Pointers   bool // its objects may have some
	large      bool
	largeType  uint64
	specials   uint64
}

// Bytes returns the length of its pages.
func (s *Span) Bytes() uint64 { return uint64(s.Pages) * PageSize }

// A format is where the runtime notes which words of the heap are pointers.
type format int

const (
	formatUnknown format = iota // any word of an object with pointers is taken for one
	formatTwoBit                // Go 1.19: a bitmap for each arena
	formatHeaders               // from Go 1.22: a bitmap in each span of small objects, and a type with each other
)

// A Heap reads the runtime's heap.
type Heap struct {
	*Runtime
	allspans uint64
	arenas   uint64 // the second level of mheap.arenas
	spansAt  uint64 // the offset of heapArena.spans
	format   format
	// inlineMarks is the room that the Green Tea collector takes at the end of a span of small objects.
	inlineMarks uint64

	arenaAt map[uint64]uint64
	types   map[uint64]typeMask
	cached  int // words in types
	bitmap  []byte
}

// Heap finds the list of spans, which follows mheap.sweepgen, and the index of arenas, which must lead back to a span.
func (r *Runtime) Heap() (*Heap, error) {
	h := &Heap{Runtime: r, arenaAt: map[uint64]uint64{}, types: map[uint64]typeMask{}}
	mem := memory.NewCache(r.mem, 256<<10)
	for _, addr := range r.variables("gcSweep") {
		array, length := r.slice(addr+8, maxSpans)
		for i := range min(length, 1<<16) {
			record := mem.Word(array + i*8)
			if span, ok := h.readSpan(mem, record); ok && h.findArenas(record, span.Base) {
				h.allspans = addr + 8
				return h, nil
			}
		}
	}
	return nil, r.unsupported("the heap")
}

func (h *Heap) findArenas(record, base uint64) bool {
	const twoBitmap, oneBitmap = arenaSize / 32, arenaSize/64 + arenaSize/64/64
	for _, variable := range h.variables("findObject", "spanOfHeap") {
		h.arenas = h.word(variable)
		clear(h.arenaAt)
		for at, format := range map[uint64]format{0: formatHeaders, twoBitmap: formatTwoBit, oneBitmap: formatUnknown} {
			if h.spansAt, h.format = at, format; h.arenas != 0 && h.recordOf(base) == record {
				return true
			}
		}
	}
	return false
}

// Exact reports whether the runtime's pointer maps are known. If not, a number may be taken for a pointer.
func (h *Heap) Exact() bool { return h.format != formatUnknown }

func (h *Heap) arenaOf(addr uint64) uint64 {
	index := addr / arenaSize
	if !h.ARM64 {
		index += 1 << 47 / arenaSize // arenaBaseOffset
	}
	arena := h.arenaAt[index]
	if arena == 0 && index < 1<<22 {
		if arena = h.word(h.arenas + index*8); arena != 0 {
			h.arenaAt[index] = arena
		}
	}
	return arena
}

func (h *Heap) recordOf(addr uint64) uint64 {
	arena := h.arenaOf(addr)
	if arena == 0 {
		return 0
	}
	return h.word(arena + h.spansAt + addr%arenaSize/PageSize*8)
}

// readSpan reports false for a span that holds no objects, or was caught in mid-change.
func (h *Heap) readSpan(mem memory.Reader, record uint64) (Span, bool) {
	l := &h.span
	raw := h.scratch[:mem.Read(record, h.scratch[:l.size])]
	pages, count, class := l.pages.in(raw), l.count.in(raw), l.class.in(raw)
	s := Span{
		Base: l.base.in(raw), Size: l.elemSize.in(raw), Count: uint32(count), Pages: uint32(pages), Pointers: class&1 == 0,
		large: class>>1 == 0, largeType: l.largeType.in(raw), specials: l.extras.in(raw),
	}
	if s.large {
		return s, l.state.in(raw) == stateInUse && validBase(s.Base) && count == 1 && pages > 0 && pages < 1<<27 && s.Size <= s.Bytes() && s.Size >= MaxSmall
	}
	return s, l.state.in(raw) == stateInUse && validBase(s.Base) && count > 0 && count <= 1024 && pages <= 16 &&
		s.Size >= 8 && s.Size%8 == 0 && s.Size <= MaxSmall && count*s.Size <= s.Bytes()
}

func validBase(addr uint64) bool { return addr >= lowestHeap && addr < 1<<48 && addr%PageSize == 0 }

// Spans returns the spans that hold objects, in order of address, and the free slots of those that have some, by Base.
func (h *Heap) Spans() (spans []Span, free map[uint64]gobin.Mask) {
	records := h.pointers(h.allspans, 1, maxSpans)
	if !memory.MayTake(h.mem, len(records)*int(unsafe.Sizeof(Span{}))) {
		return nil, nil
	}
	slices.Sort(records)
	mem, bits := memory.NewCache(h.mem, 64<<10), memory.NewCache(h.mem, 256<<10)
	spans, free = make([]Span, 0, len(records)), map[uint64]gobin.Mask{}
	l := &h.span
	for _, record := range slices.Compact(records) {
		s, ok := h.readSpan(mem, record)
		if !ok {
			continue
		}
		spans = append(spans, s)
		// A slot is in use if it is below freeindex or has its bit in allocBits.
		if count, first := uint64(s.Count), l.freeIndex.at(mem, record); l.used.at(mem, record) < count && first < count {
			mask, allocBits := make(gobin.Mask, (count+63)/64), l.allocBits.at(mem, record)
			for i := first / 64; i < uint64(len(mask)); i++ {
				mask[i] = ^bits.Word(allocBits + i*8)
			}
			mask[first/64] &^= 1<<(first%64) - 1
			if count%64 != 0 {
				mask[count/64] &= 1<<(count%64) - 1
			}
			free[s.Base] = mask
		}
		// The span has fewer objects than would fit beside its bitmap only if it has mark bits too.
		if s.Pointers && s.Size <= maxHeaderless && uint64(s.Count) < (s.Bytes()-s.Bytes()/64)/s.Size {
			h.inlineMarks = 128
		}
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Base, b.Base) })
	return spans, free
}

// SpanAt returns the span that holds addr now.
func (h *Heap) SpanAt(addr uint64) (Span, bool) {
	record := h.recordOf(addr)
	if record == 0 {
		return Span{}, false
	}
	s, ok := h.readSpan(h.mem, record)
	return s, ok && addr-s.Base < s.Bytes()
}
