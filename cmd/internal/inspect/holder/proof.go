package holder

import (
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// Many calls add to a map of one type, or make a context. The code says how each gets its map or its parent, such as
// "the word at 8 in the receiver", and that is worked out in the program's memory to see if it leads to the holder.

// A proof says whether an operand leads to a holder.
type proof int

const (
	refuted  proof = iota - 1
	unproven       // nothing is known of where it starts, or it may be another element of an array
	fits           // its last steps would lead there from something on the holder's path
	proven
)

// A goal is what an operand must be for its call to add to a holder.
type goal struct {
	is       func(value, loadedFrom uint64) bool
	anchors  []uint64         // the structs on the holder's path
	elements []uint64         // the words on it that a map or a slice has
	frames   []goruntime.Slot // where it leaves a goroutine's stack
}

// containerHead is how far into a sync.Map, a list.List or their like the first pointer to its contents can be.
const containerHead = 32

// goalOf returns nil if no argument tells a place from others of its kind.
func (a *analysis) goalOf(p *place, known *wellKnown) *goal {
	g := new(goal)
	for _, step := range p.path() {
		g.anchors = append(g.anchors, step.owners...)
		for _, slot := range step.slots {
			if g.anchors = append(g.anchors, slot.Value); step.kind == linkElement {
				g.elements = append(g.elements, slot.At)
			} else if slot.PC != 0 {
				g.frames = append(g.frames, slot)
			}
		}
	}
	switch r := p.root; {
	case r != nil && r.rank == rankTimer && known == callbackTimers:
		g.is = func(value, _ uint64) bool { return value == r.entry || a.mem.Word(value) == r.entry }
	case len(p.slots) == 0:
		return nil
	case known != nil && known.fields != nil:
		g.is = func(value, _ uint64) bool { return a.wraps(value, p.named()) }
	case known != nil && known.types != nil:
		g.is = func(value, _ uint64) bool {
			return slices.ContainsFunc(p.slots, func(slot goruntime.Slot) bool { return slot.At-value < containerHead })
		}
	default: // a slice may have moved since
		g.is = func(value, from uint64) bool {
			return slices.ContainsFunc(p.slots, func(slot goruntime.Slot) bool { return value == slot.Value || from != 0 && from == slot.At })
		}
	}
	return g
}

// wraps reports whether a value is a struct that has a field, or embeds that first, as a context does its parent.
func (a *analysis) wraps(value uint64, field *place) bool {
	const mostLayers = 8
	for range mostLayers {
		if slices.Contains(field.owners, value) {
			return true
		}
		if o := a.g.Find(value); o.Node != 0 && value == a.start(o) && a.guessStruct(o, &view{place: field}) == field.owner { // another of their kind
			return false
		}
		first := a.mem.Word(value)
		if a.dynamicType(first) != nil {
			first = a.mem.Word(value + 8)
		}
		value = first
	}
	return false
}

// evaluate returns an operand's value and the address of its last load, given its value after so many loads.
func (a *analysis) evaluate(o gobin.Operand, loads uint8, start uint64) (value, loadedFrom uint64) {
	value = start + uint64(int64(o.Offsets[loads]))
	for _, offset := range o.Offsets[loads+1 : o.Loads+1] {
		value, loadedFrom = a.mem.Word(value)+uint64(int64(offset)), value
	}
	return value, loadedFrom
}

func (a *analysis) leads(o gobin.Operand, loads uint8, starts []uint64, g *goal) bool {
	return slices.ContainsFunc(starts, func(start uint64) bool { return g.is(a.evaluate(o, loads, start)) })
}

// mostCallers bounds the callers that are asked what they pass, and mostClimbs how far up that goes.
const mostCallers, mostClimbs = 6, 3

// prove tells whether an operand of a function leads to a goal.
func (a *analysis) prove(f *gobin.Func, o gobin.Operand, g *goal, climbs int) proof {
	if g == nil || f == nil {
		return unproven
	}
	o = a.unwrap(f, o)
	var starts []uint64
	switch {
	case o.Base == gobin.Static:
		starts = []uint64{o.At}
	case o.Base == gobin.StackPointer:
		for _, slot := range g.frames {
			if layout, ok := f.LayoutAt(slot.PC); ok && f.Has(slot.PC) {
				starts = append(starts, slot.At-uint64(slot.Offset)-layout.Size)
			}
		}
	case o.Base == gobin.Closure:
		starts = a.closuresOf(f)
	case o.Base == gobin.Parameter && o.Number == 0 && strings.Contains(f.Name, ".(*") && !isLiteral(f.Name):
		starts = a.structs[receiverOf(f.Name)]
	}
	if a.leads(o, 0, starts, g) {
		return proven
	}
	result := unproven
	if callers := a.callers[f.Start]; o.Base == gobin.Parameter && len(callers) > 0 && len(callers) <= mostCallers && climbs > 0 {
		result = refuted
		for _, pc := range callers {
			result = max(result, a.prove(a.FuncAt(pc), a.passed(pc, o), g, climbs-1))
		}
	}
	// Not all values of a type have been seen, but a field that leads elsewhere in one is not the holder's field.
	if len(starts) > 0 && result < proven {
		result = refuted
	}
	if result == refuted && !o.Indexed || result > unproven {
		return result
	}
	for loads := range o.Loads + 1 {
		offset, last := o.Offsets[loads], loads == o.Loads
		if (!last || offset != 0) && a.leads(o, loads, g.anchors, g) || !last && offset == 0 && a.leads(o, loads, g.elements, g) {
			return fits
		}
	}
	return unproven
}

// passed returns a callee's operand as its caller at pc has it.
func (a *analysis) passed(pc uint64, o gobin.Operand) gobin.Operand {
	if o.Base == gobin.Parameter {
		if site := a.siteAt(pc); site != nil && int(o.Number) < len(site.Arguments) {
			return o.From(site.Arguments[o.Number])
		}
	}
	return o.From(gobin.Operand{})
}

// unwrap returns the parent of a context that the function has just made with a value, or the code of a closure.
func (a *analysis) unwrap(f *gobin.Func, o gobin.Operand) gobin.Operand {
	const mostLayers = 8
	for range mostLayers {
		if o != (gobin.Operand{Base: gobin.Result, At: o.At, Number: o.Number}) {
			break
		}
		site := a.siteAt(o.At)
		if site == nil {
			break
		}
		stored := a.flowOf(f).Stored
		first := stored[o]
		word, _ := a.evaluate(first, 0, first.At)
		switch callee := a.nameAt(site.Target); {
		case callee == "context.WithValue":
			o = site.Arguments[1]
		case !goruntime.Allocates(callee):
			return o
		case first.Base == gobin.Static && a.IsEntry(word):
			return first
		case slices.ContainsFunc(a.StackAt(o.At), func(frame gobin.Frame) bool { return frame.Function == "context.WithValue" }):
			o = stored[o.Plus(8)]
		default:
			return o
		}
	}
	return o
}

// closuresOf returns some of the function's closures. Handlers are made at start-up, so they are early in the heap.
func (a *analysis) closuresOf(f *gobin.Func) []uint64 {
	const largest, mostBytes = 256, 16 << 20
	if a.closures == nil {
		a.closures = map[uint64][]uint64{}
		left, page := uint64(mostBytes), make(memory.Bytes, goruntime.PageSize)
		for i := 0; i < len(a.spans) && left >= goruntime.PageSize; i++ {
			s := &a.spans[i]
			if !s.Pointers || s.Size > largest || s.Pages != 1 || a.Memory().Read(s.Base, page) < len(page) {
				continue
			}
			left -= s.Bytes()
			for addr := s.Base; addr < s.Base+uint64(s.Count)*s.Size; addr += s.Size {
				if code := page.Uint(addr-s.Base, 8); a.Text.Has(code) && len(a.closures[code]) < mostSeen {
					if n := a.g.Find(addr).Node; n != 0 && a.g.LabelOf(n) != 0 {
						a.closures[code] = append(a.closures[code], addr)
					}
				}
			}
		}
	}
	return a.closures[f.Start]
}

// isLiteral reports whether the compiler named a function: a literal, or a wrapper for a method value, go or defer.
func isLiteral(function string) bool {
	last := function[strings.LastIndexByte(function, '.')+1:]
	switch strings.TrimRight(last, "0123456789") {
	case "", "func", "gowrap", "deferwrap":
		return true
	}
	return strings.Contains(last, "-")
}

// receiverOf returns the type that a method is of, as [typeKey] writes it. Of any other function it returns the name.
func receiverOf(function string) string {
	pkg := gobin.PackageOf(function)
	_, name, _ := strings.Cut(gobin.Short(function), ".")
	name = strings.TrimPrefix(name, "(*")
	if end := strings.IndexAny(name, ").["); end >= 0 {
		name = name[:end]
	}
	return pkg + "." + name
}

// typeKey returns a type's name with its package's path, and without type arguments.
func typeKey(t *gobin.Type) string {
	_, name, _ := strings.Cut(t.Name, ".")
	name, _, _ = strings.Cut(name, "[")
	return t.Package() + "." + name
}

func isMethodOf(function string, t *gobin.Type) bool { return receiverOf(function) == typeKey(t) }
