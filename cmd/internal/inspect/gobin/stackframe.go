package gobin

import (
	"math/bits"

	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// A FrameLayout says how a function's frame looks at one instruction. Offsets are from its stack pointer.
type FrameLayout struct {
	Size      uint64 // up to the caller's stack pointer
	Outermost bool   // it has no caller
	// Exact is false if the compiler left no map of the frame, so that any word may be a pointer.
	Exact    bool
	Pointers []uint64      // the live ones, among its locals and arguments
	Objects  []StackObject // variables whose address is taken, which are live only if something points to them
}

// A StackObject is a variable in a frame.
type StackObject struct {
	Offset, Size uint64
	Pointers     []uint64 // from Offset
}

// maxFrameWords bounds the pointer maps of one frame. The compiler moves larger variables than 10 MiB to the heap.
const maxFrameWords = 1 << 21

// LayoutAt returns the layout of f's frame, where pc is a return address or the function's entry. It follows the
// runtime's unwinder and getStackMap, and reports false if the frame's size is not known.
func (f *Func) LayoutAt(pc uint64) (layout FrameLayout, ok bool) {
	b := f.b
	delta := f.value(b.u32(f.record+funcSP), pc)
	if delta < 0 {
		return layout, false
	}
	const topFrame = 1
	layout.Size, layout.Outermost = uint64(delta), f.flags&topFrame != 0
	// Locals end below the saved frame pointer. On amd64 the return address is above that; on arm64, at the bottom.
	locals, args, least := layout.Size, layout.Size+8, uint64(16)
	if !b.ARM64 {
		layout.Size, least = layout.Size+8, 0
	}
	if locals > 0 {
		locals -= 8
	}
	index := int32(0)
	if pc != f.Start {
		index = max(0, f.pcValue(pcStackMap, pc-1))
	}
	layout.Exact = true
	if locals > least {
		mask, words, found := b.stackMap(f.funcData(dataLocals), index)
		if layout.Exact = found && words*8 <= locals; layout.Exact {
			layout.Pointers = appendOffsets(nil, mask, words, locals-words*8)
		}
	}
	if int32(b.u32(f.record+funcArgs)) != 0 {
		mask, words, found := b.stackMap(f.funcData(dataArgs), index)
		layout.Pointers, layout.Exact = appendOffsets(layout.Pointers, mask, words, args), layout.Exact && found
	}
	if list := f.funcData(dataObjects); list != 0 {
		budget := uint64(maxFrameWords)
		for i := range min(b.u32(list), 4096) {
			at := list + 8 + i*16
			offset, base := int32(b.u32(at)), args
			if offset < 0 {
				base = locals
			}
			object := StackObject{Offset: base + uint64(int64(offset)), Size: b.u32(at + 4)}
			words := uint64(int64(int32(b.u32(at+8)))) / 8
			if words > budget { // also if negative: the mask is then a program
				layout.Exact = false
				continue
			}
			budget -= words
			object.Pointers = appendOffsets(nil, memory.Copy(b.Constants, b.ReadOnly+b.u32(at+12), (words+7)/8), words, 0)
			layout.Objects = append(layout.Objects, object)
		}
	}
	return layout, true
}

func (b *Binary) stackMap(addr uint64, index int32) (mask []byte, words uint64, ok bool) {
	if addr == 0 {
		return nil, 0, false
	}
	count, words := b.u32(addr), b.u32(addr+4)
	if words > maxFrameWords || words > 0 && uint64(index) >= count {
		return nil, 0, false
	}
	size := (words + 7) / 8
	return memory.Copy(b.Constants, addr+8+uint64(index)*size, size), words, true
}

// appendOffsets appends the offset from base of each of the first words whose bit is set.
func appendOffsets(offsets []uint64, mask []byte, words, base uint64) []uint64 {
	for i, set := range mask {
		for ; set != 0; set &= set - 1 {
			if word := uint64(i*8 + bits.TrailingZeros8(set)); word < words {
				offsets = append(offsets, base+word*8)
			}
		}
	}
	return offsets
}
