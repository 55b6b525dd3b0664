package graph

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// A Label names a part of the heap. 0 is none, and a lower one is preferred when few can be named.
type Label = uint16

const (
	// MaxLabel is the last label.
	MaxLabel Label = math.MaxUint16 - 1
	garbage  Label = math.MaxUint16

	samplesInHeap, samplesOfPart = 1 << 14, 16
)

// A Part is the objects with one label.
type Part struct {
	Bytes, Objects int64
	Samples        []Node // a few, picked in proportion to their size

	offered int
}

// SetLabel gives a label to a node, and so to all that only labelled paths through it reach. Every root needs one.
func (g *Graph) SetLabel(n Node, label Label) {
	g.labels[n], g.lastLabel = label, max(g.lastLabel, label)
}

// A Sharing says how to label what several labels reach.
type Sharing struct {
	// Groups has a number for each label. Of three labels that reach an object, two of different groups are kept.
	Groups []Label
	// Pair returns the label for what two labels share.
	Pair func(a, b Label) Label
	// Reached is told of each label that reaches a node with another label.
	Reached func(n Node, by Label)
}

// Divide charges every reachable object to a label, and returns the parts by label, up to the last that was used.
func (g *Graph) Divide(sharing Sharing) []Part {
	g.share(sharing)
	parts := make([]Part, int(g.lastLabel)+1)
	total := int64(0)
	for i := range g.spans {
		total += int64(g.spans[i].Bytes())
	}
	step, random := total/samplesInHeap+1, rand.New(rand.NewPCG(1, 1))
	untilSample := step
	for i, s := range g.slots {
		size := int64(g.spans[i].Size)
		for n := s.first; n < s.first+s.count; n++ {
			label := g.labelOf(n)
			if label == garbage {
				continue
			}
			part := &parts[label]
			part.Bytes += size
			part.Objects++
			for untilSample -= size; untilSample < 0; untilSample += step/2 + random.Int64N(step) + 1 {
				if part.offered++; len(part.Samples) < samplesOfPart {
					part.Samples = append(part.Samples, n)
				} else if j := random.IntN(part.offered); j < samplesOfPart {
					part.Samples[j] = n
				}
			}
		}
	}
	return parts
}

// LabelOf returns the label that Divide charged an object to, or 0 for garbage.
func (g *Graph) LabelOf(n Node) Label {
	if label := g.labelOf(n); label != garbage {
		return label
	}
	return 0
}

// labelOf climbs to a label, and leaves it on the way so that no path is climbed twice.
func (g *Graph) labelOf(n Node) Label {
	top := n
	for top > Top && g.labels[top] == 0 {
		top = g.above[top]
	}
	label := garbage
	if top > Top {
		label = g.labels[top]
	}
	if top != n {
		for n = g.above[n]; n != top; n = g.above[n] {
			g.labels[n] = label
		}
	}
	return label
}

// share spreads the labels through the skeleton, the lowest first. A vertex keeps two, and so is visited at most thrice.
func (g *Graph) share(sharing Sharing) {
	var seeds []uint32
	seeded := newBitset(g.vertices)
	for v := FirstRoot; v < g.vertices; v++ {
		if g.labels[g.nodeOf[v]] != 0 {
			seeds = append(seeds, v)
			seeded.add(v)
		}
	}
	slices.SortFunc(seeds, func(v, w uint32) int { return cmp.Compare(g.labels[g.nodeOf[v]], g.labels[g.nodeOf[w]]) })
	both := newArray[uint32](&g.arrays, g.vertices) // the first label in the low half
	defer free(&g.arrays, &both)
	stack := newArray[uint32](&g.arrays, g.vertices)[:0]
	defer free(&g.arrays, &stack)
	groups := sharing.Groups
	for _, seed := range seeds {
		label := g.labels[g.nodeOf[seed]]
		for stack = append(stack, seed); len(stack) > 0; {
			v := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			for _, w := range g.successors(v) {
				first, second := Label(both[w]), Label(both[w]>>16)
				switch {
				case w == 0 || first == label || second == label:
					continue
				case seeded.has(w):
					if both[w] = uint32(label); g.labels[g.nodeOf[w]] != label {
						sharing.Reached(g.nodeOf[w], label)
					}
					continue
				case first == 0:
					both[w] = uint32(label)
				case second == 0 || groups[second] == groups[first] && groups[label] != groups[first]:
					both[w] = uint32(first) | uint32(label)<<16
				default:
					continue
				}
				stack = append(stack, w)
			}
		}
	}
	var last uint32
	var label Label
	for v := FirstRoot; v < g.vertices; v++ {
		if both[v] == 0 || seeded.has(v) {
			continue
		}
		if both[v] != last {
			if last, label = both[v], Label(both[v]); last>>16 != 0 {
				label = sharing.Pair(label, Label(last>>16))
			}
		}
		g.SetLabel(g.nodeOf[v], label)
	}
}
