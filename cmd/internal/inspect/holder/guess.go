package holder

import (
	"go/token"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
	"github.com/headroom/headroom/cmd/internal/inspect/graph"
)

// Where no path tells an object's type, it is guessed from its shape. The executable has a descriptor for every type
// that is allocated, so the right one is among those of the object's size, and a guess stands only if it has no equal.

var (
	anInterface = &gobin.Type{Name: "interface", Kind: reflect.Interface, Size: 16}
	aFunc       = &gobin.Type{Name: "func", Kind: reflect.Func, Size: 8}
	aByte       = &gobin.Type{Name: "uint8", Kind: reflect.Uint8, Size: 1}
	aBuffer     = &gobin.Type{Name: "an array without pointers", Kind: reflect.Uintptr, Size: 8}
	aString     = &gobin.Type{Name: "string", Kind: reflect.String, Size: 16, PtrBytes: 8}
)

// dynamicType returns the type that an interface's first word names, by itself or through an itab, or nil.
func (a *analysis) dynamicType(first uint64) *gobin.Type {
	if t := a.TypeAt(first); t != nil {
		return t
	}
	if first%8 == 0 && a.g.Find(first).Node == 0 && a.TypeAt(a.mem.Word(first)).Is(reflect.Interface) {
		return a.TypeAt(a.mem.Word(first + 8))
	}
	return nil
}

// guessInterface returns a type if the pointer at addr is the second word of an interface.
func (a *analysis) guessInterface(addr uint64) *gobin.Type {
	if o := a.g.Find(addr); addr == 0 || o.Node != 0 && addr == a.start(o) {
		return nil
	}
	// The word before may be a neighbour that points to a type, as a reflect.Type does. Then the value is not of that type.
	t, box := a.dynamicType(a.mem.Word(addr-8)), a.g.Find(a.mem.Word(addr))
	if t == nil || a.dynamicType(a.mem.Word(addr-16)).String() == "*reflect.rtype" ||
		box.Node != 0 && (t.Size != 8 || t.PtrBytes != 8) && box.Span.Size > 2*max(t.Size, 16) {
		return nil
	}
	return anInterface
}

// guess returns the type and the address of the value that a pointer is a part of. The type may be nil.
func (a *analysis) guess(slot goruntime.Slot, from *view) (*gobin.Type, uint64) {
	if t := a.guessInterface(slot.At); t != nil {
		return t, slot.At - 8
	}
	o := a.g.Find(slot.Value)
	if o.Node == 0 {
		return nil, slot.At
	}
	return a.guessPointer(o, slot, from), slot.At
}

func (a *analysis) guessPointer(o graph.Object, slot goruntime.Slot, from *view) *gobin.Type {
	room, whole := a.room(o, slot.Value), slot.Value == a.start(o)
	length, capacity := a.mem.Word(slot.At+8), a.mem.Word(slot.At+16)
	isSlice := slot.At != 0 && length <= capacity && capacity > 0 && capacity <= room
	if t := a.TypeOf(a.mem, o.Span, o.Addr); t != nil {
		switch {
		case t.Size <= o.Span.Size/2 || isSlice && length == 1 && capacity == 1:
			return gobin.Compose(reflect.Slice, t)
		case whole:
			return gobin.Compose(reflect.Pointer, t)
		}
		return nil
	}
	if c, ok := a.ChannelAt(a.mem, slot.Value); ok && whole {
		return gobin.Compose(reflect.Chan, c.Elem)
	}
	switch {
	case whole && o.Span.Size == mapSize && a.isMap(slot.Value, true):
		return a.guessMap(slot.Value, from)
	case whole && a.IsEntry(a.mem.Word(slot.Value)):
		return aFunc
	case isSlice && (capacity >= 4 || !o.Span.Pointers):
		return gobin.Compose(reflect.Slice, a.guessElement(o, slot.Value, capacity, from))
	case !o.Span.Pointers && slot.At != 0 && slot.PC == 0 && length > 0 && length <= room:
		return aString
	case !o.Span.Pointers && o.Span.Size > goruntime.MaxSmall:
		return aBuffer
	case whole:
		if t := a.guessStruct(o, from); t != nil {
			return gobin.Compose(reflect.Pointer, t)
		}
	}
	return nil
}

// guessElement returns the element type of an array that the runtime has no note of, or nil.
func (a *analysis) guessElement(o graph.Object, addr, capacity uint64, from *view) *gobin.Type {
	size := a.room(o, addr) / capacity
	if !o.Span.Pointers && (size == 1 || size > 256) { // the capacity may have been cut
		return aByte
	}
	candidates := a.Structs(size&^7-1, size&^7)
	for t := range a.hintsFor(from) {
		if t.Size <= size && t.Size > size-size/4-1 && !slices.Contains(candidates, t) {
			candidates = append(candidates, t)
		}
	}
	if first := a.g.Find(a.mem.Word(addr)); size/8 == 1 && o.Span.Pointers && first.Node != 0 {
		if t := a.guessStruct(first, from); t != nil {
			return gobin.Compose(reflect.Pointer, t)
		}
	}
	return a.best(candidates, from, func(t *gobin.Type) (score int) {
		if (t.PtrBytes != 0) != o.Span.Pointers {
			return misfit
		}
		for i := range min(capacity, 4) {
			score += a.fit(t, addr+i*t.Size, fitDepth)
		}
		return score
	}, nil)
}

// guessStruct returns the type of a whole object, or nil.
func (a *analysis) guessStruct(o graph.Object, from *view) *gobin.Type {
	if t := a.TypeOf(a.mem, o.Span, o.Addr); t != nil || !o.Span.Pointers {
		return t
	}
	t, ok := a.guessed[o.Node]
	if ok || len(a.guessed) > maxGuesses {
		return t
	}
	var pointers []uint64
	size, start := o.Span.Size, a.start(o)
	a.eachPointer(o, func(slot goruntime.Slot) bool {
		pointers = append(pointers, (slot.At-start)/8)
		return len(pointers) < 1024
	})
	t = a.best(a.Structs(size/2-1, size), from, func(t *gobin.Type) int {
		if roundUp(t.Size) != size || strings.Contains(t.Name, "go.shape.") || strings.HasPrefix(t.Name, "map.") {
			return misfit
		}
		if _, mask := a.MaskAt(t.Addr, size); a.Exact() && len(pointers) < 1024 &&
			(mask.Count() != len(pointers) || slices.ContainsFunc(pointers, func(word uint64) bool { return !mask.Has(word) })) {
			return misfit
		}
		return a.fit(t, start, fitDepth)
	}, nil)
	a.guessed[o.Node] = t
	return t
}

// guessLiteral returns the type of a literal that the compiler made a global of, or nil. Padding may follow it.
func (a *analysis) guessLiteral(r *root, from *view) *gobin.Type {
	const padding = 32
	v := r.variable
	return a.best(a.Structs(v.Size()-min(v.Size(), padding), v.Size()), from, func(t *gobin.Type) int {
		_, mask := a.MaskAt(t.Addr, t.Size)
		if !a.mayUse(r, t) || slices.ContainsFunc(r.slots, func(slot goruntime.Slot) bool { return !mask.Has((slot.At - v.Start) / 8) }) {
			return misfit
		}
		return a.fit(t, v.Start, fitDepth) - 2*strong // it may have no descriptor, so the best is not enough
	}, nil)
}

// mayUse reports whether the code that uses a literal could have written it as a t. A small struct of the user's often
// has no descriptor, and has the shape of one that is private to some library.
func (a *analysis) mayUse(literal *root, t *gobin.Type) bool {
	if _, name, _ := strings.Cut(t.Name, "."); token.IsExported(name) {
		return true
	}
	uses := slices.Concat(a.usesOf(literal), a.usesOf(literal.referrer.from))
	return len(uses) == 0 || slices.ContainsFunc(uses, func(use gobin.Ref) bool {
		return slices.ContainsFunc(a.StackAt(use.PC), func(f gobin.Frame) bool { return gobin.PackageOf(f.Function) == t.Package() })
	})
}

// maxGuesses bounds the time spent on a heap with very many heavy objects of unknown type.
const maxGuesses = 2000

// best returns the candidate with the most evidence, or nil if another has as much and is not the same for our purpose.
// The code near a global and the receiver of a method value settle a draw.
func (a *analysis) best(candidates []*gobin.Type, from *view, evidence func(*gobin.Type) int, same func(x, y *gobin.Type) bool) (best *gobin.Type) {
	hints := a.hintsFor(from)
	most, draw := -1, false
	for _, t := range candidates {
		a.fitBudget = fitBudget
		score := evidence(t)
		if score < 0 {
			continue
		}
		if hints[t] || from.fn != nil && isMethodOf(from.fn.Name, t) {
			score += strong
		}
		switch {
		case score > most:
			best, most, draw = t, score, false
		case score == most && same != nil && same(t, best):
			if strings.HasPrefix(t.Name, "map[") { // a named type says more than we know
				best = t
			}
		case score == most && t.Name != best.Name:
			draw = true
		}
	}
	if draw {
		return nil
	}
	return best
}

// roundUp returns the size of the object that holds so many bytes. The size classes have not changed since Go 1.16, so
// our own allocator tells.
func roundUp(size uint64) uint64 {
	if size > goruntime.MaxSmall {
		return (size + goruntime.PageSize - 1) &^ (goruntime.PageSize - 1)
	}
	classes := sizeClasses()
	i, _ := slices.BinarySearch(classes, size)
	return classes[i]
}

var sizeClasses = sync.OnceValue(func() (classes []uint64) {
	for size := 0; size < goruntime.MaxSmall; {
		size = cap(slices.Grow([]byte(nil), size+1))
		classes = append(classes, uint64(size))
	}
	return classes
})
