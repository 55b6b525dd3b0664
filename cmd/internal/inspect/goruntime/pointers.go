package goruntime

import (
	"slices"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

type typeMask struct {
	size uint64
	mask gobin.Mask
}

// Header returns how many bytes of each object in a span are the runtime's note of its type.
func (h *Heap) Header(s *Span) uint64 {
	if h.format == formatHeaders && s.Pointers && !s.large && s.Size > maxHeaderless {
		return 8
	}
	return 0
}

// TypeOf returns the type of the object at addr, or of its elements, if the runtime has noted it.
func (h *Heap) TypeOf(mem *memory.Cache, s *Span, addr uint64) *gobin.Type {
	if h.Header(s) > 0 {
		return h.TypeAt(mem.Word(addr))
	}
	if h.format == formatHeaders && s.Pointers && s.large {
		return h.TypeAt(s.largeType)
	}
	return nil
}

// Pointers returns which words of data are pointers, reusing mask. The data begins at an offset in a span with pointers,
// and is all of its pages unless it holds one large object. The offset is a multiple of the page size.
func (h *Heap) Pointers(mask gobin.Mask, s *Span, offset uint64, data memory.Bytes) gobin.Mask {
	mask = slices.Grow(mask[:0], (len(data)+511)/512)[:(len(data)+511)/512]
	clear(mask)
	end := uint64(len(data))
	switch {
	case h.format == formatTwoBit:
		h.twoBitPointers(mask, s, offset, end)
	case h.format == formatUnknown:
		for i := range mask {
			mask[i] = 1<<64 - 1
		}
	case s.large:
		h.tile(mask, s.largeType, -int64(offset), s.Size, end)
	case s.Size > maxHeaderless:
		for at := uint64(0); at < uint64(s.Count)*s.Size; at += s.Size {
			h.tile(mask, data.Uint(at, 8), int64(at+8), s.Size-8, end)
		}
	default:
		bitmap := end - end/64
		if s.Size >= 16 {
			bitmap -= h.inlineMarks
		}
		for i := range mask {
			mask[i] = data.Uint(bitmap+uint64(i)*8, 8)
		}
	}
	// The end of a span holds no object.
	if words := min(uint64(s.Count)*s.Size-offset, end) / 8; words/64 < uint64(len(mask)) {
		mask[words/64] &= 1<<(words%64) - 1
		clear(mask[words/64+1:])
	}
	return mask
}

// tile repeats a type's mask over the size bytes from start, as far as they are between 0 and end.
func (h *Heap) tile(mask gobin.Mask, typ uint64, start int64, size, end uint64) {
	if typ == 0 {
		return
	}
	t, ok := h.types[typ]
	if !ok {
		t.size, t.mask = h.MaskAt(typ, max(size, MaxSmall))
		if h.cached += len(t.mask) + 8; h.cached > 1<<22 {
			h.cached = 0
			clear(h.types)
		}
		h.types[typ] = t
	}
	if t.size == 0 || t.size > size {
		return
	}
	if t.mask == nil {
		t = typeMask{8, gobin.Mask{1}}
	}
	step, at := int64(t.size), start
	if at < 0 {
		at += -at / step * step
	}
	for ; at < int64(end) && at+step <= start+int64(size); at += step {
		for i := max(0, -at/512); i < int64(len(t.mask)) && at+i*512 < int64(end); i++ {
			mask.Or(at/8+i*64, t.mask[i])
		}
	}
}

// twoBitPointers reads the bitmap of Go 1.19. A byte covers four words: its low half says which are pointers, and its
// high half which are not yet past the object's last pointer. Bits beyond that are left over from an earlier object.
func (h *Heap) twoBitPointers(mask gobin.Mask, s *Span, offset, length uint64) {
	h.bitmap = slices.Grow(h.bitmap[:0], int(length/32))[:length/32]
	for done := uint64(0); done < length; {
		addr := s.Base + offset + done
		n := min(length-done, arenaSize-addr%arenaSize)
		memory.Fill(h.mem, h.arenaOf(addr)+addr%arenaSize/32, h.bitmap[done/32:(done+n)/32])
		done += n
	}
	words, each := uint64(len(h.bitmap))*4, s.Size/8
	if s.large {
		each = words
	}
	for object := uint64(0); object < words; object += each {
		for word := object; word < min(object+each, words); word++ {
			bits := h.bitmap[word/4] >> (word % 4)
			if bits&0x10 == 0 {
				break
			}
			mask[word/64] |= uint64(bits&1) << (word % 64)
		}
	}
}
