package holder

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
	"github.com/headroom/headroom/cmd/internal/inspect/graph"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// follow gives a view to each of some nodes, and to those on the way to them. The graph keeps no offsets, so each object
// on the way is read again to see which of its pointers leads on.
func (a *analysis) follow(ctx context.Context, nodes []graph.Node, maxHops int) {
	below := map[graph.Node][]graph.Node{}
	wanted := map[graph.Node]bool{}
	var tops, far []graph.Node
	for _, n := range nodes {
		var chain []graph.Node
		for ; n > graph.Top && !wanted[n] && a.views[n] == nil && a.rootOf(n) == nil && len(chain) < maxHops; n = a.g.Via(n) {
			chain = append(chain, n)
		}
		switch r := a.rootOf(n); {
		case r != nil:
			a.views[n] = a.rootView(r, 0)
		case !wanted[n] && a.views[n] == nil:
			far = append(far, chain[:min(len(chain), 1)]...)
			continue
		}
		if !wanted[n] && len(below[n]) == 0 && len(chain) > 0 {
			tops = append(tops, n)
		}
		for _, next := range slices.Backward(chain) {
			below[n], wanted[next], n = append(below[n], next), true, next
		}
	}
	for ; len(tops) > 0 && ctx.Err() == nil; tops = tops[1:] {
		n := tops[0]
		slots := a.slotsTo(n, below[n])
		for _, next := range below[n] {
			slot, ok := slots[next]
			if a.views[next] == nil && ok {
				a.views[next] = a.hop(a.views[n], slot, a.g.Dominator(next) != n)
			} else if a.views[next] == nil {
				a.views[next] = a.moved(a.views[n], next)
			}
			if len(below[next]) > 0 {
				tops = append(tops, next)
			}
		}
	}
	a.placeFar(far, slices.Sorted(maps.Keys(wanted)))
}

// placeFar gives views to nodes whose paths are too long to follow. One in the middle of a list that is linked both ways
// is like those near the ends, which have its size and its dominator. Any other begins afresh.
func (a *analysis) placeFar(far, near []graph.Node) {
	if len(far) == 0 {
		return
	}
	type likeness struct {
		dominator graph.Node
		size      uint64
	}
	likenessOf := func(n graph.Node) likeness { return likeness{a.g.Dominator(n), a.g.Object(n).Span.Size} }
	models := map[likeness]*view{}
	for _, n := range near {
		if v := a.views[n]; v != nil && a.g.Dominator(n) > graph.Top && (v.role == roleInternal || v.place.linked) {
			models[likenessOf(n)] = v
		}
	}
	for _, n := range far {
		start := a.start(a.g.Object(n))
		if model := models[likenessOf(n)]; a.views[n] == nil && model != nil {
			a.views[n] = &view{place: model.place, role: model.role, addr: start, typ: model.typ}
		} else if a.views[n] == nil {
			a.views[n] = a.hop(a.rootView(a.lost, 0), goruntime.Slot{Value: start}, true)
		}
	}
}

// moved returns the view of an object whose referrer no longer points to it.
func (a *analysis) moved(from *view, n graph.Node) *view {
	slot := goruntime.Slot{Value: a.start(a.g.Object(n))}
	if from.role >= roleMap && from.role < roleGroups {
		return a.mapPart(from, slot)
	}
	w := word{place: from.place}
	if from.role == roleElements || from.role == roleGroups {
		w.place = a.child(w.place, link{kind: linkElement})
	} else {
		w.place = a.child(w.place, link{kind: linkDynamic})
	}
	w.typ, _ = a.guess(slot, from)
	return a.enter(w, slot)
}

// rootView returns the view of a root. A literal that the compiler made a global of is seen through what points to it.
func (a *analysis) rootView(r *root, depth int) *view {
	if r.view != nil {
		return r.view
	}
	if r.place == nil {
		r.place = a.newPlace(nil, link{})
		r.place.root = r
	}
	switch {
	case r.variable.Size() == 0:
		r.view = &view{place: r.place, role: roleRoot}
		r.place.known = knownRoot(r.place.root)
	case r.isNamed():
		r.view = &view{place: r.place, addr: r.variable.Start, typ: a.TypeOfGlobal(r.variable.Name)}
	case r.referrer != nil && depth < 4:
		v := a.hop(a.rootView(r.referrer.from, depth+1), r.referrer.slot, false)
		if v.typ == nil && v.role == roleValue && len(r.slots) > 0 {
			v.typ = a.guessLiteral(r, v)
		}
		if r.view == nil {
			if r.view = v; v.place.source() != r {
				r.place.into = v.place
			}
		}
	default:
		r.view = &view{place: r.place, addr: r.variable.Start}
		if known := a.containerAt(r); known != nil {
			if r.place.known = known; known.types != nil {
				r.view.typ = &gobin.Type{Name: known.types[0], Kind: reflect.Struct, Size: r.variable.Size()}
			} else {
				r.place.owners = []uint64{r.variable.Start}
			}
		}
	}
	return r.view
}

// slotsTo finds a pointer from a node to each of some others.
func (a *analysis) slotsTo(n graph.Node, targets []graph.Node) map[graph.Node]goruntime.Slot {
	found := make(map[graph.Node]goruntime.Slot, len(targets))
	wanted := make(map[graph.Node]bool, len(targets))
	for _, target := range targets {
		wanted[target] = true
	}
	if r := a.rootOf(n); r != nil {
		// A pointer is passed down through many frames. The user's outermost knows it best.
		telling := func(slot goruntime.Slot) bool {
			f := a.FuncAt(slot.PC)
			return f != nil && a.Origin(gobin.PackageOf(f.Name)) == gobin.User
		}
		for _, slot := range r.slots {
			if target := a.g.Find(slot.Value).Node; wanted[target] {
				if _, ok := found[target]; !ok || telling(slot) {
					found[target] = slot
				}
			}
		}
		return found
	}
	var changed []goruntime.Slot
	a.eachPointer(a.g.Object(n), func(slot goruntime.Slot) bool {
		if slot.Value == 0 {
			return true
		}
		target := a.g.Find(slot.Value).Node
		if wanted[target] {
			found[target] = slot
			delete(wanted, target)
		} else if len(changed) < 64 && (target == 0 || a.g.Via(target) != n && a.g.Dominator(target) != graph.Top) {
			changed = append(changed, slot)
		}
		return len(wanted) > 0
	})
	// A slice has grown or a list has a new head. If one pointer has changed to lead into the heap, it is that one.
	if changed = slices.DeleteFunc(changed, func(slot goruntime.Slot) bool {
		_, inHeap := a.SpanAt(slot.Value)
		return len(wanted) != 1 || !inHeap
	}); len(changed) == 1 {
		for target := range wanted {
			found[target] = goruntime.Slot{At: changed[0].At, Value: a.start(a.g.Object(target))}
		}
	}
	return found
}

// eachPointer calls visit with the words of an object that are pointers, nil or not, until it returns false.
func (a *analysis) eachPointer(o graph.Object, visit func(goruntime.Slot) bool) {
	const chunk = 128 << 10
	s := o.Span
	for offset := uint64(0); s.Pointers && offset < s.Bytes(); offset += chunk {
		data := make(memory.Bytes, min(chunk, s.Bytes()-offset))
		a.mem.Read(s.Base+offset, data)
		mask, base := a.Pointers(nil, s, offset, data), s.Base+offset
		for at := max(o.Addr, base); at < min(o.Addr+s.Size, base+uint64(len(data))); at += 8 {
			if mask.Has((at-base)/8) && !visit(goruntime.Slot{At: at, Value: data.Uint(at-base, 8)}) {
				return
			}
		}
	}
}

// explore puts each heavy node in a place, and with it the light ones that a heavy struct's own fields point to.
func (a *analysis) explore(ctx context.Context) {
	heavy := a.g.Heavy()
	nodes := slices.Sorted(maps.Keys(heavy))
	a.follow(ctx, nodes, 2*graph.MaxDepth)
	for _, n := range nodes {
		v := a.views[n]
		if ctx.Err() != nil { // or else each has a view
			return
		}
		v.place.estimate += int64(heavy[n])
		if above := a.views[a.g.Dominator(n)]; above != nil {
			above.place.estimate -= int64(heavy[n])
		}
		r := a.rootOf(n)
		if r == nil {
			v.place.nodes = append(v.place.nodes, n)
		}
		if v.role != roleValue || v.typ == nil || len(v.place.instances) > fewEntries {
			continue
		}
		field := func(slot goruntime.Slot) bool {
			target := a.g.Find(slot.Value).Node
			if shared := a.views[target]; shared != nil && a.g.Dominator(target) != n {
				a.adopt(shared.place.region(), v, slot)
			} else if _, isHeavy := heavy[target]; target != 0 && !isHeavy && a.g.Dominator(target) == n && a.g.Via(target) == n {
				w := a.locate(v, slot)
				if w.place.typ == nil {
					w.place.typ = w.typ
				}
				w.place.nodes = append(w.place.nodes, target)
			}
			return true
		}
		if r == nil {
			a.eachPointer(a.g.Object(n), field)
			continue
		}
		for _, slot := range r.slots {
			field(slot)
		}
	}
}

// adopt moves a shared object under a field of the user's that points to it, if its own path says nothing of the user's.
func (a *analysis) adopt(joint *place, from *view, slot goruntime.Slot) {
	if !joint.standsAlone() || slices.ContainsFunc(joint.path(), a.isUsers) {
		return
	}
	if w := a.locate(from, slot); a.isUsers(w.place) && !w.place.isBelow(joint) {
		joint.parent = w.place
	}
}
