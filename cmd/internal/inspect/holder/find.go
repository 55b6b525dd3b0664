package holder

import (
	"cmp"
	"context"
	"slices"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
	"github.com/headroom/headroom/cmd/internal/inspect/graph"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// Options are those of [Find].
type Options struct {
	Room      func() int64 // the most memory that the graph may take, once the roots have been read
	Spill     graph.Spill
	Cache     int      // bytes of the heap to keep at hand; 0 for plenty
	Registers []uint64 // of the threads, if they are paused
	Progress  func(phase string, done, total int64)
}

// A Result is one walk of a heap.
type Result struct {
	Bytes, Objects int64
	Holders        []Holder // the largest first
	Crowds         []*goruntime.Crowd
}

type analysis struct {
	*goruntime.Heap
	g   *graph.Graph
	mem *memory.Cache

	roots  []*root
	lost   *root // stands in for a path that is too long
	crowds []*goruntime.Crowd

	places    []*place
	made      int
	views     map[graph.Node]*view
	guessed   map[graph.Node]*gobin.Type
	hints     map[*gobin.Func]map[*gobin.Type]bool
	fitBudget int

	code
	spans    []goruntime.Span
	profile  *goruntime.Profile // nil if it was not found
	active   map[string]bool
	structs  map[string][]uint64 // some values of each type that the paths have passed through, by typeKey
	closures map[uint64][]uint64 // by their code
}

// Find walks a heap. It builds the graph, puts its heavy nodes in places, decides in which of those the memory gathers,
// charges every object to one, and describes them.
func Find(ctx context.Context, heap *goruntime.Heap, options Options) (*Result, error) {
	a := &analysis{Heap: heap, views: map[graph.Node]*view{}, guessed: map[graph.Node]*gobin.Type{}, hints: map[*gobin.Func]map[*gobin.Type]bool{}}
	a.structs, a.sources = map[string][]uint64{}, map[uint64]source{}
	options.Progress("reading the roots", 0, 0)
	if err := a.readRoots(ctx, options.Registers); err != nil {
		return nil, err
	}
	spans, free := a.Spans()
	profile, _ := a.Profile() // without it there are no sites
	a.spans, a.profile = spans, profile
	finalizers, samples := a.Specials(spans, profile)
	for _, f := range finalizers {
		a.addCallback(rankFinalizer, map[bool]string{false: "finalizers", true: "cleanups"}[f.Cleanups], f.Func, f.Count).slots = f.Slots
	}
	var err error
	a.g, err = graph.Build(ctx, graph.Input{Heap: heap, Spans: spans, Free: free, Roots: a.graphRoots(), Room: options.Room(), Spill: options.Spill, Progress: options.Progress})
	if err != nil {
		return nil, err
	}
	defer a.g.Close()

	options.Progress("naming the holders", 0, 0)
	a.mem = memory.NewCache(a.Memory(), cmp.Or(options.Cache, 4<<20))
	if a.explore(ctx); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	byLabel := a.divide()
	result := &Result{Crowds: a.crowds}
	for _, p := range byLabel[1:] {
		result.Bytes, result.Objects = result.Bytes+p.Bytes, result.Objects+p.Objects
	}
	least := max(result.Bytes/listedShare, leastListed)
	places := a.settle(slices.Clone(byLabel[1:]), least)
	result.Holders = a.describeAll(ctx, places, least, a.allocationsOf(samples, profile, byLabel))
	return result, ctx.Err()
}

func (a *analysis) allocationsOf(samples []goruntime.Sample, profile *goruntime.Profile, byLabel []*place) map[*place]allocations {
	buckets, seen := map[uint64]*goruntime.Bucket{}, map[*place]allocations{}
	for _, sample := range samples {
		o := a.g.Find(sample.Addr)
		if o.Node == 0 || a.g.LabelOf(o.Node) == 0 {
			continue
		}
		b, p := buckets[sample.Bucket], byLabel[a.g.LabelOf(o.Node)].final()
		if b == nil {
			b = new(profile.Bucket(sample.Bucket))
			buckets[sample.Bucket] = b
		}
		if seen[p].all == nil {
			seen[p] = allocations{map[*goruntime.Bucket]float64{}, map[*goruntime.Bucket]float64{}}
		}
		bytes := float64(b.Size) * profile.Weight(b.Size)
		if seen[p].all[b] += bytes; b.Grows && a.isStorage(o.Node, p) {
			seen[p].storage[b] += bytes
		}
	}
	return seen
}
