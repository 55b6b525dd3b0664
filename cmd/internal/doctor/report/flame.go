package report

import (
	"cmp"
	"container/heap"
	"encoding/json"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

// The bounds on one flame graph. The largest calls are kept, so a profile of any size gives a small page.
const (
	mostCalls    = 2500
	mostCallText = 200 << 10 // bytes of names, as JSON
	longestName  = 300
)

// A flame is a tree of calls, as the page's script takes it.
type flame struct {
	Name  string   `json:"name"`
	Note  string   `json:"note"`
	Bytes bool     `json:"bytes"` // or else goroutines
	Texts []string `json:"texts"`
	// A call is its caller, function, file, line, total and own amount. The root is first; a caller precedes its
	// calls, and a larger call a smaller one. Function and file are indexes of Texts.
	Calls [][6]int64 `json:"calls"`
}

// A weighted stack has an amount above zero.
type weighted struct {
	stack  evidence.Stack
	amount int64
}

// A branch is the stacks that share their outermost depth calls.
type branch struct {
	caller, depth int
	stacks        []weighted
	total         int64
	frame         evidence.Frame // of the heaviest stack, which gives the line
	heaviest      int64
}

// branches is a heap with the largest on top.
type branches []*branch

func (b branches) Len() int      { return len(b) }
func (b branches) Swap(i, j int) { b[i], b[j] = b[j], b[i] }
func (b branches) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(b[j].total, b[i].total), cmp.Compare(b[i].caller, b[j].caller),
		cmp.Compare(b[i].frame.Function, b[j].frame.Function)) < 0
}
func (b *branches) Push(x any) { *b = append(*b, x.(*branch)) }
func (b *branches) Pop() any {
	last := len(*b) - 1
	popped := (*b)[last]
	(*b)[last], *b = nil, (*b)[:last]
	return popped
}

// grow opens the largest branch first, so that the whole tree of a huge profile is never built.
func (f *flame) grow(stacks []weighted) {
	root := &branch{caller: -1, stacks: stacks, frame: evidence.Frame{Function: "all"}}
	for _, w := range stacks {
		root.total += w.amount
	}
	indexes, spent := map[string]int64{}, 0
	index := func(text string) int64 {
		if _, known := indexes[text]; !known {
			safe := tty.Safe(tty.Shorten(text, longestName))
			encoded, _ := json.Marshal(safe) // a string always can be
			indexes[text], spent, f.Texts = int64(len(f.Texts)), spent+len(encoded), append(f.Texts, safe)
		}
		return indexes[text]
	}
	open := &branches{root}
	for open.Len() > 0 && len(f.Calls) < mostCalls && spent < mostCallText {
		b := heap.Pop(open).(*branch)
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
func (b *branch) split(index int) (callees map[string]*branch, own int64) {
	callees = map[string]*branch{}
	for _, w := range b.stacks {
		if len(w.stack) <= b.depth {
			own += w.amount
			continue
		}
		frame := w.stack[len(w.stack)-1-b.depth]
		callee := callees[frame.Function]
		if callee == nil {
			callee = &branch{caller: index, depth: b.depth + 1}
			callees[frame.Function] = callee
		}
		callee.stacks, callee.total = append(callee.stacks, w), callee.total+w.amount
		if w.amount > callee.heaviest {
			callee.frame, callee.heaviest = frame, w.amount
		}
	}
	return callees, own
}
