package bufpool

import (
	"context"
	"errors"
	"math"

	"github.com/headroom/headroom"
)

// A shortage is what keeps a request from being served now.
type shortage int

const (
	nothing     shortage = iota
	poolRoom             // buffers must be released
	processRoom          // or the governor must find room
)

// slack returns how much may lie on the free list in other sizes before it is broken up to spare the pool from growing.
// With none, a program that alternates between two sizes would never reach the fast path.
func (p *Pool) slack() int64 {
	if p.maps || p.debug != nil {
		return 4 << 20
	}
	return 128 << 20 // a heap block that is broken up is only garbage
}

// take gives the request all its blocks or none. When it fails the free list is empty, so every release takes the lock.
func (p *Pool) take(ctx context.Context, r *request) (shortage, error) {
	ceiling := p.ceiling(r)
	if p.size > ceiling { // the limit has shrunk, or a stall is over
		p.coalesce(0)
		p.evict(p.size - ceiling)
	}
	missing := p.reuse(r)
	if missing > 0 && p.freeList.bytes > 0 && p.freeList.bytes+missing > p.slack() {
		p.coalesce(smallBins)
		missing = p.reuse(r)
	}
	if missing == 0 {
		return nothing, nil
	}

	lack, err := p.findRoom(ctx, r, missing, ceiling)
	if lack == nothing && err == nil {
		err = p.grow(r)
		p.evict(p.size - ceiling)
	}
	if lack != nothing || err != nil {
		p.undo(r)
	}
	if lack == processRoom {
		p.trim() // idle memory that does not serve the request is in its way
	}
	return lack, err
}

// findRoom decides whether the request may have new memory, once free pages have given way.
func (p *Pool) findRoom(ctx context.Context, r *request, missing, ceiling int64) (shortage, error) {
	if p.size+missing > ceiling {
		p.coalesce(0)
		if missing = p.reuse(r); missing == 0 {
			return nothing, nil
		}
		if p.size-p.freePages.bytes+missing > ceiling {
			return poolRoom, nil
		}
	}
	if p.budget > 0 || r.ticket != nil {
		return nothing, nil
	}
	var err error
	if r.ticket, err = p.governor.tryAcquire(ctx, missing); !errors.Is(err, headroom.ErrNoRoom) {
		return nothing, err
	}
	p.coalesce(0)
	if p.reuse(r) == 0 {
		return nothing, nil
	}
	return processRoom, nil
}

// ceiling returns how large the pool may become for a request.
func (p *Pool) ceiling(r *request) int64 {
	if p.budget > 0 {
		return p.budget
	}
	share := share(p.governor.current())
	if p.queue.Len() == 0 && p.size+r.total <= share {
		p.stalled = false
	}
	if share == 0 || p.stalled || r.ticket != nil {
		return math.MaxInt64
	}
	return max(share, r.total)
}

// need returns the size of the block that a buffer of a request still needs, or 0.
func (p *Pool) need(r *request, buf Buffer) int {
	if buf.n == 0 || buf.block != nil {
		return 0
	}
	return p.blockSize(r, buf.n)
}

// reuse serves what it can from idle memory, and returns how many bytes are still missing.
func (p *Pool) reuse(r *request) (missing int64) {
	buffers := r.buffers()
	for i := range buffers {
		if size := p.need(r, buffers[i]); size > 0 {
			if buffers[i].block = p.idleBlock(size); buffers[i].block == nil {
				missing += int64(size)
			}
		}
	}
	return missing
}

func (p *Pool) idleBlock(size int) *block {
	if p.debug != nil {
		return nil // released memory is left alone, so that a late write shows
	}
	for b := p.freeList.pop(binOf(size)); b != nil; b = p.freeList.pop(binOf(size)) {
		if b.size.Load() == int64(size) {
			return b
		}
		p.freeBlock(b)
	}
	if p.mappable(size) {
		if mem := p.freePages.take(size); mem != nil {
			p.unused = min(p.unused, p.freePages.bytes)
			return p.newBlock(size, mem)
		}
	}
	return nil
}

func (p *Pool) mappable(size int) bool { return p.maps && size&(pageSize-1) == 0 }

// grow serves the rest of the request with new memory, which is not resident until [Pool.prepare].
func (p *Pool) grow(r *request) (err error) {
	buffers := r.buffers()
	for i := range buffers {
		buf := &buffers[i]
		size := p.need(r, *buf)
		if size == 0 {
			continue
		}
		var mem []byte
		wasFree := p.freePages.bytes
		if p.mappable(size) {
			if mem, err = space.take(size, &p.freePages); err != nil {
				return err
			}
		}
		buf.block = p.newBlock(size, mem)
		buf.block.fresh, buf.block.blank = true, p.freePages.bytes == wasFree
		p.size += int64(size) - (wasFree - p.freePages.bytes)
	}
	return nil
}

// undo takes back the blocks of a request that cannot be served in full.
func (p *Pool) undo(r *request) {
	buffers := r.buffers()
	for i := range buffers {
		b := buffers[i].block
		buffers[i].block = nil
		if b != nil && b.fresh {
			p.discard(b)
		} else if b != nil {
			p.freeBlock(b)
		}
	}
}

// newBlock returns a held block for mapped memory or, if that is nil, for memory that the heap is yet to give.
func (p *Pool) newBlock(size int, mapped []byte) *block {
	b := p.spare
	if b == nil {
		b = &block{pool: p}
		b.state.Store(held)
	}
	p.spare, b.next = b.next, nil
	b.size.Store(int64(size))
	b.data, b.mapped, b.fresh, b.blank, b.swept = mapped, mapped != nil, false, false, 0
	return b
}
