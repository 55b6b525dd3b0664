package graph

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/headroom/headroom/cmd/internal/inspect/gobin"
	"github.com/headroom/headroom/cmd/internal/inspect/goruntime"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
)

// A model is a heap of objects of one size, all of whose words are pointers.
type model struct {
	words [][slotWords]int // the object that each points to, plus 1
	roots []Root
	// listed is how many of its spans the first listing has. The others are made "while we read".
	listed int
	spill  Spill
}

const (
	slotWords = 4
	slotSize  = slotWords * 8
	perSpan   = goruntime.PageSize / slotSize
	base      = uint64(0xc000000000)
)

func address(object int) uint64 { return base + uint64(object)*slotSize }

func (m *model) Memory() memory.Reader { return m }

func (m *model) Read(addr uint64, p []byte) int {
	clear(p)
	for at := 0; at < len(p); at += 8 {
		word := int(addr-base)/8 + at/8
		if word/slotWords < len(m.words) && m.words[word/slotWords][word%slotWords] != 0 {
			binary.LittleEndian.PutUint64(p[at:], address(m.words[word/slotWords][word%slotWords]-1)+uint64(word%3*8)) // some point inside
		}
	}
	return len(p)
}

func (m *model) Pointers(mask gobin.Mask, _ *goruntime.Span, _ uint64, data memory.Bytes) gobin.Mask {
	for mask = mask[:0]; len(mask) < len(data)/512; {
		mask = append(mask, math.MaxUint64)
	}
	return mask
}

func (m *model) SpanAt(addr uint64) (goruntime.Span, bool) {
	return goruntime.Span{Base: addr &^ (goruntime.PageSize - 1), Size: slotSize, Count: perSpan, Pages: 1, Pointers: true}, addr < address(len(m.words))
}

func (m *model) build(room int64) (*Graph, error) {
	in := Input{Heap: m, Roots: m.roots, Room: room, Spill: m.spill, Progress: func(string, int64, int64) {}}
	for i := 0; i < len(m.words) && (m.listed == 0 || i/perSpan < m.listed); i += perSpan {
		span, _ := m.SpanAt(address(i))
		in.Spans = append(in.Spans, span)
	}
	return Build(context.Background(), in)
}

// reach returns the objects that can be reached without one object or root, by the definition.
func (m *model) reach(withoutObject, withoutRoot int) []bool {
	seen := make([]bool, len(m.words))
	var visit func(int)
	visit = func(o int) {
		if o >= 0 && o != withoutObject && !seen[o] {
			seen[o] = true
			for _, next := range m.words[o] {
				visit(next - 1)
			}
		}
	}
	for i, root := range m.roots {
		for _, addr := range root.Pointers {
			if i != withoutRoot {
				visit(int((addr - base) / slotSize))
			}
		}
	}
	return seen
}

// check compares every object's dominators with those of the definition: what it cannot be reached without.
func (m *model) check(t *testing.T) {
	g, err := m.build(math.MaxInt64)
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	live := m.reach(-1, -1)
	dominates := func(d Node, without []bool) {
		for o := range m.words {
			n := g.Find(address(o)).Node
			for live[o] && n > Top && n != d {
				n = g.Dominator(n)
			}
			if live[o] && (n == d) == without[o] {
				t.Fatalf("node %d dominates object %d: got %v in %v from %v", d, o, n == d, m.words, m.roots)
			}
		}
	}
	for o := range m.words {
		if live[o] {
			dominates(g.Find(address(o)).Node, m.reach(o, -1))
		}
	}
	for i := range m.roots {
		dominates(FirstRoot+Node(i), m.reach(-1, i))
		g.SetLabel(FirstRoot+Node(i), Label(i+1))
	}
	parts := g.Divide(Sharing{Groups: []Label{0, 1, 2, 3}, Pair: func(Label, Label) Label { return 4 }, Reached: func(Node, Label) {}})
	parts = append(parts, make([]Part, 4)...)
	want := make([]int64, 5)
	for o := range m.words {
		label := 4
		for i := range m.roots {
			if !m.reach(-1, i)[o] {
				label = i + 1
			}
		}
		if live[o] {
			want[label]++
		}
	}
	for label, objects := range want {
		if parts[label].Objects != objects || parts[label].Bytes != objects*slotSize {
			t.Fatalf("label %d has %d objects, want %d, in %v from %v", label, parts[label].Objects, objects, m.words, m.roots)
		}
	}
}

// modelOf makes a heap of bytes: three for the roots, and then one for each word.
func modelOf(data []byte) *model {
	data = append(data[:min(len(data), 200):min(len(data), 200)], make([]byte, 3+slotWords)...)
	m := &model{words: make([][slotWords]int, (len(data)-3)/slotWords)}
	for _, b := range data[:3] {
		m.roots = append(m.roots, Root{Pointers: []uint64{address(int(b) % len(m.words))}})
	}
	for i := range len(m.words) * slotWords {
		if b := int(data[3+i]); b < 128 {
			m.words[i/slotWords][i%slotWords] = b%len(m.words) + 1
		}
	}
	return m
}

func FuzzDominators(f *testing.F) {
	f.Add([]byte{0, 1, 2, 1, 2, 200, 200, 3, 200, 200, 200, 3, 0, 200, 200})
	f.Fuzz(func(t *testing.T, data []byte) { modelOf(data).check(t) })
}

// Most of a real heap is a tree, which is what pruning works on, so each model is one with more pointers added.
func TestDominatorsAreThoseOfTheDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		m := &model{words: make([][slotWords]int, 2+random.IntN(40))}
		order := random.Perm(len(m.words))
		for i := 1; i < len(order); i++ {
			m.words[order[random.IntN(i)]][random.IntN(slotWords)] = order[i] + 1
		}
		popular := 1 + random.IntN(len(order))
		for range random.IntN(len(order)) {
			m.words[random.IntN(len(order))][random.IntN(slotWords)] = order[len(order)-1-random.IntN(popular)] + 1
		}
		for i := range 1 + random.IntN(3) {
			m.roots = append(m.roots, Root{Pointers: []uint64{address(order[random.IntN(1+i*len(order)/3)])}})
		}
		m.check(t)
	}
}

func chain(length int) *model {
	m := &model{words: make([][slotWords]int, length), roots: []Root{{Pointers: []uint64{address(length - 1)}}}}
	for i := 1; i < length; i++ {
		m.words[i][0] = i
	}
	return m
}

func TestWhatIsAllocatedMeanwhileHidesNothing(t *testing.T) {
	m := chain(4 * perSpan)
	m.listed = 2 // the head of the list is in a newer span
	g, err := m.build(math.MaxInt64)
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	if got := g.Heavy()[FirstRoot]; got != 4*goruntime.PageSize {
		t.Errorf("the root retains %d bytes, want all %d", got, 4*goruntime.PageSize)
	}
}

func TestALongListHasFewHeavyNodes(t *testing.T) {
	g, err := chain(100_000).build(math.MaxInt64)
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	if got := len(g.Heavy()); got != MaxDepth {
		t.Errorf("%d heavy nodes, want %d", got, MaxDepth)
	}
}

func TestARootThatYieldsSharesNothing(t *testing.T) {
	m := chain(10)
	m.roots = append(m.roots, Root{Rank: 1, Yields: true, Pointers: []uint64{address(4)}})
	g, err := m.build(math.MaxInt64)
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	if got, want := g.Dominator(g.Find(address(4)).Node), g.Find(address(5)).Node; got != want {
		t.Errorf("the dominator is node %d, want %d", got, want)
	}
}

func TestAGraphThatWouldNotFitIsRefused(t *testing.T) {
	if _, err := chain(100_000).build(100_000); !errors.Is(err, ErrNoRoom) {
		t.Errorf("got %v", err)
	}
}
