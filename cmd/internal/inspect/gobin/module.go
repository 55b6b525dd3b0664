package gobin

import (
	"debug/elf"

	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// A Module is what we need of the runtime's moduledata, which the linker fills in.
type Module struct {
	Text, NoPtrData, Data, BSS, NoPtrBSS, Types Range
	ReadOnly                                    uint64 // the base of the pointer masks of stack objects

	address                                       uint64
	funcNames, units, files, pcTables, funcTables uint64
	funcIndex                                     uint64
	funcCount                                     int
	funcData                                      uint64
}

const (
	moduleWords = 96 // more than moduledata has
	magic118    = 0xfffffff0
	magic120    = 0xfffffff1
	// maxSegment bounds the code or the data of a program.
	maxSegment = 1 << 32
)

// findModule looks for moduledata in the writable part of the file. It begins with a pointer to the header of the
// function table and one to the names just after that.
func (b *Binary) findModule() bool {
	var places []Range
	for _, name := range []string{".go.module", ".noptrdata"} {
		if s := b.file.Section(name); s != nil {
			places = append(places, Range{s.Addr + b.bias, s.Addr + b.bias + s.Size})
		}
	}
	for _, s := range b.file.Progs {
		if s.Type == elf.PT_LOAD && s.Flags&elf.PF_W != 0 {
			places = append(places, Range{s.Vaddr + b.bias, s.Vaddr + b.bias + s.Filesz})
		}
	}
	chunk := make(memory.Bytes, 64<<10+8)
	for _, place := range places[:min(len(places), 8)] {
		for at := place.Start &^ 7; at < place.End && at-place.Start&^7 < maxSegment; at += uint64(len(chunk) - 8) {
			n := b.process.Read(at, chunk)
			for i := 0; i < n/8-1; i++ {
				if gap := chunk.Word(i+1) - chunk.Word(i); gap >= 64 && gap <= 256 && b.readModule(at+uint64(i)*8, chunk.Word(i)) {
					return true
				}
			}
			if n < len(chunk) {
				break
			}
		}
	}
	return false
}

func (b *Binary) readModule(addr, header uint64) bool {
	magic := uint64(magic120)
	if b.Minor < 20 {
		magic = magic118
	}
	if !b.InFile(header) || b.Constants.Uint(header, 4) != magic {
		return false
	}
	words := memory.Copy(b.process, addr, moduleWords*8)
	pair := func(i int) Range { return Range{words.Word(i), words.Word(i + 1)} }
	types, readOnly := 35, 37
	if b.Minor >= 20 { // covctrs
		types, readOnly = 37, 39
	}
	m := Module{
		address: addr, funcNames: words.Word(1), units: words.Word(4), files: words.Word(7), pcTables: words.Word(10),
		funcTables: words.Word(13), funcIndex: words.Word(16), funcCount: int(min(words.Word(17), 1<<24)) - 1,
		Text: pair(22), NoPtrData: pair(24), Data: pair(26), BSS: pair(28), NoPtrBSS: pair(30), Types: pair(types),
	}
	if b.Minor >= 27 { // typedesclen, itaboffset and itabsize
		m.Types.End, readOnly = words.Word(types+2), readOnly+3
	}
	m.ReadOnly, m.funcData = words.Word(readOnly), words.Word(readOnly+1)
	for _, r := range []Range{m.Text, m.NoPtrData, m.Data, m.BSS, m.NoPtrBSS, m.Types} {
		if r.End <= r.Start || r.Size() > maxSegment*16 {
			return false
		}
	}
	if m.funcCount <= 0 || b.Constants.Word(header+8) != uint64(m.funcCount) || m.Text.Size() >= maxSegment || m.Types.Size() >= maxSegment ||
		!b.InFile(m.Text.Start) || !b.InFile(m.Text.End-1) || !b.InFile(m.Types.Start) || !b.InFile(m.funcData) {
		return false
	}
	b.Module = m
	return true
}

// GlobalMasks returns the addresses of the pointer masks of Data and BSS, which the runtime builds as it starts. They
// are two bit vectors in moduledata, known by their lengths.
func (b *Binary) GlobalMasks() (data, bss uint64, ok bool) {
	words := memory.Copy(b.process, b.address, moduleWords*8)
	covers := func(i int, r Range) bool {
		bits := words.Uint(uint64(i)*8, 4)
		return words.Word(i+1) != 0 && bits <= (r.Size()+7)/8 && bits+8 >= r.Size()/8
	}
	for i := 40; i+3 < moduleWords; i++ {
		if covers(i, b.Data) && covers(i+2, b.BSS) {
			return words.Word(i + 1), words.Word(i + 3), true
		}
	}
	return 0, 0, false
}

// IsVariable reports whether addr is in a global variable.
func (m *Module) IsVariable(addr uint64) bool {
	return m.Data.Has(addr) || m.BSS.Has(addr) || m.NoPtrData.Has(addr) || m.NoPtrBSS.Has(addr)
}
