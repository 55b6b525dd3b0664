package gobin

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// A Ref is an instruction that names an address.
type Ref struct {
	PC, Target uint64
	Call       bool
}

// maxFunc bounds how much of one function is decoded.
const maxFunc = 256 << 10

// Refs returns the addresses that a function's code names, in order. It returns none for nil.
func (f *Func) Refs() (refs []Ref) {
	if f == nil {
		return nil
	}
	if f.b.ARM64 {
		scanARM64(f.code(), f.Start, func(r Ref) { refs = append(refs, r) })
		return refs
	}
	for _, in := range decodeAMD64(f.code(), f.Start) {
		if in.target != 0 && (in.base == absolute || in.op == opCall) {
			refs = append(refs, Ref{PC: in.pc, Target: in.target, Call: in.op == opCall})
		}
	}
	return refs
}

func (f *Func) code() []byte { return memory.Copy(f.b.Constants, f.Start, min(f.Size(), maxFunc)) }

// scanARM64 finds calls, and each ADRP with the ADD, load or store that completes its address. The operands of those
// are private in arm64asm, and instructions have one length, so it reads the bits itself.
func scanARM64(code []byte, start uint64, found func(Ref)) {
	for i := 0; i+8 <= len(code); i += 4 {
		pc, first, second := start+uint64(i), binary.LittleEndian.Uint32(code[i:]), binary.LittleEndian.Uint32(code[i+4:])
		if first>>26 == 0b100101 { // BL
			found(Ref{PC: pc, Target: pc + uint64(int64(int32(first<<6)>>4)), Call: true})
		}
		if first&0x9f000000 != 0x90000000 || second>>5&31 != first&31 {
			continue
		}
		page := pc&^0xfff + uint64(int64(int32(first>>5<<13|first>>29&3<<11)>>11)<<12)
		switch offset := uint64(second >> 10 & 0xfff); {
		case second&0xffc00000 == 0x91000000: // ADD
			found(Ref{PC: pc, Target: page + offset})
		case second&0x3b000000 == 0x39000000: // LDR or STR, whose offset is in units of its size
			found(Ref{PC: pc, Target: page + offset<<(second>>30)})
		}
	}
}

// scanAMD64 finds calls, and the 64-bit loads, stores and LEAs of a global, without decoding the rest: a hundred times
// faster than decoding, at the price of a rare false match, which seldom names an address of interest.
func scanAMD64(code []byte, start uint64, found func(Ref)) {
	for i := 2; i+5 <= len(code); i++ {
		c := code[i]
		if c&0xc7 != 0x05 && c != 0xe8 {
			continue
		}
		target := start + uint64(i+5) + uint64(int64(int32(binary.LittleEndian.Uint32(code[i+1:]))))
		if op := code[i-1]; c == 0xe8 {
			found(Ref{PC: start + uint64(i), Target: target, Call: true})
		} else if code[i-2]&0xfb == 0x48 && (op == 0x8b || op == 0x8d || op == 0x89) {
			found(Ref{PC: start + uint64(i-2), Target: target})
		}
	}
}

// scan finds the references in a range of code.
func (b *Binary) scan(r Range, found func(Ref)) {
	const step, overlap = 256 << 10, 8
	scan := scanAMD64
	if b.ARM64 {
		scan = scanARM64
	}
	code := make([]byte, min(r.Size(), step)+overlap)
	for at := r.Start; at < r.End; at += step {
		n := b.Constants.Read(at, code[:min(r.End-at, step)+overlap])
		if n == 0 {
			return
		}
		scan(code[:n], at, found)
	}
}

// Near returns the references to types and the calls that are within some bytes of an instruction, in its function.
func (b *Binary) Near(pc, before, after uint64) (refs []Ref) {
	f := b.FuncAt(pc)
	if f == nil {
		return nil
	}
	b.scan(Range{pc - min(before, pc-f.Start), min(pc+after, f.End)}, func(r Ref) {
		if r.Call && b.IsEntry(r.Target) || !r.Call && b.TypeAt(r.Target) != nil {
			refs = append(refs, r)
		}
	})
	return refs
}

// IsEntry reports whether a function begins at pc.
func (b *Binary) IsEntry(pc uint64) bool {
	f := b.FuncAt(pc)
	return f != nil && f.Start == pc
}

// A use is a reference to a variable or a type, as offsets from the start of the code.
type use struct{ target, pc uint32 }

func (b *Binary) allUses() []use {
	if !b.prepared.uses {
		b.prepared.uses = true
		b.scan(b.Text, func(r Ref) {
			if !r.Call && r.Target%8 == 0 && (b.Data.Has(r.Target) || b.BSS.Has(r.Target) || b.Types.Has(r.Target)) && len(b.uses) < 1<<23 {
				b.uses = append(b.uses, use{uint32(r.Target - b.Text.Start), uint32(r.PC - b.Text.Start)})
			}
		})
		slices.SortFunc(b.uses, func(x, y use) int {
			return cmp.Compare(uint64(x.target)<<32|uint64(x.pc), uint64(y.target)<<32|uint64(y.pc))
		})
	}
	return b.uses
}

// Uses returns the instructions that name an address in r, which is in a type descriptor or a variable with pointers.
// They are in order of address.
func (b *Binary) Uses(r Range) (refs []Ref) {
	uses, base := b.allUses(), b.Text.Start
	target := func(i int) uint64 { return uint64(uses[i].target) + base }
	for i := sort.Search(len(uses), func(i int) bool { return target(i) >= r.Start }); i < len(uses) && target(i) < r.End; i++ {
		refs = append(refs, Ref{PC: uint64(uses[i].pc) + base, Target: target(i)})
	}
	return refs
}

// Packages returns where the code of each package is.
func (b *Binary) Packages() map[string][]Range {
	if b.packages == nil {
		b.packages = map[string][]Range{}
		for i := range b.funcCount {
			pkg, r := PackageOf(b.cString(b.nameOf(i))), Range{b.entryOf(i), b.entryOf(i + 1)}
			if ranges := b.packages[pkg]; r.End < r.Start || r.End > b.Text.End {
				continue
			} else if last := len(ranges) - 1; last >= 0 && ranges[last].End == r.Start {
				ranges[last].End = r.End
			} else if last < 0 || ranges[last].End < r.Start {
				b.packages[pkg] = append(ranges, r)
			}
		}
	}
	return b.packages
}

// CallsFrom calls found with each direct call in a package's code, and a few false matches.
func (b *Binary) CallsFrom(pkg string, found func(Ref)) {
	for _, code := range b.Packages()[pkg] {
		b.scan(code, func(r Ref) {
			if r.Call && r.PC < code.End && r.Target%16 == 0 && b.Text.Has(r.Target) {
				found(r)
			}
		})
	}
}
