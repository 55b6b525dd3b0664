package holder

import (
	"reflect"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
)

// Evidence that memory has a type is summed over its words.
const (
	weak   = 1        // a word is as the type allows, and many others would not be
	strong = 4        // a word leads to a descriptor that the type names
	misfit = -1 << 16 // a word cannot be of that type; it outweighs all else

	fitDepth  = 2    // how many pointers are followed
	fitBudget = 1000 // how many values are looked at for one candidate
)

// fit returns the evidence that the memory at addr is a t. It is below 0 if that cannot be.
func (a *analysis) fit(t *gobin.Type, addr uint64, depth int) (score int) {
	if a.fitBudget--; t == nil || a.fitBudget < 0 {
		return 0
	}
	switch t.Kind {
	case reflect.Struct:
		for _, f := range t.Fields() {
			if score += a.fit(f.Type, addr+f.Offset, depth); score < 0 {
				return misfit
			}
		}
		return score
	case reflect.Array:
		for at, elem := uint64(0), t.Elem(); elem != nil && at < min(t.PtrBytes, 8*elem.Size) && score >= 0; at += elem.Size {
			score += a.fit(elem, addr+at, depth)
		}
		return score
	case reflect.Bool:
		return require(a.mem.Uint(addr, 1) <= 1, 0)
	}
	if t.PtrBytes == 0 {
		return 0
	}
	first, second := a.mem.Word(addr), a.mem.Word(addr+8)
	if first == 0 {
		return require(second == 0 || t.Size == 8, 0)
	}
	o := a.g.Find(first)
	switch t.Kind {
	case reflect.Interface:
		if !t.HasMethods() {
			return require(a.TypeAt(first) != nil || o.Node != 0, weak) // reflect makes types in the heap
		}
		if a.TypeAt(a.mem.Word(first)) == t {
			return strong
		}
		return require(a.TypeAt(a.mem.Word(first)).Is(reflect.Interface), 0)
	case reflect.Func:
		return require(a.Text.Has(a.mem.Word(first)), weak)
	case reflect.Chan:
		c, ok := a.ChannelAt(a.mem, first)
		return require(ok && (c.Elem == t.Elem() || c.Elem.Addr == 0), strong)
	case reflect.Map:
		if o.Node != 0 && o.Span.Size != mapSize {
			return misfit
		}
		if score = a.fitMap(t, first, depth-1); score < 0 {
			return misfit
		}
		return score + weak
	case reflect.String:
		return require(second < 1<<40 && (o.Node == 0 || second <= a.room(o, first) && !o.Span.Pointers), weak)
	case reflect.Slice:
		capacity := a.mem.Word(addr + 16)
		if second > capacity || capacity > 1<<40 {
			return misfit
		}
		return weak + a.fitTarget(t.Elem(), first, capacity, min(second, 1)*uint64(max(depth, 0)))
	case reflect.Pointer:
		return a.fitTarget(t.Elem(), first, 1, uint64(max(depth, 0)))
	}
	return 0
}

// fitTarget returns the evidence that a pointer leads to count values of a type.
func (a *analysis) fitTarget(t *gobin.Type, addr, count, depth uint64) (score int) {
	o := a.g.Find(addr)
	if o.Node == 0 || t == nil || t.Size == 0 || count == 0 {
		return 0
	}
	if count > a.room(o, addr)/t.Size || t.PtrBytes != 0 && !o.Span.Pointers {
		return misfit
	}
	if a.TypeOf(a.mem, o.Span, o.Addr) == t {
		return 2 * strong
	}
	if addr == o.Addr && roundUp(count*t.Size) == o.Span.Size && o.Span.Pointers == (t.PtrBytes != 0) {
		score = 2 * weak
	}
	if depth > 0 {
		score += a.fit(t, addr, int(depth)-1)
	}
	return score
}

func require(ok bool, evidence int) int {
	if !ok {
		return misfit
	}
	return evidence
}
