package bufpool

import (
	"math/bits"
	"runtime"
	"sync/atomic"
	"unsafe"
)

// hints remember which blocks a goroutine last had in each size, so that it can claim them again without the lock.
// A hint confers nothing: a wrong one only costs the slow path.
type hints struct {
	pairs []hintPair
	shift uint
}

// A hintPair has room for a goroutine that holds two buffers of one size, or for two goroutines that collide.
type hintPair [2]atomic.Pointer[block]

func newHints() hints {
	width := bits.Len(uint(max(128*runtime.GOMAXPROCS(0), 512) - 1))
	return hints{pairs: make([]hintPair, 1<<width), shift: uint(64 - width)}
}

// mine returns the calling goroutine's pair for a size. Go offers no number for a goroutine or a core, but no two
// stacks share 2 KiB of address space. A sync.Pool could hold the hints, but would add its own time to each get and release.
func (h *hints) mine(size int) *hintPair {
	var onStack byte
	stack := uint64(uintptr(unsafe.Pointer(&onStack)) >> 11)
	return &h.pairs[(stack+uint64(size)<<20)*goldenRatio>>(h.shift&63)]
}

// goldenRatio is 2⁶⁴/φ, for Fibonacci hashing: it spreads nearby numbers over the high bits of a product.
const goldenRatio = 0x9e3779b97f4a7c15

func (pair *hintPair) remember(b *block) {
	if first := pair[0].Load(); first != b {
		pair[1].Store(first)
		pair[0].Store(b)
	}
}
