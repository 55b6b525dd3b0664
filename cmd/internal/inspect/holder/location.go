package holder

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
	"github.com/headroom/headroom/cmd/internal/inspect/graph"
)

// allocations are the profile's samples in one holder, in estimated bytes by bucket.
type allocations struct {
	all     map[*goruntime.Bucket]float64
	storage map[*goruntime.Bucket]float64 // those that grew the holder's own map or slice
}

// isStorage reports whether an object is a part of the map or slice in a place, and not of one of its entries.
func (a *analysis) isStorage(n graph.Node, p *place) bool {
	for hops := 0; hops <= int(roleGroups-roleMap) && n > graph.Top; hops, n = hops+1, a.g.Via(n) {
		if v := a.views[n]; v != nil {
			own := v.place == p.container() || p.isInternal() && slices.Contains(p.sharers, v.place)
			return own && (hops == 0 || a.hasSwissMaps() && v.role >= roleMap && hops <= int(roleGroups-v.role))
		}
	}
	return false
}

// location finds the user's line that puts things in a holder. The surest witness is a sample taken while the holder
// itself grew. Failing that, it is the one call in the code that fits, which also works where nothing is sampled.
func (a *analysis) location(holder *place, seen allocations) *gobin.Frame {
	p, known := holder.container(), holder.wellKnown()
	adds := func(function string) bool {
		return known != nil && slices.ContainsFunc(known.calls, func(part string) bool { return strings.Contains(function, part) })
	}
	witnesses := []func() *gobin.Frame{
		func() *gobin.Frame { return a.heaviest(seen.storage, nil) },
		func() *gobin.Frame { return a.heaviest(seen.all, adds) },
		func() *gobin.Frame { // a function literal is where it is passed
			if r := p.root; r != nil && r.rank == rankTimer && strings.Contains(r.function, ".func") {
				return r.line
			}
			return nil
		},
		func() *gobin.Frame {
			if known == nil {
				return nil
			}
			return a.Nearest(a.StackAt(a.likeliest(a.userCallsOf(adds), p, seen, 0)))
		},
		func() *gobin.Frame { return a.writer(p, seen) },
		func() *gobin.Frame { // where goroutines wait, or a callback begins
			if p.root == nil {
				return nil
			}
			return p.root.line
		},
		func() *gobin.Frame { // the nodes of a list are made where they are linked
			node, _ := p.pointee.(*gobin.Type)
			if !p.linked || node == nil {
				return nil
			}
			nodes := maps.Clone(seen.all)
			maps.DeleteFunc(nodes, func(b *goruntime.Bucket, _ float64) bool { return uint64(b.Size) != roundUp(node.Size) })
			if line := a.heaviest(nodes, nil); line != nil {
				return line
			}
			return a.Nearest(a.StackAt(a.likeliest(a.callsWith(node, goruntime.Allocates), p, seen, closeTie)))
		},
	}
	for _, witness := range witnesses {
		if line := witness(); line != nil && a.OriginOf(*line) == gobin.User {
			return line
		}
	}
	return nil
}

// writer returns the line that adds to the map or slice in a place or, if that is a library's, the user's call of it.
func (a *analysis) writer(p *place, seen allocations) *gobin.Frame {
	call := a.likeliest(a.writers(p.typ), p, seen, closeTie)
	line := a.Nearest(a.StackAt(call))
	if line == nil || a.OriginOf(*line) == gobin.User {
		return line
	}
	library := a.FuncAt(call).Name
	return a.Nearest(a.StackAt(a.likeliest(a.userCallsOf(func(function string) bool { return function == library }), p, seen, closeTie)))
}

// heaviest returns the line that allocated the most, among the stacks that pass through a function if one is given.
func (a *analysis) heaviest(buckets map[*goruntime.Bucket]float64, through func(string) bool) *gobin.Frame {
	var sites Sites
	for b, bytes := range buckets {
		stack := b.Stack
		if through != nil {
			i := slices.IndexFunc(stack, func(f gobin.Frame) bool { return through(f.Function) })
			if i < 0 {
				continue
			}
			stack = stack[i:]
		}
		sites.Add(a.Nearest(stack), nil, int64(bytes))
	}
	if list := sites.List(); len(list) > 0 {
		return &list[0].Frame
	}
	return nil
}

// writers returns the calls that add to a map or a slice of a type.
func (a *analysis) writers(t *gobin.Type) []uint64 {
	if t.Is(reflect.Slice) {
		t = t.Elem()
	} else if !t.Is(reflect.Map) {
		return nil
	}
	return a.callsWith(t, goruntime.Grows)
}

// callsWith returns the calls of some functions that follow a reference to a type's descriptor.
func (a *analysis) callsWith(t *gobin.Type, match func(function string) bool) (calls []uint64) {
	if t == nil || t.Addr == 0 {
		return nil
	}
	uses := a.Uses(gobin.Range{Start: t.Addr, End: t.Addr + 1})
	for _, use := range uses[:min(len(uses), 16*maxUses)] {
		refs := a.Near(use.PC, 0, 128)
		if i := slices.IndexFunc(refs, func(r gobin.Ref) bool { return r.Call }); i >= 0 && match(a.FuncAt(refs[i].Target).Name) {
			calls = append(calls, refs[i].PC)
		}
	}
	return calls
}

// userCallsOf returns the calls of some functions from the user's.
func (a *analysis) userCallsOf(match func(function string) bool) (calls []uint64) {
	if a.userCalls == nil {
		a.userCalls = map[uint64][]uint64{}
		for _, call := range a.UserCalls() {
			a.userCalls[call.Target] = append(a.userCalls[call.Target], call.PC)
		}
	}
	for target, from := range a.userCalls {
		if f := a.FuncAt(target); f != nil && f.Start == target && match(f.Name) {
			calls = append(calls, from...)
		}
	}
	slices.Sort(calls)
	return calls[:min(len(calls), 16*maxUses)]
}

// closeTie is what one good reason to connect a call with a place is worth.
const closeTie = 4

// likeliest returns the call that has the most to do with a place, or 0 if calls in two functions are equal. Unless it is
// the only one, it must have ties worth at least so much.
func (a *analysis) likeliest(calls []uint64, p *place, seen allocations, least int) uint64 {
	allocating := map[string]bool{}
	for b := range seen.all {
		for _, frame := range b.Stack {
			allocating[frame.Function] = true
		}
	}
	var owners []*gobin.Type
	var closure string  // that has captured the place
	var makers []uint64 // the calls that allocate the struct which has it as a field
	for _, step := range p.path() {
		if step.kind == linkField {
			owners = append(owners, step.owner)
		} else if step.kind == linkDynamic && step.parent.typ.Is(reflect.Func) {
			closure = step.name
		}
	}
	if len(owners) > 0 {
		makers = a.callsWith(owners[len(owners)-1], goruntime.Allocates)
	}
	r := p.source()
	uses := a.usesOf(r)
	best, most, draw := uint64(0), -1<<30, false
	for _, call := range calls {
		f, line := a.FuncAt(call), a.Nearest(a.StackAt(call))
		if line == nil || line.File == "<autogenerated>" {
			continue
		}
		ties := 0
		add := func(points int, holds bool) {
			if holds {
				ties += points
			}
		}
		add(2*closeTie, slices.ContainsFunc(uses, func(use gobin.Ref) bool { return f.Has(use.PC) && call-use.PC < 96 }))
		add(closeTie, slices.ContainsFunc(uses, func(use gobin.Ref) bool { return f.Has(use.PC) }))
		add(closeTie, len(owners) == 0 && f.Name == r.function)
		add(closeTie, gobin.Short(f.Name) == closure)
		add(closeTie-1, slices.ContainsFunc(makers, f.Has))
		add(closeTie-1, slices.ContainsFunc(owners, func(t *gobin.Type) bool { return isMethodOf(line.Function, t) }))
		add(closeTie, allocating[line.Function])
		add(1, len(owners) > 0 && owners[len(owners)-1].Package() == gobin.PackageOf(line.Function))
		add(1, len(owners) > 0 && isMethodOf(line.Function, owners[len(owners)-1]))
		if len(calls) > 1 && ties < least {
			continue
		}
		if !atStartUp(line.Function) {
			ties += 2
		}
		switch cmp.Compare(ties, most) {
		case 1:
			best, most, draw = call, ties, false
		case 0:
			draw = draw || a.Nearest(a.StackAt(best)).Function != line.Function
		}
	}
	if draw {
		return 0
	}
	return best
}

func isMethodOf(function string, t *gobin.Type) bool {
	_, name, _ := strings.Cut(t.Name, ".")
	name, _, _ = strings.Cut(name, "[")
	rest, ok := strings.CutPrefix(function, t.Package()+".")
	rest, isOwn := strings.CutPrefix(strings.TrimPrefix(rest, "(*"), name)
	return ok && isOwn && strings.IndexAny(rest, ").[") == 0
}
