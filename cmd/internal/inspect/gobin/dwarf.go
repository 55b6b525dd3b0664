package gobin

import (
	"bytes"
	"debug/dwarf"
	"io"
	"reflect"
	"regexp"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// The attributes that Go adds to DWARF.
const (
	attrKind, attrElem, attrEmbedded, attrRuntimeType, attrClosureOffset dwarf.Attr = 0x2900, 0x2902, 0x2903, 0x2904, 0x2907
)

type debugInfo struct {
	*dwarf.Data
	units     map[string][]dwarf.Offset          // by package
	globals   map[string]map[string]dwarf.Offset // their types, by package and name
	types     map[dwarf.Offset]*Type
	locals    map[uint64][]local // by the function's entry
	addresses []byte             // .debug_addr

	listReader io.Reader
	lists      bytes.Buffer // as much of the location lists as has been read
}

// HasDWARF reports whether the executable has DWARF.
func (b *Binary) HasDWARF() bool {
	return b.file.Section(".debug_info") != nil || b.file.Section(".zdebug_info") != nil
}

// LimitDWARF has DWARF ignored if it would take more memory than most, and returns how much it will take.
func (b *Binary) LimitDWARF(most int64) (size int64) {
	for _, name := range []string{"abbrev", "info", "str", "addr", "line_str", "str_offsets", "rnglists", "loc", "loclists"} {
		_, n := b.openSection(name)
		size += int64(n)
	}
	if size > most {
		b.prepared.debug = true
		return 0
	}
	return size
}

// openSection returns a section of DWARF and its size, or nil.
func (b *Binary) openSection(name string) (io.ReadSeeker, uint64) {
	for _, prefix := range []string{".debug_", ".zdebug_"} {
		if s := b.file.Section(prefix + name); s != nil {
			if r := s.Open(); s.Size <= maxSection { // Open learns the size of a .zdebug section
				return r, s.Size
			}
		}
	}
	return nil, 0
}

func (b *Binary) section(name string) []byte {
	r, size := b.openSection(name)
	if r == nil {
		return nil
	}
	data := make([]byte, size)
	n, _ := io.ReadFull(r, data)
	return data[:n]
}

// dwarf loads only the sections that describe variables, when they are first needed. It returns nil if there are none.
func (b *Binary) dwarf() *debugInfo {
	if b.prepared.debug || !b.HasDWARF() {
		return b.debug
	}
	b.prepared.debug = true
	data, err := dwarf.New(b.section("abbrev"), nil, nil, b.section("info"), nil, nil, nil, b.section("str"))
	if err != nil {
		return nil
	}
	d := &debugInfo{
		Data: data, units: map[string][]dwarf.Offset{}, globals: map[string]map[string]dwarf.Offset{},
		types: map[dwarf.Offset]*Type{}, locals: map[uint64][]local{}, addresses: b.section("addr"),
	}
	if data.AddSection(".debug_addr", d.addresses) != nil || data.AddSection(".debug_line_str", b.section("line_str")) != nil ||
		data.AddSection(".debug_str_offsets", b.section("str_offsets")) != nil || data.AddSection(".debug_rnglists", b.section("rnglists")) != nil {
		return nil
	}
	for r := data.Reader(); ; r.SkipChildren() {
		unit, err := r.Next()
		if unit == nil || err != nil {
			break
		}
		d.units[text(unit, dwarf.AttrName)] = append(d.units[text(unit, dwarf.AttrName)], unit.Offset)
	}
	b.debug = d
	return d
}

func text(e *dwarf.Entry, attr dwarf.Attr) string {
	s, _ := e.Val(attr).(string)
	return printable(s[:min(len(s), maxName)])
}

func number(e *dwarf.Entry, attr dwarf.Attr) uint64 {
	switch v := e.Val(attr).(type) {
	case int64:
		return uint64(v)
	case uint64:
		return v
	case dwarf.Offset:
		return uint64(v)
	}
	return 0
}

// entry returns the entry at an offset, or an empty one.
func (d *debugInfo) entry(offset dwarf.Offset) (*dwarf.Entry, *dwarf.Reader) {
	r := d.Reader()
	r.Seek(offset)
	if e, err := r.Next(); e != nil && err == nil {
		return e, r
	}
	return new(dwarf.Entry), r
}

// within calls visit for each entry below the one at an offset, and goes below those for which it returns true.
func (d *debugInfo) within(offset dwarf.Offset, visit func(*dwarf.Entry) bool) {
	parent, r := d.entry(offset)
	for depth := 1; parent.Children && depth > 0; {
		e, err := r.Next()
		switch {
		case e == nil || err != nil:
			return
		case e.Tag == 0:
			depth--
		case visit(e) && e.Children:
			depth++
		default:
			r.SkipChildren()
		}
	}
}

// TypeOfGlobal returns the type of a variable, or nil.
func (b *Binary) TypeOfGlobal(name string) *Type {
	d, pkg := b.dwarf(), PackageOf(name)
	if d == nil {
		return nil
	}
	if d.globals[pkg] == nil {
		d.globals[pkg] = map[string]dwarf.Offset{}
		for _, unit := range d.units[pkg] {
			d.within(unit, func(e *dwarf.Entry) bool {
				if e.Tag == dwarf.TagVariable {
					d.globals[pkg][text(e, dwarf.AttrName)] = dwarf.Offset(number(e, dwarf.AttrType))
				}
				return false
			})
		}
	}
	return b.dwarfType(d.globals[pkg][name])
}

var folders = regexp.MustCompile(`[\w.~%-]+/`)

// ShortType drops the folders from the packages in a type's name.
func ShortType(name string) string { return folders.ReplaceAllString(name, "") }

// dwarfType returns the runtime's descriptor of a type if the linker kept it, or else the same from DWARF.
func (b *Binary) dwarfType(offset dwarf.Offset) *Type {
	d := b.debug
	if t, ok := d.types[offset]; ok || offset == 0 {
		return t
	}
	e, _ := d.entry(offset)
	name := text(e, dwarf.AttrName)
	for i := 0; i < 8 && e.Tag == dwarf.TagTypedef && e.Val(attrKind) == nil; i++ {
		e, _ = d.entry(dwarf.Offset(number(e, dwarf.AttrType)))
	}
	t := &Type{Name: ShortType(name), Kind: reflect.Kind(number(e, attrKind) & kindBits), Size: number(e, dwarf.AttrByteSize)}
	switch {
	case name == "unsafe.Pointer":
		t.Kind, t.Size = reflect.UnsafePointer, 8
	case e.Tag == dwarf.TagPointerType:
		t.Kind, t.Size = reflect.Pointer, 8
	case t.Kind == reflect.Map || t.Kind == reflect.Chan || t.Kind == reflect.Func:
		t.Size = 8
	case t.Kind == reflect.Interface:
		t.Size = 16
	}
	// The descriptor is given by its address up to Go 1.20, and by its offset after.
	if at := number(e, attrRuntimeType); at != 0 {
		for _, addr := range []uint64{b.Types.Start + at, b.bias + at} {
			if kept := b.TypeAt(addr); kept.Is(t.Kind) && kept.Size == t.Size {
				d.types[offset] = kept
				return kept
			}
		}
	}
	t.PtrBytes = t.Size
	t.load = func(p *typeParts) {
		switch t.Kind {
		case reflect.Pointer, reflect.Array:
			p.elem = b.dwarfType(dwarf.Offset(number(e, dwarf.AttrType)))
		case reflect.Slice, reflect.Chan, reflect.Map:
			p.elem = b.dwarfType(dwarf.Offset(number(e, attrElem)))
		case reflect.Struct:
			if !strings.HasPrefix(name, "struct {") {
				p.pkg = PackageOf(name)
			}
			d.within(e.Offset, func(member *dwarf.Entry) bool {
				embedded, _ := member.Val(attrEmbedded).(bool)
				if typ := b.dwarfType(dwarf.Offset(number(member, dwarf.AttrType))); typ != nil {
					p.fields = append(p.fields, Field{text(member, dwarf.AttrName), typ, number(member, dwarf.AttrDataMemberLoc), embedded})
				}
				return false
			})
		}
	}
	d.types[offset] = t
	return t
}

// address returns an entry of .debug_addr.
func (d *debugInfo) address(base, index uint64) uint64 {
	return memory.Bytes(d.addresses).Uint(base+index*8, 8)
}
