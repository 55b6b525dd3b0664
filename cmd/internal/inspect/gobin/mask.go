package gobin

import (
	"math/bits"
	"reflect"

	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// A Mask has a bit for each word, set where the word is a pointer.
type Mask []uint64

// Has reports whether a word's bit is set.
func (m Mask) Has(word uint64) bool { return word/64 < uint64(len(m)) && m[word/64]>>(word%64)&1 != 0 }

// Or sets up to 64 bits, the first of them at word. Those outside the mask are dropped.
func (m Mask) Or(word int64, set uint64) {
	i, shift := word>>6, uint(word&63)
	if uint64(i) < uint64(len(m)) {
		m[i] |= set << shift
	}
	if uint64(i+1) < uint64(len(m)) {
		m[i+1] |= set >> (64 - shift)
	}
}

// ReadMask reads the mask of a number of words.
func ReadMask(r memory.Reader, addr, words uint64) Mask {
	raw := append(memory.Copy(r, addr, (words+7)/8), make([]byte, 7)...)
	mask := make(Mask, len(raw)/8)
	for i := range mask {
		mask[i] = raw.Word(i)
	}
	if last := words / 64; last < uint64(len(mask)) {
		mask[last] &= 1<<(words%64) - 1
	}
	return mask
}

// MaskAt returns the size and the pointer mask of the type whose descriptor is at addr, which reflect or the allocator
// may have made. The size is 0 if that is no type of at most limit bytes. The mask is nil if it cannot be told.
func (b *Binary) MaskAt(addr, limit uint64) (size uint64, mask Mask) {
	var source memory.Reader = b.Constants
	if !b.Types.Has(addr) {
		source = b.process
	}
	raw := memory.Copy(source, addr, typeSize)
	size, pointers := raw.Word(0), raw.Uint(typePtrBytes, 8)
	if size > min(limit, maxSegment) || size%8 != 0 || pointers == 0 || pointers > size {
		return 0, nil
	}
	// A large type has a program in place of a mask up to Go 1.23, and after that none until it is needed.
	if raw.Uint(typeKind, 1)&kindMaskProgram == 0 && raw.Uint(typeFlags, 1)&flagMaskOnDemand == 0 {
		return size, ReadMask(source, raw.Uint(typeMask, 8), pointers/8)
	}
	t := b.TypeAt(addr)
	if t == nil {
		return size, nil
	}
	mask, budget := make(Mask, (pointers/8+63)/64), int64(size)
	var set func(t *Type, offset uint64, depth int)
	set = func(t *Type, offset uint64, depth int) {
		if budget--; t == nil || t.PtrBytes == 0 || budget < 0 || depth > 100 {
			return
		}
		switch t.Kind {
		case reflect.Struct:
			for _, f := range t.Fields() {
				set(f.Type, offset+f.Offset, depth+1)
			}
		case reflect.Array:
			for at, elem := uint64(0), t.Elem(); elem != nil && at < t.PtrBytes && budget > 0; at += elem.Size {
				set(elem, offset+at, depth+1)
			}
		case reflect.Interface:
			mask.Or(int64(offset/8)+1, 1)
		default:
			mask.Or(int64(offset/8), 1)
		}
	}
	if set(t, 0, 0); budget < 0 {
		return size, nil
	}
	return size, mask
}

// Count returns how many words are pointers.
func (m Mask) Count() (n int) {
	for _, set := range m {
		n += bits.OnesCount64(set)
	}
	return n
}
