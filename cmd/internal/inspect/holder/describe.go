package holder

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/graph"
)

// describeAll lists the places that have at least so many bytes, and sums the others by their kind of root.
func (a *analysis) describeAll(ctx context.Context, places []*place, least int64, seen map[*place]allocations) []Holder {
	slices.SortFunc(places, func(x, y *place) int { return cmp.Compare(x.order, y.order) })
	var listed []*place
	var samples []graph.Node
	holders, rests, paths := []Holder{}, map[string]*Holder{}, map[string]int{}
	for _, p := range places {
		if p.Bytes >= least {
			holders, listed, samples = append(holders, a.describe(p, seen[p])), append(listed, p), append(samples, p.Samples...)
			continue
		}
		kind := p.rootKind()
		if rests[kind] == nil {
			name := map[string]string{
				RootGlobal: "other globals", RootGoroutine: "other goroutines", RootRuntime: "other parts of the runtime", RootShared: "other shared memory",
			}[kind]
			rests[kind] = &Holder{Path: name, Root: kind, Rest: true, Steps: []Step{{Name: name}}, AllocatedAt: []Site{}}
		}
		rests[kind].Bytes += p.Bytes
		rests[kind].Objects += p.Objects
	}
	bySize := slices.Clone(listed) // since only so much code is decoded
	slices.SortStableFunc(bySize, func(x, y *place) int { return cmp.Compare(y.Bytes, x.Bytes) })
	for _, p := range bySize {
		if ctx.Err() == nil {
			holders[slices.Index(listed, p)].Location = a.location(p, seen[p])
		}
	}
	// This comes last, since to look at samples adds to the counts of places.
	a.follow(ctx, samples, graph.MaxDepth/4)
	for i, p := range listed {
		h := &holders[i]
		a.describeContents(p, h)
		if paths[h.Path]++; paths[h.Path] > 1 {
			suffix := fmt.Sprintf(" (%d)", paths[h.Path])
			h.Path += suffix
			h.Steps[len(h.Steps)-1].Name += suffix
		}
	}
	for _, rest := range rests {
		holders = append(holders, *rest)
	}
	slices.SortFunc(holders, func(x, y Holder) int { return cmp.Or(cmp.Compare(y.Bytes, x.Bytes), cmp.Compare(x.Path, y.Path)) })
	return holders
}

// isShared reports whether the memory in p would stay if any one path to it were cut.
func (p *place) isShared() bool {
	if p.isPair() {
		return !p.isInternal()
	}
	return p.kind == linkJoint && slices.ContainsFunc(p.sharers, func(other *place) bool { return other.region() != p.sharers[0].region() })
}

func (p *place) rootKind() string {
	if p.isShared() {
		return RootShared
	}
	return p.container().source().kind
}

func (a *analysis) describe(p *place, seen allocations) Holder {
	c := p.container()
	h := Holder{Root: p.rootKind(), Bytes: p.Bytes, Objects: p.Objects}
	write := a.write
	if p.isShared() {
		h.SharedBy, write = a.sharedBy(p, false), a.writeShared
	}
	w := write(p, false)
	h.Path, h.Steps = w.String(), w.steps
	if name := write(p, true).String(); name != h.Path {
		h.Name = name
	}
	switch {
	case p.isPair() && p.isShared():
	case c.root != nil && c.root.count > 0:
		h.Count, h.Unit = c.root.count, c.root.unit
	case c.collection && c.entries > 0 && !c.linked:
		h.Type, h.Count, h.Unit = typeName(c.typ), c.entries, map[bool]string{true: "entries", false: "elements"}[c.typ.Is(reflect.Map)]
	default:
		h.Type = typeName(c.typ)
	}
	if known := p.wellKnown(); known != nil {
		if h.Kind, h.What, h.Cure = known.kind, known.what, known.cure; h.Count > 0 {
			h.Unit = cmp.Or(known.unit, h.Unit)
		}
	}

	// The samples are a Poisson process, so their sum can pass the holder's exact size.
	var sites Sites
	total := 0.0
	for _, bytes := range seen.all {
		total += bytes
	}
	for b, bytes := range seen.all {
		sites.Add(a.Nearest(b.Stack), b.Stack, int64(bytes*min(1, float64(p.Bytes)/total)))
	}
	h.AllocatedAt = sites.List()
	return h
}

// describeContents looks at a holder's samples, to tell if it pins arrays and what it holds if it has no type itself.
func (a *analysis) describeContents(p *place, h *Holder) {
	const leastPinned, pinnedShare = 512, 8
	pinned, types := 0, map[string]int{}
	for _, n := range p.Samples {
		v := a.views[n]
		if v == nil {
			continue
		}
		if size := a.g.Object(n).Span.Size; v.used > 0 && size >= leastPinned && v.used <= size/pinnedShare {
			pinned++
		}
		// The user's own type says more than the bytes that it points to.
		name := typeName(v.place.typ)
		for _, step := range v.place.path() {
			if t, ok := step.pointee.(*gobin.Type); ok && a.Origin(t.Package()) == gobin.User && !step.standsAlone() && !p.container().isBelow(step) {
				name = "*" + typeName(t)
				break
			}
		}
		if !strings.HasPrefix(name, "*runtime.") {
			types[name]++
		}
	}
	if pinned > len(p.Samples)/2 && h.Kind == "" {
		h.Kind, h.What, h.Cure = pinnedArray.kind, pinnedArray.what, pinnedArray.cure
	}
	for name, count := range types {
		if count > len(p.Samples)/2 && h.Type == "" {
			h.Type = name
		}
	}
}
