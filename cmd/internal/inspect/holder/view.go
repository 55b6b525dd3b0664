package holder

import (
	"reflect"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
	"github.com/headroom/headroom/cmd/internal/inspect/graph"
)

// A view is what is known of an object from the path that led to it.
type view struct {
	place *place
	role  role
	addr  uint64      // what the pointer to it was
	typ   *gobin.Type // of the value at addr, or of each element; of the map or channel, for a part of one. It may be nil.
	fn    *gobin.Func // of a closure
	used  uint64      // the bytes that the slice or string which led to it covers, or 0
}

type role int

const (
	roleValue role = iota
	roleElements
	roleClosure
	roleChannel
	roleInternal // a node of a container that casts its pointers, such as sync.Map
	// The parts of a map, in the order in which they point to each other.
	roleMap
	roleDirectory
	roleTable
	roleGroups
	roleRoot // of goroutines, timers or finalizers
)

// A word is a pointer, seen as a part of a value: a slice, an interface, a map and so on.
type word struct {
	place    *place
	typ      *gobin.Type // nil if unknown
	addr     uint64      // of that value
	internal bool        // it is in a container that casts its pointers
}

const maxNesting = 32

// hop follows a pointer out of an object or a root. joint says whether other paths reach its target too.
func (a *analysis) hop(from *view, slot goruntime.Slot, joint bool) *view {
	if part := a.mapPart(from, slot); part != nil {
		return part
	}
	if from.role == roleChannel {
		if c, ok := a.ChannelAt(a.mem, from.addr); ok && c.Buffer == slot.Value {
			return &view{place: from.place, role: roleElements, addr: slot.Value, typ: c.Elem}
		}
	}
	w := a.locate(from, slot)
	if w.internal {
		if from.role == roleValue {
			w.place.slots = remember(w.place.slots, slot)
		}
		if w.typ = a.guessInterface(slot.At); w.typ == nil {
			return &view{place: w.place, role: roleInternal, addr: slot.Value}
		}
		w.place, w.addr = a.child(w.place, link{kind: linkElement}), slot.At-8
	}
	if w.typ == nil || w.typ.Is(reflect.UnsafePointer) {
		if slot.PC != 0 {
			from = &view{place: from.place, role: roleRoot, fn: a.FuncAt(slot.PC)}
		}
		if from.role == roleRoot && a.isMap(slot.At-mapStorage, true) { // a map that does not escape is in the frame
			w.place.typ = a.guessMap(slot.At-mapStorage, from)
			header := slot
			header.Value = slot.At - mapStorage
			w.place.slots = remember(w.place.slots, header)
			w.place.noteCollection(slot.At, a.mem.Word(slot.At-mapStorage))
			return a.mapPart(&view{place: w.place, role: roleMap, addr: slot.At - mapStorage, typ: w.place.typ}, slot)
		}
		w.typ, w.addr = a.guess(slot, from)
	}
	if w.place.typ == nil {
		w.place.typ = w.typ
	}
	if joint {
		w.place = a.child(w.place, link{kind: linkJoint})
	}
	return a.enter(w, slot)
}

// locate finds which part of an object or a root a pointer is.
func (a *analysis) locate(from *view, slot goruntime.Slot) word {
	p, t, offset := from.place, from.typ, slot.At-from.addr
	switch from.role {
	case roleInternal, roleChannel:
		return word{place: p, internal: true}
	case roleRoot:
		return a.locateInRoot(p, slot)
	case roleClosure:
		if v, ok := a.Captured(from.fn, offset); ok {
			return a.descend(a.child(p, link{kind: linkDynamic, name: v.Name}), v.Type, v.Offset, slot.At)
		}
	case roleGroups:
		return a.locateInGroup(from, slot)
	case roleElements:
		p = a.child(p, link{kind: linkElement})
		if t == nil || t.Size == 0 {
			return word{place: p}
		}
		size := int64(t.Size) // the slice may begin after the pointer
		return a.descend(p, t, uint64((int64(offset)%size+size)%size), slot.At)
	case roleValue:
		if t != nil && offset < t.Size {
			return a.descend(p, t, offset, slot.At)
		}
		// The path led to a field, and the pointer is in the struct around that.
		if o := a.g.Find(slot.At); o.Node != 0 && (t != nil || from.addr != a.start(o)) {
			if whole := a.guessStruct(o, from); whole != nil && slot.At-a.start(o) < whole.Size {
				return a.descend(a.child(p, link{kind: linkDynamic}), whole, slot.At-a.start(o), slot.At)
			}
		}
	}
	const largestGuess = 1024 // a value of unknown type that is larger than this is taken for an array
	if offset > largestGuess && -offset > largestGuess {
		p.collection = true
		return word{place: a.child(p, link{kind: linkElement})}
	}
	if r := p.root; r != nil && len(r.slots) == 1 {
		return word{place: p}
	}
	return word{place: a.child(p, link{kind: linkUnknown, offset: int64(offset)})}
}

func (a *analysis) locateInRoot(p *place, slot goruntime.Slot) word {
	if slot.PC != 0 {
		if v, ok := a.LocalAt(slot.PC, slot.Offset); ok {
			return a.descend(a.child(p, link{kind: linkDynamic, name: v.Name}), v.Type, v.Offset, slot.At)
		}
	}
	if slot.At == 0 { // a timer, or a record of the runtime's
		return word{place: p, internal: p.root.rank == rankTimer}
	}
	l := link{kind: linkUnknown, offset: slot.Offset}
	if slot.PC == 0 { // all that tells one guess from another is what it points to
		t, _ := a.guess(slot, &view{place: p})
		l.name = t.String()
	}
	return word{place: a.child(p, l)}
}

// descend goes down through the structs and arrays of a value, to the pointer that is at an offset in it, and at addr.
func (a *analysis) descend(p *place, t *gobin.Type, offset, addr uint64) word {
	for range maxNesting {
		if p.typ == nil {
			p.typ = t
		}
		if known := knownType(t); known != nil {
			if p.known, p.collection = known, true; !strings.HasPrefix(t.Name, known.types[0]) {
				p.typ = &gobin.Type{Name: known.types[0]}
			}
			p.note(addr-offset, 0)
			return word{place: p, internal: true}
		}
		switch elem := t.Elem(); {
		case t.Is(reflect.Array) && elem != nil && elem.Size > 0:
			p.noteCollection(addr-offset, t.Size/elem.Size)
			p, t, offset = a.child(p, link{kind: linkElement}), elem, offset%elem.Size
		case t.Is(reflect.Struct) && strings.HasPrefix(t.Name, "atomic.Pointer[") && len(t.Fields()) > 0:
			return word{place: p, typ: t.Fields()[0].Type.Elem(), addr: addr} // its first field is a [0]*T
		case t.Is(reflect.Struct):
			f := fieldAt(t, offset)
			if f.Type == nil {
				return word{place: p}
			}
			if key := typeKey(t); t.Package() != "" {
				a.structs[key] = remember(a.structs[key], addr-offset)
			}
			if !(f.Embedded && f.Type.Is(reflect.Struct) && knownType(f.Type) == nil) && t.Package() != "sync/atomic" {
				p = a.child(p, link{kind: linkField, name: f.Name, owner: t})
				p.known, p.owners = knownField(t, f.Name), remember(p.owners, addr-offset)
			}
			t, offset = f.Type, offset-f.Offset
		default:
			return word{place: p, typ: t, addr: addr - offset}
		}
	}
	return word{place: p}
}

func fieldAt(t *gobin.Type, offset uint64) gobin.Field {
	for _, f := range t.Fields() {
		if offset-f.Offset < f.Type.Size {
			return f
		}
	}
	return gobin.Field{}
}

// enter returns the view of what a pointer leads to.
func (a *analysis) enter(w word, slot goruntime.Slot) *view {
	p, t, o := w.place, w.typ, a.g.Find(slot.Value)
	if t.Is(reflect.Interface) {
		p, t = a.child(p, link{kind: linkDynamic}), a.dynamicType(a.mem.Word(slot.At-8))
		// A value that is just a pointer is in the interface itself, and any other is in a box.
		if p.typ == nil {
			p.typ = t
		}
		if t != nil && (t.Size != 8 || t.PtrBytes != 8) {
			t = gobin.Compose(reflect.Pointer, t)
		} else if t != nil {
			w = a.descend(p, t, 0, slot.At)
			p, t = w.place, w.typ
		}
	}
	if p.typ == nil {
		p.typ = t
	}
	v := &view{place: p, addr: slot.Value}
	p.slots = remember(p.slots, slot)
	switch {
	case t.Is(reflect.Map):
		v.role, v.typ = roleMap, t
		p.noteCollection(v.addr, a.mem.Word(v.addr))
	case t.Is(reflect.Chan):
		c, _ := a.ChannelAt(a.mem, v.addr)
		v.role, v.typ = roleChannel, t
		if p.noteCollection(v.addr, c.Length); p.known == nil {
			p.known = channelBuffer
		}
	case t.Is(reflect.Slice) || t.Is(reflect.String):
		size, length := uint64(1), a.mem.Word(w.addr+8)
		if v.role, v.typ = roleElements, t.Elem(); v.typ != nil {
			size = max(1, v.typ.Size)
		}
		if room := a.room(o, v.addr) / size; length > room { // in a frame, the length need not be beside the pointer
			length = room
		}
		if v.typ != nil || t.Is(reflect.String) {
			v.used = length * size
		}
		if v.typ != nil && v.typ.PtrBytes == 0 && !v.typ.Is(reflect.Struct) || t.Is(reflect.String) || o.Node != 0 && !o.Span.Pointers && v.typ == nil {
			p.note(v.addr, 0) // numbers or text: one value, however long
		} else {
			p.noteCollection(v.addr, length)
		}
	case t.Is(reflect.Func):
		if v.role, v.fn = roleClosure, a.FuncAt(a.mem.Word(v.addr)); v.fn != nil {
			v.place = a.child(p, link{kind: linkDynamic, name: gobin.Short(strings.TrimSuffix(v.fn.Name, "-fm"))})
			v.place.closure = v.fn
		}
		v.place.note(v.addr, 0)
	case t.Is(reflect.Pointer) && t.Elem() != nil:
		if v.typ = t.Elem(); v.typ.Is(reflect.Struct) {
			v.place = p.fold(v.typ)
		}
		if known := knownType(v.typ); known == nil && !v.typ.Is(reflect.Array) {
			v.place.note(v.addr, 0)
		}
	default:
		if o.Node != 0 && o.Span.Pointers {
			v.place = p.fold(o.Span.Size)
		}
		v.place.note(v.addr, 0)
	}
	return v
}

// start returns the address of an object's value.
func (a *analysis) start(o graph.Object) uint64 { return o.Addr + a.Header(o.Span) }

// room returns the bytes from addr to the end of its object.
func (a *analysis) room(o graph.Object, addr uint64) uint64 {
	if o.Node == 0 {
		return 0
	}
	return o.Addr + o.Span.Size - addr
}
