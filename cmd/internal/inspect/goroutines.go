package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
)

// Goroutines reads the program's goroutines, grouped by state, stack and creator, the largest group first.
func (p *Process) Goroutines() (_ []Goroutines, err error) {
	defer p.survivesRefusal(&err)
	crowds, err := p.rt.Goroutines(context.Background(), false)
	groups := p.group(crowds)
	if err = p.explain(err); err != nil {
		return nil, err
	}
	return groups, nil
}

// group joins the crowds that are at different instructions of the same lines.
func (p *Process) group(crowds []*goruntime.Crowd) []Goroutines {
	groups, index := []Goroutines{}, map[string]int{}
	for _, c := range crowds {
		if c.System {
			continue
		}
		key := fmt.Sprint(c.State, c.Creator, c.Stack)
		i, ok := index[key]
		if !ok {
			i, index[key] = len(groups), len(groups)
			groups = append(groups, Goroutines{State: c.State, Location: p.rt.Nearest(c.Stack), CreatedBy: c.Creator, Stack: c.Stack})
		}
		g := &groups[i]
		g.Count, g.StackBytes = g.Count+c.Count, g.StackBytes+c.StackBytes
		g.Waits.Add(c.Waits, !ok)
	}
	slices.SortStableFunc(groups, func(a, b Goroutines) int { return cmp.Compare(b.Count, a.Count) })
	return groups
}
