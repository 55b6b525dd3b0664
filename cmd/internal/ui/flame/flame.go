// Package flame is the flame graph of a page: its data, its section, its style and its script.
package flame

import (
	"cmp"
	"container/heap"
	"encoding/json"
	"slices"

	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

// The bounds on one flame graph. The largest calls are kept, so a profile of any size gives a small page.
const (
	mostCalls    = 2500
	mostCallText = 200 << 10 // bytes of names, as JSON
	longestName  = 300
)

// A Graph is a tree of calls, as the page's script takes it.
type Graph struct {
	Name  string   `json:"name"`
	Note  string   `json:"note"`
	Bytes bool     `json:"bytes"` // or else goroutines
	Texts []string `json:"texts"`
	// A call is its caller, function, file, line, total and own amount. The root is first; a caller precedes its
	// calls, and a larger call a smaller one. Function and file are indexes of Texts.
	Calls [][6]int64 `json:"calls"`
}

// A Frame is one call, or one step of a path.
type Frame = struct {
	Function, File string
	Line           int
}

// A Sample is a stack, the innermost call first, and its weight.
type Sample[F ~Frame] struct {
	Stack  []F
	Amount int64
}

// Append adds the graph of the samples whose amount is above zero, if there are any. It may change samples.
func Append[F ~Frame](graphs []Graph, name, note string, bytes bool, samples []Sample[F]) []Graph {
	samples = slices.DeleteFunc(samples, func(s Sample[F]) bool { return s.Amount <= 0 })
	if len(samples) == 0 {
		return graphs
	}
	for i, s := range samples { // this frame only marks the start of a goroutine
		if n := len(s.Stack); n > 1 && Frame(s.Stack[n-1]).Function == "runtime.goexit" {
			samples[i].Stack = s.Stack[:n-1]
		}
	}
	g := Graph{Name: name, Note: tty.Safe(note), Bytes: bytes}
	grow(&g, samples)
	return append(graphs, g)
}

// Label returns a name as a graph has it.
func Label(name string) string { return tty.Safe(tty.Shorten(name, longestName)) }

// A branch is the stacks that share their outermost depth calls.
type branch[F ~Frame] struct {
	caller, depth int
	stacks        []Sample[F]
	total         int64
	frame         Frame // of the heaviest stack, which gives the line
	heaviest      int64
}

// branches is a heap with the largest on top.
type branches[F ~Frame] []*branch[F]

func (b branches[F]) Len() int      { return len(b) }
func (b branches[F]) Swap(i, j int) { b[i], b[j] = b[j], b[i] }
func (b branches[F]) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(b[j].total, b[i].total), cmp.Compare(b[i].caller, b[j].caller),
		cmp.Compare(b[i].frame.Function, b[j].frame.Function)) < 0
}
func (b *branches[F]) Push(x any) { *b = append(*b, x.(*branch[F])) }
func (b *branches[F]) Pop() any {
	last := len(*b) - 1
	popped := (*b)[last]
	(*b)[last], *b = nil, (*b)[:last]
	return popped
}

// grow opens the largest branch first, so that the whole tree of a huge profile is never built.
func grow[F ~Frame](f *Graph, stacks []Sample[F]) {
	root := &branch[F]{caller: -1, stacks: stacks, frame: Frame{Function: "all"}}
	for _, w := range stacks {
		root.total += w.Amount
	}
	indexes, spent := map[string]int64{}, 0
	index := func(text string) int64 {
		if _, known := indexes[text]; !known {
			safe := Label(text)
			encoded, _ := json.Marshal(safe) // a string always can be
			indexes[text], spent, f.Texts = int64(len(f.Texts)), spent+len(encoded), append(f.Texts, safe)
		}
		return indexes[text]
	}
	open := &branches[F]{root}
	for open.Len() > 0 && len(f.Calls) < mostCalls && spent < mostCallText {
		b := heap.Pop(open).(*branch[F])
		callees, own := b.split(len(f.Calls))
		for _, callee := range callees {
			heap.Push(open, callee)
		}
		f.Calls = append(f.Calls, [6]int64{
			int64(b.caller), index(cmp.Or(b.frame.Function, "unknown")), index(b.frame.File), int64(b.frame.Line), b.total, own,
		})
	}
	if open.Len() > 0 {
		f.Note += " The smallest calls are left out, and search does not find them."
	}
}

// split groups a branch's stacks by their next call. The amount of those that end here is its own.
func (b *branch[F]) split(index int) (callees map[string]*branch[F], own int64) {
	callees = map[string]*branch[F]{}
	for _, w := range b.stacks {
		if len(w.Stack) <= b.depth {
			own += w.Amount
			continue
		}
		frame := Frame(w.Stack[len(w.Stack)-1-b.depth])
		callee := callees[frame.Function]
		if callee == nil {
			callee = &branch[F]{caller: index, depth: b.depth + 1}
			callees[frame.Function] = callee
		}
		callee.stacks, callee.total = append(callee.stacks, w), callee.total+w.Amount
		if w.Amount > callee.heaviest {
			callee.frame, callee.heaviest = frame, w.Amount
		}
	}
	return callees, own
}
