package holder

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
)

// A path with more steps than this after its root is cut down to the last struct of the user's.
const longestPath = 6

// A writing is a path as steps, each with its text in the whole: ".seen", "[]" or " -> children".
type writing struct {
	steps []Step
	texts []string
}

func (w *writing) add(name, text string, p *place) {
	w.steps, w.texts = append(w.steps, Step{Name: name, Type: typeName(p.typ)}), append(w.texts, text)
}

func (w writing) String() string { return strings.TrimPrefix(strings.Join(w.texts, ""), " -> ") }

func typeName(t *gobin.Type) string {
	if t == anInterface {
		return ""
	}
	return strings.ReplaceAll(gobin.ShortType(t.String()), "]uint8", "]byte")
}

// write spells a place's path. If brief, it leaves out a way to the user's type that says nothing to the user.
func (a *analysis) write(p *place, brief bool) (w writing) {
	if p.isPair() {
		return a.writePair(p, brief)
	}
	path := p.path()
	r := path[0].root
	steps := 0
	for _, step := range path[1:] {
		if step.named() == step {
			steps++
		}
	}
	// Which root reaches a shared object first is an accident, unless it is a variable close by. Its type says more.
	start, joint := a.anchor(path), p.region().kind == linkJoint
	if start == 0 {
		start = 1
	} else {
		owner := a.Origin(path[start].owner.Package())
		typeLeads := joint || brief && owner > gobin.Standard && r.count <= 1 // many goroutines or timers are the news
		if steps <= longestPath && (!typeLeads || r.isNamed() && a.Origin(gobin.PackageOf(r.variable.Name)) >= owner) {
			start = 1
		} else if typeLeads {
			r = nil
		}
	}
	if i := slices.IndexFunc(path, a.isUsersClosure); brief && i > 0 && r != nil && r.count <= 1 && !slices.ContainsFunc(path, a.isUsers) {
		r, start = nil, i
	}
	if r != nil {
		w.add(a.nameOf(r), a.nameOf(r), path[0])
	}
	// typed is whether the reader knows the type at this point, and arrow whether a "." would be wrong there.
	typed, arrow, afterField := r != nil && r.isNamed() && start == 1, false, false
	for i, step := range path[start:] {
		switch name := step.name; {
		case step.kind == linkField:
			if owner := step.owner; !typed && owner.Package() != "" && (!afterField || a.Origin(owner.Package()) != gobin.Standard) {
				w.add(typeName(owner), " -> "+typeName(owner), &place{typ: owner})
				arrow = false
			} else if !typed {
				arrow = true
			}
			w.add(name, map[bool]string{false: ".", true: " -> "}[arrow]+name, step)
			typed, arrow, afterField = true, false, true
		case step.kind == linkElement:
			w.add("["+name+"]", "["+name+"]", step)
		case step.kind == linkDynamic && name != "":
			w.add(name, " -> "+name, step)
			typed, arrow, afterField = step.typ != nil, false, step.typ != nil
		case step.kind == linkDynamic:
			afterField = afterField || typed
			typed, arrow = false, true
		case step.kind == linkUnknown:
			typed, afterField = false, false
			if next := slices.IndexFunc(path[start+i+1:], func(q *place) bool { return q.named() == q }); next >= 0 &&
				(path[start+i+1+next].kind == linkField || step.typ.Is(reflect.Func) || step.typ.Is(reflect.Pointer)) {
				continue // the next step has the type
			}
			if name = typeName(step.typ); name == "" {
				name = fmt.Sprintf("word %d", step.offset/8)
			}
			if step.parent.root != nil && step.typ == nil && step.offset <= 0 {
				if step.parent.root.kind == RootGlobal && start+i+1 < len(path) {
					continue // it is the global itself
				}
				name = "a variable"
			}
			w.add(name, " -> "+name, step)
		}
	}
	return w
}

// isUsers reports whether a place is a field or a named global of the user's.
func (a *analysis) isUsers(p *place) bool {
	return p.kind == linkField && a.Origin(p.owner.Package()) == gobin.User ||
		p.root != nil && p.root.isNamed() && a.Origin(gobin.PackageOf(p.root.variable.Name)) == gobin.User
}

func (a *analysis) isUsersClosure(p *place) bool {
	return p.closure != nil && a.Origin(gobin.PackageOf(p.closure.Name)) == gobin.User
}

// anchor returns the index of the field that a long path is best begun at, or 0: the first of the user's in the last
// region that has one.
func (a *analysis) anchor(path []*place) int {
	for _, origin := range []gobin.Origin{gobin.User, gobin.Dependency, gobin.Standard} {
		anchor, steps := 0, 0
		for i := len(path) - 1; i > 0; i-- {
			step := path[i]
			if step.named() == step {
				steps++
			}
			if anchor != 0 && (step.kind == linkJoint || steps > longestPath) {
				break
			}
			if step.kind == linkField && step.owner.Package() != "" && a.Origin(step.owner.Package()) == origin {
				anchor = i
			}
		}
		if anchor != 0 {
			return anchor
		}
	}
	return 0
}

// writePair spells what two places have in common: "main.cache.items and order" within one structure.
func (a *analysis) writePair(p *place, brief bool) writing {
	if !p.isInternal() {
		return a.writeShared(p, brief)
	}
	x, y := a.write(p.sharers[0], brief), a.write(p.sharers[1], brief)
	if x.String() > y.String() {
		x, y = y, x
	}
	same := 0
	for same < min(len(x.texts), len(y.texts))-1 && x.texts[same] == y.texts[same] {
		same++
	}
	rest := func(w writing) string { return strings.TrimPrefix(writing{texts: w.texts[same:]}.String(), ".") }
	w := writing{slices.Clone(x.steps[:same]), slices.Clone(x.texts[:same])}
	w.add(rest(x)+" and "+rest(y), strings.Join(x.texts[same:], "")+" and "+rest(y), p.container())
	return w
}

func (a *analysis) writeShared(p *place, brief bool) (w writing) {
	names := a.sharedBy(p, brief)
	if len(names) > 2 {
		names = []string{names[0], "others"}
	} else if len(names) == 1 { // two that are written alike
		names = append(names, "another")
	}
	name := "shared by " + strings.Join(names, " and ")
	w.add(name, name, p)
	return w
}

// sharedBy returns the paths of a place's sharers: globals first, and then by name.
func (a *analysis) sharedBy(p *place, brief bool) (names []string) {
	for _, global := range []bool{true, false} {
		start := len(names)
		for _, sharer := range p.sharers {
			if (sharer.source().kind == RootGlobal) == global {
				names = append(names, a.write(sharer, brief).String())
			}
		}
		slices.Sort(names[start:])
	}
	return slices.Compact(names)
}

// container returns the place that best stands for p: itself or, of a pair, the collection with the most entries.
func (p *place) container() *place {
	if !p.isPair() {
		return p
	}
	if x, y := p.sharers[0], p.sharers[1]; x.entries >= y.entries {
		return x
	}
	return p.sharers[1]
}
