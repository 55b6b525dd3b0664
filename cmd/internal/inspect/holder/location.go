package holder

import (
	"reflect"
	"slices"
	"sync"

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

// location finds the user's line that puts things in a holder, which may be two containers of the same entries.
func (a *analysis) location(holder *place, seen allocations) *gobin.Frame {
	p := holder.container()
	line := a.lineOf(p, p.wellKnown(), seen)
	for _, other := range holder.sharers {
		if line == nil && other != p && holder.isPair() && (holder.isInternal() || other.wellKnown() != nil) {
			line = a.lineOf(other, other.wellKnown(), seen)
		}
	}
	return line
}

// lineOf asks its witnesses in turn. The surest is a sample taken while the place was being added to. Failing that, it is
// the call in the code that leads to it, which also works where nothing is sampled.
func (a *analysis) lineOf(p *place, known *wellKnown, seen allocations) *gobin.Frame {
	search := sync.OnceValue(func() *search { return a.newSearch(p, known, seen) })
	var callers []suspect
	witnesses := []func() *gobin.Frame{
		func() *gobin.Frame {
			if known == nil || known.calls == nil {
				return nil
			}
			callers = search().callersOf(known)
			return a.heaviest(seen.all, func(b *goruntime.Bucket) gobin.Stack {
				// A call that does no harm may be the one that grows the runtime's timers, or a parent's children.
				i := slices.IndexFunc(b.Stack, func(f gobin.Frame) bool { return known.isAddedToBy(f.Function) })
				if i < 0 || b.Grows {
					return nil
				}
				// A connection outlives the request that dialled it, and is then left open by another.
				if line := a.Nearest(b.Stack[i:]); known.goroutines != nil && line != nil &&
					slices.ContainsFunc(search().releasing, func(f *gobin.Frame) bool { return f != nil && *f == *line }) {
					return nil
				}
				return slices.DeleteFunc(slices.Clone(b.Stack[i:]), func(f gobin.Frame) bool { return search().helpers[f] })
			})
		},
		func() *gobin.Frame {
			if len(callers) == 0 {
				return nil
			}
			return search().likeliest(callers)
		},
		func() *gobin.Frame {
			if !p.collection && len(p.instances) > 1 { // many buffers are contents, however they were grown
				return nil
			}
			return a.heaviest(seen.storage, func(b *goruntime.Bucket) gobin.Stack { return b.Stack })
		},
		func() *gobin.Frame {
			if !p.typ.Is(reflect.Map) && !p.typ.Is(reflect.Slice) || known != nil && known.fields != nil {
				return nil
			}
			return search().writer()
		},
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
			if line := a.heaviest(seen.all, func(b *goruntime.Bucket) gobin.Stack {
				if uint64(b.Size) != roundUp(node.Size) {
					return nil
				}
				return b.Stack
			}); line != nil {
				return line
			}
			makers := a.callsWith(node, goruntime.Allocates)
			var suspects []suspect
			for _, pc := range search().shortlist(makers) {
				suspects = append(suspects, suspect{pc: pc, alone: len(makers) == 1})
			}
			return search().likeliest(suspects)
		},
	}
	for _, witness := range witnesses {
		if line := witness(); line != nil && a.OriginOf(*line) == gobin.User {
			return line
		}
	}
	return nil
}

// heaviest returns the line that allocated the most, going by a part of each stack, which may be empty.
func (a *analysis) heaviest(buckets map[*goruntime.Bucket]float64, part func(*goruntime.Bucket) gobin.Stack) *gobin.Frame {
	var sites Sites
	for b, bytes := range buckets {
		sites.Add(a.Nearest(part(b)), nil, int64(bytes))
	}
	if list := sites.List(); len(list) > 0 {
		return &list[0].Frame
	}
	return nil
}
