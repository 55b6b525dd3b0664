package holder

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
	"github.com/headroom/headroom/cmd/internal/inspect/graph"
)

// The ranks of roots. Globals and goroutines share what both reach. Each later rank holds only what no earlier one does:
// a timer does not share a context with the parent that also has it, nor the runtime's list of pools a whole server.
const (
	rankGlobal = iota
	rankGoroutine
	rankTimer
	rankGuess // registers, and goroutines that are at work
	rankFinalizer
	rankRuntime
)

// A root is a global variable, or all the goroutines, timers or finalizers of one function.
type root struct {
	rank  int
	kind  string
	slots []goruntime.Slot
	owned []uint64
	place *place

	variable gobin.Variable // of a global; stripped, it has no name and its bounds are guessed
	referrer *staticPointer // to a global that the compiler made for a literal
	function string         // of goroutines, timers or finalizers
	entry    uint64         // of that function, if it is a callback
	line     *gobin.Frame   // where they are, or the function begins
	count    int64
	polling  int64 // of those goroutines, how many wait for the network
	unit     string
	name     string
	view     *view
	hints    map[*gobin.Type]bool
}

type staticPointer struct {
	from *root
	slot goruntime.Slot
}

func (a *analysis) addRoot(r *root) *root {
	if r.place == nil {
		r.place = a.newPlace(nil, link{})
		r.place.root = r
	}
	a.roots = append(a.roots, r)
	return r
}

// readRoots reads them before the list of spans, so that what they point to is in it.
func (a *analysis) readRoots(ctx context.Context, registers []uint64) (err error) {
	slots, err := a.Globals()
	if err != nil {
		return err
	}
	a.addGlobals(slots)
	own := a.addRoot(&root{rank: rankRuntime, kind: RootRuntime, name: "the runtime", owned: a.Records()})
	a.lost = a.addRoot(&root{rank: rankRuntime, kind: RootShared, name: "far from any root"})
	if a.crowds, err = a.Goroutines(ctx, true); err != nil {
		return err
	}
	a.addGoroutines(own)
	running := a.addRoot(&root{rank: rankGuess, kind: RootGoroutine, name: "running goroutines"})
	for _, value := range registers {
		running.slots = append(running.slots, goruntime.Slot{Value: value})
	}
	for _, timers := range a.Timers() {
		r := a.addCallback(rankTimer, "timers", timers.Func, len(timers.Records))
		if r.function == "time.sendTime" {
			if r.name = "timers with a channel"; timers.Periodic {
				r.name, r.unit = "tickers", "tickers"
			}
		}
		for _, addr := range timers.Records {
			r.slots = append(r.slots, goruntime.Slot{Value: addr})
		}
	}
	return nil
}

func (a *analysis) addCallback(rank int, unit string, f *gobin.Func, count int) *root {
	r := &root{rank: rank, kind: RootRuntime, name: "weak pointers", count: int64(count), unit: unit}
	if f != nil {
		r.function, r.entry, r.line = f.Name, f.Start, a.FrameAt(f.Start)
		r.name = unit + " that call " + gobin.Short(strings.TrimSuffix(f.Name, "-fm"))
	}
	return a.addRoot(r)
}

// addGoroutines groups them by the user's function that they began in or, as with a server's, are in.
func (a *analysis) addGoroutines(own *root) {
	exact, guessed, largest := map[string]*root{}, map[string]*root{}, map[*root]int{}
	for _, c := range a.crowds {
		function, line := c.Start, a.Nearest(c.Stack)
		if line != nil && a.Origin(gobin.PackageOf(function)) != gobin.User && a.OriginOf(*line) == gobin.User {
			function = line.Function
		}
		name := "goroutine " + gobin.Short(function)
		if known := knownGoroutines(function); known != nil {
			name = known.name
		}
		r := exact[name]
		if c.System {
			r = own
		} else if r == nil {
			r = a.addRoot(&root{rank: rankGoroutine, kind: RootGoroutine, name: name, function: function, unit: "goroutines"})
			exact[name], guessed[name] = r, a.addRoot(&root{rank: rankGuess, kind: RootGoroutine, place: r.place})
		}
		holds := r
		if !c.System && isAtWork(c.State) {
			holds = guessed[name]
		}
		holds.slots, r.owned = append(holds.slots, c.Slots...), append(r.owned, c.Records...)
		if !c.System {
			guessed[name].slots = append(guessed[name].slots, c.Guesses...)
			if c.State == "IO wait" {
				r.polling += int64(c.Count)
			}
			if r.count += int64(c.Count); c.Count > largest[r] {
				r.line, largest[r] = line, c.Count
			}
		}
		c.Slots, c.Guesses, c.Records = nil, nil, nil
	}
}

// isAtWork reports whether a goroutine was only interrupted. It has in hand the map that it is adding to, for a moment,
// and that does not make the map shared.
func isAtWork(state string) bool {
	return state == "runnable" || state == "preempted" || strings.HasPrefix(state, "GC assist")
}

// graphRoots puts the roots in order of rank, so that root i is node FirstRoot+i.
func (a *analysis) graphRoots() []graph.Root {
	slices.SortStableFunc(a.roots, func(x, y *root) int { return cmp.Compare(x.rank, y.rank) })
	roots := make([]graph.Root, len(a.roots))
	for i, r := range a.roots {
		roots[i] = graph.Root{Rank: r.rank, Yields: r.rank > rankGoroutine, Guessed: r.rank == rankGuess, Owned: r.owned}
		roots[i].Pointers = make([]uint64, len(r.slots))
		for j, slot := range r.slots {
			roots[i].Pointers[j] = slot.Value
		}
	}
	return roots
}

// rootOf returns the root of a node, or nil for an object.
func (a *analysis) rootOf(n graph.Node) *root {
	if i := int(n) - int(graph.FirstRoot); i >= 0 && i < len(a.roots) {
		return a.roots[i]
	}
	return nil
}
