package holder

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
)

// variables divides the globals. Where there is no symbol, as for a literal that the compiler made a global of, a
// variable begins wherever data points or, in a stripped executable, code does.
func (a *analysis) variables(slots []goruntime.Slot) (variables []gobin.Variable) {
	starts, literals := []uint64{a.Data.Start, a.Data.End, a.BSS.Start, a.BSS.End}, map[uint64]bool{}
	for _, slot := range slots {
		if a.IsVariable(slot.Value) {
			starts, literals[slot.Value] = append(starts, slot.Value), true
		}
	}
	named := map[uint64]gobin.Variable{}
	for _, v := range a.Variables() {
		starts, named[v.Start] = append(starts, v.Start, v.End), v
	}
	if len(named) == 0 {
		for _, use := range append(a.Uses(a.Data), a.Uses(a.BSS)...) {
			starts = append(starts, use.Target)
		}
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	for i, start := range starts[:len(starts)-1] {
		v, ok := named[start]
		if !ok {
			v.Range = gobin.Range{Start: start, End: starts[i+1]}
		}
		switch last := len(variables) - 1; {
		case last >= 0 && start < variables[last].End:
		case last >= 0 && len(named) == 0 && literals[variables[last].Start] && !literals[start] && a.onlySetUp(v.Range):
			variables[last].End = v.End // the rest of the literal is filled in at start-up
		default:
			variables = append(variables, v)
		}
	}
	return variables
}

func (a *analysis) onlySetUp(r gobin.Range) bool {
	uses := a.Uses(r)
	return len(uses) > 0 && !slices.ContainsFunc(uses, func(use gobin.Ref) bool {
		f := a.FuncAt(use.PC)
		return f == nil || f.Name == "main.main" || !atStartUp(f.Name)
	})
}

// addGlobals makes a root of each variable that points to the heap.
func (a *analysis) addGlobals(slots []goruntime.Slot) {
	variables := a.variables(slots)
	find := func(addr uint64) gobin.Variable {
		i, _ := slices.BinarySearchFunc(variables, addr+1, func(v gobin.Variable, addr uint64) int { return cmp.Compare(v.Start, addr) })
		if i > 0 && variables[i-1].Has(addr) {
			return variables[i-1]
		}
		return gobin.Variable{Range: gobin.Range{Start: addr, End: addr + 8}}
	}
	byStart := map[uint64]*root{}
	rootAt := func(addr uint64) *root {
		v := find(addr)
		if byStart[v.Start] == nil {
			byStart[v.Start] = &root{kind: RootGlobal, variable: v}
		}
		return byStart[v.Start]
	}
	for _, slot := range slots {
		if r := rootAt(slot.At); !a.IsVariable(slot.Value) {
			if r.slots = append(r.slots, slot); len(r.slots) == 1 {
				if a.addRoot(r); a.isRuntimes(r.variable) {
					r.rank, r.kind = rankRuntime, RootRuntime
				}
			}
		} else if target := rootAt(slot.Value); target != r && target.referrer == nil {
			target.referrer = &staticPointer{r, slot}
		}
	}
}

// isRuntimes reports whether a variable is part of the runtime's bookkeeping, or of package sync's.
func (a *analysis) isRuntimes(v gobin.Variable) bool {
	pkg := gobin.PackageOf(v.Name)
	if v.Name == "" {
		uses := a.Uses(v.Range)
		if len(uses) == 0 || a.FuncAt(uses[0].PC) == nil {
			return false
		}
		pkg = gobin.PackageOf(a.FuncAt(uses[0].PC).Name) // the first in the code is in its own package
	}
	return pkg == "runtime" || pkg == "sync"
}

// isNamed reports whether a global has a name that its author wrote.
func (r *root) isNamed() bool {
	return r.variable.Name != "" && !strings.Contains(r.variable.Name, "..")
}

// nameOf names a global that has no symbol by the code that uses it: the user's if any, and not just to set it up.
func (a *analysis) nameOf(r *root) string {
	if r.name != "" {
		return r.name
	}
	if r.name = gobin.Short(r.variable.Name); r.isNamed() {
		return r.name
	}
	r.name = "a global"
	best := -1
	for _, use := range a.usesOf(r) {
		frame := a.Nearest(a.StackAt(use.PC))
		if frame == nil {
			continue
		}
		score := 2 * int(a.OriginOf(*frame))
		if !atStartUp(frame.Function) {
			score++
		}
		if score > best {
			best, r.name = score, fmt.Sprintf("global used by %s (%s:%d)", gobin.Short(frame.Function), path.Base(frame.File), frame.Line)
		}
	}
	return r.name
}

func atStartUp(function string) bool {
	_, name, _ := strings.Cut(gobin.Short(function), ".")
	return function == "main.main" || name == "init" || strings.HasPrefix(name, "init.") && !strings.Contains(name, "func") || strings.HasPrefix(name, "map.init")
}

const maxUses = 256

func (a *analysis) usesOf(r *root) []gobin.Ref {
	uses := a.Uses(r.variable.Range)
	return uses[:min(len(uses), maxUses)]
}

// containerAt returns the well-known container that a stripped global is, if the code calls its methods on it, or nil.
func (a *analysis) containerAt(r *root) *wellKnown {
	for _, use := range a.usesOf(r) {
		for _, call := range a.Near(use.PC, 0, 128) {
			known := lookUp(func(k *wellKnown) bool { return call.Call && k.kind == "" && k.isAddedToBy(a.nameAt(call.Target)) })
			if known == nil {
				continue
			}
			if site := a.siteAt(call.PC); site != nil && site.Arguments[0].Base == gobin.Static && site.Arguments[0].Loads == 0 {
				if value, _ := a.evaluate(site.Arguments[0], 0, site.Arguments[0].At); value == r.variable.Start {
					return known
				}
			}
		}
	}
	return nil
}

// hintsOf returns the types that the code names near its uses of a global.
func (a *analysis) hintsOf(r *root) map[*gobin.Type]bool {
	if r.hints == nil {
		r.hints = map[*gobin.Type]bool{}
		for _, use := range a.usesOf(r) {
			a.addHints(r.hints, use.PC, 96)
		}
	}
	return r.hints
}

func (a *analysis) addHints(hints map[*gobin.Type]bool, pc, distance uint64) {
	for _, ref := range a.Near(pc, distance, distance) {
		if !ref.Call {
			hints[a.TypeAt(ref.Target)] = true
		}
	}
}

// hintsFor returns the types that the code names where it handles an object: a global, a closure or a frame.
func (a *analysis) hintsFor(from *view) map[*gobin.Type]bool {
	switch {
	case from.fn != nil:
		if a.hints[from.fn] == nil {
			a.hints[from.fn] = map[*gobin.Type]bool{}
			a.addHints(a.hints[from.fn], from.fn.Start, 16<<10)
		}
		return a.hints[from.fn]
	case from.place.root != nil:
		return a.hintsOf(from.place.root)
	}
	return nil
}
