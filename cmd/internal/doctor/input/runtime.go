package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/observe/inspected"
)

// runtimeFormat names what is read from the memory of a process, among a Source's formats.
const runtimeFormat = "Go runtime"

var errNoCollection = errors.New("no collection ran between the two samples, so they do not show whether the heap grows; " +
	"give a longer --interval, or use headroom heap --since")

// A goRuntime is that of the process given by PID. Its facts are kept apart until the arguments have been read.
type goRuntime struct {
	in      *reader
	name    string
	process *inspect.Process // nil if it cannot be read
	facts   evidence.Facts
	samples int
	problem error // the first
}

func (in *reader) openRuntime(pid int) *goRuntime {
	g := &goRuntime{in: in, name: fmt.Sprintf("/proc/%d/mem", pid)}
	if in.opts.root == "" { // or the PID is not of this machine
		g.process, g.problem = inspect.Open(pid)
	}
	return g
}

func (g *goRuntime) sample() {
	if g.process == nil {
		return
	}
	g.samples++
	taken := evidence.Snapshot{At: evidence.Origin{Source: fmt.Sprintf("%s#%d", g.name, g.samples)}, Time: time.Now()}
	// The live heap and its profile change only at a collection, and the same twice would pass for a heap that does not grow.
	collected := g.samples == 1
	if figures, err := g.process.Figures(); g.ok(err) {
		before := int64(0)
		if len(g.facts.Runtime) > 0 {
			before = g.facts.Runtime[0].Cycles.Value
		}
		if collected = figures.Collections > before; !collected && g.samples > 1 {
			g.facts.Runtime = nil
			g.ok(errNoCollection)
		}
		g.facts.Runtime = append(g.facts.Runtime, inspected.Stats(figures, taken))
	}
	if collected {
		if profile, err := inspected.Samples(g.process); g.ok(err) {
			g.facts.Heaps = append(g.facts.Heaps, inspected.Heap(profile, taken))
		}
	}
	if groups, err := g.process.Goroutines(); g.ok(err) {
		g.facts.Goroutines = append(g.facts.Goroutines, inspected.Dump(groups, taken))
	}
	if report, err := g.process.Heap(g.in.ctx, inspect.Options{}); g.ok(err) {
		g.facts.Walks = append(g.facts.Walks, evidence.HeapWalk{Snapshot: taken, Live: report.LiveBytes, Holders: report.Holders})
	}
}

func (g *goRuntime) ok(err error) bool {
	g.problem = cmp.Or(g.problem, err)
	return err == nil
}

// finish adds each kind of fact that no URL gave. Two readings of one moment would hide a trend.
func (g *goRuntime) finish() {
	if g.process != nil {
		g.process.Close()
	}
	all, source := g.in.facts, evidence.Source{Name: g.name}
	add := func(lacked, added bool) bool {
		if added {
			source.Formats = []string{runtimeFormat}
		}
		return lacked
	}
	wanted := slices.Contains([]bool{
		add(unlessServed(&all.Runtime, g.facts.Runtime, func(r evidence.RuntimeStats) evidence.Origin { return r.At })),
		add(unlessServed(&all.Heaps, g.facts.Heaps, func(h evidence.HeapProfile) evidence.Origin { return h.At })),
		add(unlessServed(&all.Goroutines, g.facts.Goroutines, func(d evidence.GoroutineDump) evidence.Origin { return d.At })),
	}, true)
	add(unlessServed(&all.Walks, g.facts.Walks, func(w evidence.HeapWalk) evidence.Origin { return w.At }))
	if wanted && g.problem != nil && !errors.Is(g.problem, inspect.ErrExited) { // which the second sample reports
		source.Problem = g.problem.Error()
	}
	if source.Formats != nil || source.Problem != "" {
		all.Sources = append(all.Sources, source)
	}
}

// unlessServed appends to a list that has nothing from a URL.
func unlessServed[T any](list *[]T, more []T, origin func(T) evidence.Origin) (lacked, added bool) {
	if slices.ContainsFunc(*list, func(fact T) bool { return strings.Contains(origin(fact).Source, "://") }) {
		return false, false
	}
	*list = append(*list, more...)
	return true, len(more) > 0
}
