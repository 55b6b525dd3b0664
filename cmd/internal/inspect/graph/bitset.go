package graph

import (
	"iter"
	"math/bits"
)

// A bitset is a set of nodes.
type bitset []uint64

func newBitset(nodes Node) bitset { return make(bitset, nodes/64+1) }

func (b bitset) has(n Node) bool { return b[n/64]>>(n%64)&1 != 0 }
func (b bitset) add(n Node)      { b[n/64] |= 1 << (n % 64) }
func (b bitset) remove(n Node)   { b[n/64] &^= 1 << (n % 64) }

func (b bitset) all() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i, set := range b {
			for ; set != 0; set &= set - 1 {
				if !yield(Node(i*64 + bits.TrailingZeros64(set))) {
					return
				}
			}
		}
	}
}

// A rankedSet numbers its members in order, from 0.
type rankedSet struct {
	bitset
	before []uint32 // how many members there are before each word
}

// count prepares rank, and returns the size of the set.
func (r *rankedSet) count() (n uint32) {
	r.before = make([]uint32, len(r.bitset))
	for i, set := range r.bitset {
		r.before[i] = n
		n += uint32(bits.OnesCount64(set))
	}
	return n
}

func (r *rankedSet) rank(n Node) uint32 {
	return r.before[n/64] + uint32(bits.OnesCount64(r.bitset[n/64]&(1<<(n%64)-1)))
}
