package gobin

import (
	"encoding/binary"
	"reflect"

	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// A Type is a Go type, from the runtime's descriptor of it or, where the linker dropped that, from DWARF.
// Its parts may form cycles that no compiler would make, so a walk through them needs a bound.
type Type struct {
	Name     string // as reflect prints it
	Kind     reflect.Kind
	Size     uint64
	PtrBytes uint64 // the length of the prefix that has pointers
	Addr     uint64 // of its descriptor, or 0

	load  func(*typeParts)
	parts typeParts
}

type typeParts struct {
	elem, key, group *Type
	fields           []Field
	pkg              string
	methods          bool
}

// A Field is a field of a struct.
type Field struct {
	Name     string
	Type     *Type
	Offset   uint64
	Embedded bool
}

func (t *Type) loaded() *typeParts {
	if t == nil {
		return &typeParts{}
	}
	if load := t.load; load != nil {
		t.load = nil
		load(&t.parts)
	}
	return &t.parts
}

// Elem returns what a pointer, slice, array, channel or map holds, or nil.
func (t *Type) Elem() *Type { return t.loaded().elem }

// Key returns a map's key, or nil.
func (t *Type) Key() *Type { return t.loaded().key }

// Group returns the struct in which a map keeps eight entries, or nil.
func (t *Type) Group() *Type { return t.loaded().group }

// Fields returns a struct's fields.
func (t *Type) Fields() []Field { return t.loaded().fields }

// Package returns the import path of a named struct, or "".
func (t *Type) Package() string { return t.loaded().pkg }

// HasMethods reports whether an interface has any, so that its first word is an itab and not a type.
func (t *Type) HasMethods() bool { return t.loaded().methods }

// Field returns a struct's field by name. Its Type is nil if there is none.
func (t *Type) Field(name string) Field {
	for _, f := range t.Fields() {
		if f.Name == name {
			return f
		}
	}
	return Field{}
}

// Is reports whether t is a type of that kind.
func (t *Type) Is(kind reflect.Kind) bool { return t != nil && t.Kind == kind }

// String returns the name, or "" for nil.
func (t *Type) String() string {
	if t == nil {
		return ""
	}
	return t.Name
}

// Compose returns the type of a pointer, slice or channel of elem, which may have no descriptor.
func Compose(kind reflect.Kind, elem *Type) *Type {
	t := &Type{Kind: kind, Size: 8, PtrBytes: 8, parts: typeParts{elem: elem}}
	t.Name = map[reflect.Kind]string{reflect.Pointer: "*", reflect.Slice: "[]", reflect.Chan: "chan ", reflect.Map: "map"}[kind] + elem.String()
	if elem == nil && kind != reflect.Map {
		t.Name += "?"
	}
	if kind == reflect.Slice {
		t.Size = 24
	}
	return t
}

// The layout of a descriptor, which is the same from Go 1.19 to 1.27.
const (
	typePtrBytes, typeFlags, typeAlign, typeKind, typeMask, typeName, typeSize = 8, 20, 21, 23, 32, 40, 48

	flagUncommon, flagExtraStar, flagNamed, flagMaskOnDemand = 1, 2, 4, 16
	kindBits, kindMaskProgram                                = 31, 64
	structSize                                               = typeSize + 32
)

// TypeAt returns the type whose descriptor is at addr in the executable, or nil.
func (b *Binary) TypeAt(addr uint64) *Type {
	if addr%8 != 0 || !b.Types.Has(addr) {
		return nil
	}
	if t, ok := b.types[addr]; ok {
		return t
	}
	raw := memory.Copy(b.Constants, addr, structSize)
	t := &Type{Addr: addr, Kind: reflect.Kind(raw.Uint(typeKind, 1) & kindBits), Size: raw.Word(0), PtrBytes: raw.Word(1)}
	flags, align := raw.Uint(typeFlags, 1), raw.Uint(typeAlign, 1)
	if t.Kind == reflect.Invalid || t.Kind > reflect.UnsafePointer || t.PtrBytes > t.Size || t.Size > 1<<47 || t.PtrBytes%8 != 0 ||
		align == 0 || align > 8 || align&(align-1) != 0 || raw.Uint(typeAlign+1, 1) != align || !b.Types.Has(b.Types.Start+raw.Uint(typeName, 4)) {
		return nil
	}
	if t.Name, _ = b.nameAt(b.Types.Start + raw.Uint(typeName, 4)); t.Name == "" {
		return nil
	}
	if flags&flagExtraStar != 0 {
		t.Name = t.Name[1:]
	}
	t.load = func(p *typeParts) {
		switch t.Kind {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Chan:
			p.elem = b.TypeAt(raw.Word(6))
		case reflect.Map:
			p.key, p.elem, p.group = b.TypeAt(raw.Word(6)), b.TypeAt(raw.Word(7)), b.TypeAt(raw.Word(8))
		case reflect.Interface:
			p.methods = raw.Word(8) != 0
		case reflect.Struct:
			p.fields = b.fieldsAt(raw.Word(7), raw.Word(8), t.Size)
			if flags&flagUncommon != 0 && flags&flagNamed != 0 {
				p.pkg, _ = b.nameAt(b.Types.Start + b.u32(addr+structSize))
			}
		}
	}
	b.types[addr] = t
	return t
}

func (b *Binary) fieldsAt(addr, count, size uint64) (fields []Field) {
	for i := range min(count, 4096) {
		at := addr + i*24
		f := Field{Type: b.TypeAt(b.Constants.Word(at + 8)), Offset: b.Constants.Word(at + 16)}
		if f.Type == nil || f.Offset > size || f.Type.Size > size-f.Offset {
			break
		}
		f.Name, f.Embedded = b.nameAt(b.Constants.Word(at))
		fields = append(fields, f)
	}
	return fields
}

// nameAt reads an encoded name: a byte of flags, a length, and the text.
func (b *Binary) nameAt(addr uint64) (name string, embedded bool) {
	var head [4]byte
	b.Constants.Read(addr, head[:])
	length, n := binary.Uvarint(head[1:])
	if n <= 0 {
		return "", false
	}
	return b.String(addr+1+uint64(n), length), head[0]&8 != 0
}

// TypeUsedBy returns the type of that name which one of the runtime's functions refers to, or nil.
func (b *Binary) TypeUsedBy(name string, functions ...string) *Type {
	for _, function := range functions {
		for _, ref := range b.RuntimeFunc(function).Refs() {
			if t := b.TypeAt(ref.Target); t.String() == name {
				return t
			}
		}
	}
	return nil
}
