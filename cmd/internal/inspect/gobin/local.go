package gobin

import (
	"debug/dwarf"
	"encoding/binary"
	"io"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// A local is a function's variable, or the part of one that has a place in its frame.
type local struct {
	name     string
	typ      dwarf.Offset
	frame    int64  // the part's offset from the caller's stack pointer
	from, to uint64 // the part's bytes in the variable; to is 0 for all the rest
	code     Range  // where it is there
	captured uint64 // or else its offset in the function's closure
}

// A Local is a variable of a function.
type Local struct {
	Name   string
	Type   *Type
	Offset uint64 // of the word that was asked for, in the variable
}

// LocalAt returns the variable that has a word of a frame, given as an offset from the caller's stack pointer.
func (b *Binary) LocalAt(pc uint64, offset int64) (found Local, ok bool) {
	for _, l := range b.localsOf(b.FuncAt(pc)) {
		if l.captured != 0 || offset < l.frame {
			continue
		}
		// The compiler leaves a variable out of its lists at some instructions, though its slot is still its own.
		t, within := b.dwarfType(l.typ), l.from+uint64(offset-l.frame)
		if t != nil && within < t.Size && (l.to == 0 || within < l.to) && (!ok || l.code.Has(pc)) {
			found, ok = Local{l.name, t, within}, true
		}
	}
	return found, ok
}

// Captured returns the variable that has a word of a function's closure. DWARF has these from Go 1.23.
func (b *Binary) Captured(f *Func, offset uint64) (Local, bool) {
	for _, l := range b.localsOf(f) {
		if t := b.dwarfType(l.typ); l.captured != 0 && t != nil && offset-l.captured < t.Size {
			return Local{l.name, t, offset - l.captured}, true
		}
	}
	return Local{}, false
}

func (b *Binary) localsOf(f *Func) []local {
	d := b.dwarf()
	if d == nil || f == nil {
		return nil
	}
	locals, ok := d.locals[f.Start]
	if ok {
		return locals
	}
	for _, offset := range d.units[PackageOf(f.Name)] {
		unit, _ := d.entry(offset)
		d.within(offset, func(e *dwarf.Entry) bool {
			if e.Tag == dwarf.TagSubprogram && number(e, dwarf.AttrLowpc) == f.Start-b.bias {
				locals = b.readLocals(unit, e.Offset)
			}
			return false
		})
	}
	d.locals[f.Start] = locals
	return locals
}

func (b *Binary) readLocals(unit *dwarf.Entry, function dwarf.Offset) (locals []local) {
	d := b.debug
	d.within(function, func(e *dwarf.Entry) bool {
		if e.Tag != dwarf.TagVariable && e.Tag != dwarf.TagFormalParameter || len(locals) > 1<<14 {
			return true
		}
		named := e
		if origin := number(e, dwarf.AttrAbstractOrigin); origin != 0 {
			named, _ = d.entry(dwarf.Offset(origin))
		}
		// "&x" points to an x that moved to the heap, and the compiler's own names begin with a mark.
		l := local{name: strings.TrimPrefix(text(named, dwarf.AttrName), "&"), typ: dwarf.Offset(number(named, dwarf.AttrType))}
		if l.name == "" || strings.ContainsAny(l.name[:1], "~.#") {
			return false
		}
		if at := number(e, attrClosureOffset); at != 0 {
			locals = append(locals, local{name: l.name, typ: l.typ, captured: at})
		}
		switch location := e.Val(dwarf.AttrLocation).(type) {
		case []byte:
			l.code = b.Text
			locals = appendPieces(locals, l, location)
		case int64:
			b.locationList(unit, uint64(location), func(code Range, expression []byte) {
				l.code = Range{code.Start + b.bias, code.End + b.bias}
				locals = appendPieces(locals, l, expression)
			})
		}
		return false
	})
	return locals
}

// appendPieces reads the few operations of a location that Go's compiler writes.
func appendPieces(locals []local, l local, expression []byte) []local {
	const opFrameOffset, opPiece, opFrame, opRegister, opFirstRegister, opLastRegister = 0x91, 0x93, 0x9c, 0x90, 0x50, 0x6f
	inFrame := false
	for len(expression) > 0 {
		op := expression[0]
		value, n := binary.Uvarint(expression[1:])
		switch {
		case op == opFrame || op >= opFirstRegister && op <= opLastRegister:
			inFrame, l.frame, n = op == opFrame, 0, 0
		case n <= 0 || n > 8:
			return locals
		case op == opFrameOffset: // signed
			inFrame, l.frame = true, int64(value<<(64-7*n))>>(64-7*n)
		case op == opPiece:
			if l.to = l.from + value; inFrame {
				locals = append(locals, l)
			}
			inFrame, l.from, l.to = false, l.to, 0
		case op != opRegister:
			return locals
		}
		expression = expression[1+n:]
	}
	if inFrame {
		locals = append(locals, l)
	}
	return locals
}

// locationList reads a list in the form of DWARF 4 or, from Go 1.25, of DWARF 5. debug/dwarf reads neither.
func (b *Binary) locationList(unit *dwarf.Entry, offset uint64, visit func(Range, []byte)) {
	name := "loc"
	if unit.Val(dwarf.AttrAddrBase) != nil {
		name = "loclists"
	}
	list, base := b.debug.listAt(b, name, offset), number(unit, dwarf.AttrLowpc)
	take := func(n uint64) memory.Bytes {
		part := list[:min(n, uint64(len(list)))]
		list = list[len(part):]
		return part
	}
	varint := func() uint64 {
		value, n := binary.Uvarint(list)
		take(uint64(max(n, 1)))
		return value
	}
	for len(list) > 0 && name == "loc" {
		switch pair := take(16); {
		case pair.Word(0) == 1<<64-1:
			base = pair.Word(1)
		case pair.Word(0)|pair.Word(1) == 0:
			return
		default:
			visit(Range{base + pair.Word(0), base + pair.Word(1)}, take(take(2).Uint(0, 2)))
		}
	}
	for len(list) > 0 {
		const baseIndex, offsetPair = 1, 4
		switch take(1)[0] {
		case baseIndex:
			base = b.debug.address(number(unit, dwarf.AttrAddrBase), varint())
		case offsetPair:
			code := Range{base + varint(), base + varint()}
			visit(code, take(varint()))
		default:
			return
		}
	}
}

// listAt returns the start of a location list. It inflates the section only as far as that.
func (d *debugInfo) listAt(b *Binary, section string, offset uint64) memory.Bytes {
	const maxList = 8 << 10
	if d.listReader == nil {
		if d.listReader, _ = b.openSection(section); d.listReader == nil {
			return nil
		}
	}
	if want := min(offset, maxSection) + maxList; want > uint64(d.lists.Len()) {
		_, _ = io.CopyN(&d.lists, d.listReader, int64(want)-int64(d.lists.Len())) // the last list is short
	}
	all := d.lists.Bytes()
	return all[min(offset, uint64(len(all))):min(min(offset, maxSection)+maxList, uint64(len(all)))]
}
