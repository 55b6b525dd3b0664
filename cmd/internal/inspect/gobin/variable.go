package gobin

import (
	"cmp"
	"debug/elf"
	"slices"
)

// A Variable is a global.
type Variable struct {
	Range
	Name string // with its package's full path
}

// maxSection bounds the symbols or the DWARF that are loaded, since a small compressed section can claim any size.
const maxSection = 1 << 30

// VariablesCost returns about how many bytes [Binary.Variables] allocates: the two tables, and a record and a name a symbol.
func (b *Binary) VariablesCost() int64 {
	table := b.file.SectionByType(elf.SHT_SYMTAB)
	if table == nil || int(table.Link) >= len(b.file.Sections) {
		return 0
	}
	return 5*int64(min(table.Size, maxSection)) + 2*int64(min(b.file.Sections[table.Link].Size, maxSection))
}

// Variables returns the globals that may hold pointers, in order of address. A stripped executable has none.
func (b *Binary) Variables() []Variable {
	if b.prepared.symbols {
		return b.symbols
	}
	b.prepared.symbols = true
	table := b.file.SectionByType(elf.SHT_SYMTAB)
	if table == nil || int(table.Link) >= len(b.file.Sections) || (table.Flags|b.file.Sections[table.Link].Flags)&elf.SHF_COMPRESSED != 0 {
		return nil
	}
	symbols, _ := b.file.Symbols()
	for _, s := range symbols {
		if at := s.Value + b.bias; s.Size > 0 && s.Size < maxSegment && len(s.Name) < maxName && (b.Data.Has(at) || b.BSS.Has(at)) {
			b.symbols = append(b.symbols, Variable{Range{at, at + s.Size}, printable(s.Name)})
		}
	}
	slices.SortFunc(b.symbols, func(x, y Variable) int { return cmp.Compare(x.Start, y.Start) })
	return b.symbols
}
