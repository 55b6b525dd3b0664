package heapreport

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect"
)

// A ranked holder has the amount that it is ordered by: its size, or its gain since an earlier report.
type ranked struct {
	*inspect.Holder
	amount int64
}

// rank returns the holders whose amount is above zero, the largest first, and the sum of those amounts.
func (h Heap) rank() (holders []ranked, total int64) {
	gains := map[string]int64{}
	if h.Growth != nil {
		for _, change := range h.Growth.Holders {
			gains[change.Path] += change.Bytes
		}
	}
	for i := range h.Holders {
		holder := ranked{&h.Holders[i], h.Holders[i].Bytes}
		if h.Growth != nil {
			holder.amount = gains[holder.Path]
		}
		if holder.amount > 0 {
			holders, total = append(holders, holder), total+holder.amount
		}
	}
	slices.SortStableFunc(holders, func(a, b ranked) int { return cmp.Compare(b.amount, a.amount) })
	return holders, total
}

// stepsOf cuts a holder's path after each of its steps, so that a name has what joins it to the one before: ".seen".
func stepsOf(h *inspect.Holder) (steps []inspect.Step) {
	rest := h.Path
	for _, step := range h.Steps {
		if i := strings.Index(rest, step.Name); i >= 0 && step.Name != "" {
			end := i + len(step.Name)
			steps, rest = append(steps, inspect.Step{Name: rest[:end], Type: step.Type}), rest[end:]
		}
	}
	if rest != "" || len(steps) == 0 {
		steps = append(steps, inspect.Step{Name: rest, Type: h.Type})
	}
	return steps
}

// join writes a stretch of the steps from stepsOf.
func join(steps ...inspect.Step) string {
	var path strings.Builder
	for _, step := range steps {
		path.WriteString(step.Name)
	}
	return strings.TrimPrefix(strings.TrimPrefix(path.String(), " -> "), ".")
}

// A node is one step, with the holders whose paths lead through it.
type node struct {
	step          inspect.Step
	holder        *inspect.Holder // whose path ends here, or nil
	bytes, amount int64
	children      []*node
}

func (n *node) add(h ranked) {
	for _, step := range stepsOf(h.Holder) {
		i := slices.IndexFunc(n.children, func(child *node) bool { return child.step.Name == step.Name })
		if i < 0 {
			i, n.children = len(n.children), append(n.children, &node{step: step})
		}
		n = n.children[i]
		n.bytes, n.amount = n.bytes+h.Bytes, n.amount+h.amount
	}
	n.holder = cmp.Or(n.holder, h.Holder)
}

// A branch is one line of the tree. Its figures include the branches below it.
type branch struct {
	Lead, Under   string // the tree's lines, before this one and before those that continue it
	Name, Type    string
	Location      *inspect.Frame
	Bytes, Amount int64
}

// branches lists the nodes below n. A run of steps with no fork and no holder is one branch.
func (n *node) branches(lead string, top bool) (list []branch) {
	slices.SortStableFunc(n.children, func(a, b *node) int { return cmp.Compare(b.amount, a.amount) })
	for i, child := range n.children {
		b := branch{Bytes: child.bytes, Amount: child.amount}
		switch {
		case top:
		case i == len(n.children)-1:
			b.Lead, b.Under = lead+"└─ ", lead+"   "
		default:
			b.Lead, b.Under = lead+"├─ ", lead+"│  "
		}
		steps := []inspect.Step{child.step}
		for child.holder == nil && len(child.children) == 1 {
			child = child.children[0]
			steps = append(steps, child.step)
		}
		b.Name, b.Type = short(join(steps...)), short(child.step.Type)
		if child.holder != nil {
			b.Type, b.Location = short(child.holder.Type), child.holder.Location
		}
		if strings.HasSuffix(b.Name, strings.TrimPrefix(b.Type, "*")) && strings.Contains(b.Type, ".") {
			b.Type = "" // the name ends with it
		}
		below := child.branches(b.Under, false)
		if len(below) > 0 {
			b.Under += "│  "
		} else {
			b.Under += "  "
		}
		list = append(append(list, b), below...)
	}
	return list
}

// treeOf arranges at most that many holders by their paths. Those with under a hundredth of the total are summed.
func treeOf(holders []ranked, total int64, most int) []branch {
	var root node
	others := branch{Name: "smaller holders"}
	for _, h := range holders {
		if most > 0 && !h.Rest && h.amount >= total/100 {
			root.add(h)
			most--
		} else {
			others.Bytes, others.Amount = others.Bytes+h.Bytes, others.Amount+h.amount
		}
	}
	tree := root.branches("", true)
	if others.Amount > 0 {
		tree = append(tree, others)
	}
	return tree
}
