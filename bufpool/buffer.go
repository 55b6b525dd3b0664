package bufpool

import "unsafe"

// A Buffer is the right to use some of a pool's memory until Release. Copies of it share that one right.
// The zero Buffer is empty, and needs no release.
//
// A buffer that is never released stays valid, and keeps its part of the budget for good: the pool cannot know that
// its bytes are no longer in use. [Options.Debug] finds these.
type Buffer struct {
	// Four words at most, so that the compiler keeps a Buffer in registers.
	block *block
	lease uint64
	data  *byte
	n     int
}

// Bytes returns the buffer's memory, with the length and capacity that were asked for, or nil after Release.
// The slice must not be used after Release: that does not fault, but the bytes may be another owner's.
func (b Buffer) Bytes() []byte {
	if b.block == nil || b.block.state.Load()&^flags != b.lease {
		return nil
	}
	return unsafe.Slice(b.data, b.n)
}

// Release gives the buffer back. Any later call does nothing, on this value or on a copy, whoever has the memory then.
func (b Buffer) Release() {
	if b.block != nil && !b.block.state.CompareAndSwap(b.lease|listed|held, b.lease+nextLease|listed) {
		b.block.pool.release(b.block, b.lease)
	}
}

// release ends a lease on a block that is not on the free list.
func (p *Pool) release(b *block, lease uint64) {
	p.mu.Lock()
	defer p.unlock()
	current := b.state.Load()&^flags == lease
	if p.debug != nil {
		p.debug.released(b, current)
	}
	if !current {
		return
	}
	b.state.Store(lease + nextLease | held)
	if p.closed || p.underPressure && p.queue.Len() == 0 && p.freeList.bytes+b.size.Load() > keptUnderPressure {
		p.discard(b)
	} else {
		p.freeList.push(b, p.queue.Len() > 0)
		p.sweepLater()
	}
	p.wakeFirst()
}
