package bufpool

import (
	"math"
	"math/bits"
	"os"
	"sync/atomic"
)

const (
	cacheLine = 128
	minSize   = 64
	maxSize   = min(1<<40, math.MaxInt/2+1)
)

var pageSize = os.Getpagesize()

// roundUp returns the size of the block that serves n bytes, for n from 1 to maxSize.
func roundUp(n int) int {
	if n >= pageSize {
		return (n + pageSize - 1) &^ (pageSize - 1)
	}
	return 1 << (bits.Len(uint(n-1)|(minSize-1)) & 31)
}

// A block's state is the number of its lease, and these flags. Each release starts a new lease, so that a stale Buffer
// matches no later state.
//
// Without the pool's lock, a block can only go from listed to listed|held and back: that is the fast path. Taking
// it off the free list therefore sends its next release through the lock, and the fast path need not look for waiters,
// pressure or Close.
const (
	held     = 1 << iota // by a Buffer, or by the pool itself
	listed               // linked on the free list, where it may stay while held
	reserved             // idle, but only for the first in the queue

	nextLease
	flags = nextLease - 1
)

// A block is the header of one buffer's memory. Headers are reused for other memory, and keep counting leases.
type block struct {
	state atomic.Uint64
	size  atomic.Int64
	pool  *Pool

	// These belong to whoever holds the block.
	data   []byte // mapped memory keeps the capacity of its extent
	mapped bool
	fresh  bool   // the memory is not resident yet
	blank  bool   // it is all new, and so zero; clearing would make it resident
	tag    uint16 // of its last loan through ForProxy

	// These belong to the pool's lock.
	next  *block
	swept uint64 // the state at the last sweep
	trace *trace // only with Options.Debug

	_ [cacheLine - 80]byte // two cores' blocks must not share a line
}

// claim takes an idle block of the given size without the lock, and leaves it on the free list.
func (b *block) claim(size int) (lease uint64, ok bool) {
	if b == nil {
		return 0, false
	}
	// If the header is reused between the two loads, its state moves on and the swap fails.
	s := b.state.Load()
	return s &^ flags, s&flags == listed && b.size.Load() == int64(size) && b.state.CompareAndSwap(s, s|held)
}

// unlist marks a block as off the free list, and reports whether it was idle. If so, the caller now holds it.
func (b *block) unlist() (idle bool) {
	for {
		if s := b.state.Load(); b.state.CompareAndSwap(s, s&^flags|held) {
			return s&held == 0
		}
	}
}
