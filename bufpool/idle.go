package bufpool

import (
	"slices"
	"time"
)

const (
	// Memory that has lain idle from one sweep to the next goes back to the system.
	sweepInterval = 2 * time.Second

	// keptUnderPressure spares a program that lives under pressure two system calls for each small buffer.
	keptUnderPressure = 256 << 10
)

// freeBlock breaks up a block that the pool holds. Mapped memory stays resident, for requests of any size.
func (p *Pool) freeBlock(b *block) {
	if !b.mapped {
		p.discard(b)
		return
	}
	p.freePages.add(b.data)
	p.retire(b)
	p.sweepLater()
}

// discard gives up the memory of a block that the pool holds.
func (p *Pool) discard(b *block) {
	if b.mapped {
		space.give(b.data)
	}
	p.size -= b.size.Load()
	p.retire(b)
}

func (p *Pool) retire(b *block) {
	if p.debug != nil {
		p.debug.inspect(b)
	} else if !p.closed {
		b.next, p.spare = p.spare, b
	}
	b.data = nil
}

// coalesce empties the free list from the given bin on, and frees the idle blocks.
func (p *Pool) coalesce(from int) {
	if p.debug != nil {
		from = 0 // small blocks are not reused either, and would pile up
	}
	p.removeFree(from, func(*block) bool { return true }, p.freeBlock)
}

// removeFree takes the blocks that match off the free list, and passes the idle ones to dispose.
func (p *Pool) removeFree(from int, match func(*block) bool, dispose func(*block)) {
	idle := p.freeList.removeIf(p.scratch, from, match)
	// In order of address they join up as they come, which keeps the lists of extents short.
	slices.SortFunc(idle, func(a, b *block) int { return byAddress(a.data, b.data) })
	for _, b := range idle {
		dispose(b)
	}
	clear(idle)
	p.scratch = idle[:0]
}

// evict returns at least the given amount of free pages to the system, or all of it.
func (p *Pool) evict(bytes int64) {
	page := int64(pageSize)
	for bytes > 0 && p.freePages.bytes > 0 {
		mem := p.freePages.takeLast((bytes + page - 1) &^ (page - 1))
		space.give(mem)
		p.size -= int64(len(mem))
		bytes -= int64(len(mem))
	}
	p.unused = min(p.unused, p.freePages.bytes)
}

// trim returns all idle memory to the system.
func (p *Pool) trim() {
	p.coalesce(0)
	p.evict(p.freePages.bytes)
}

func (p *Pool) setPressure(underPressure bool) {
	p.mu.Lock()
	defer p.unlock()
	if p.underPressure = underPressure; underPressure {
		p.trim()
	}
}

// sweepLater must follow whatever leaves memory idle.
func (p *Pool) sweepLater() {
	if p.sweeper == nil && !p.closed {
		p.sweeper = time.AfterFunc(sweepInterval, p.sweep)
	}
}

// sweep returns what was not used since the last sweep. Once nothing is idle it stops, and costs no more CPU.
func (p *Pool) sweep() {
	p.mu.Lock()
	defer p.unlock()
	if p.closed {
		return
	}
	unused := p.unused
	p.removeFree(0, func(b *block) bool {
		last := b.swept
		b.swept = b.state.Load()
		return b.swept == last
	}, func(b *block) {
		if b.mapped {
			unused += b.size.Load()
		}
		p.freeBlock(b)
	})
	p.evict(unused)
	p.unused = p.freePages.bytes
	p.dropSpares()
	if p.freeList.bytes > 0 || p.freePages.bytes > 0 {
		p.sweeper.Reset(sweepInterval)
	} else {
		p.sweeper = nil
	}
}

// dropSpares unlinks the spare headers one by one, since a hint to one would keep the whole list alive.
func (p *Pool) dropSpares() {
	for b := p.spare; b != nil; b = p.spare {
		p.spare, b.next = b.next, nil
	}
	p.scratch = nil
}
