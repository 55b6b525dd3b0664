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

// dissolve breaks up a block that the pool holds. Mapped memory stays resident, for requests of any size.
func (p *Pool) dissolve(b *block) {
	if !b.mapped {
		p.discard(b)
		return
	}
	p.loose.add(b.data)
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

// gather empties the shelf from the given bin on, and dissolves the idle blocks.
func (p *Pool) gather(from int) {
	if p.debug != nil {
		from = 0 // small blocks are not reused either, and would pile up
	}
	p.clearShelf(from, func(*block) bool { return true }, p.dissolve)
}

// clearShelf takes the blocks that match off the shelf, and passes the idle ones to dispose.
func (p *Pool) clearShelf(from int, match func(*block) bool, dispose func(*block)) {
	idle := p.shelf.removeIf(p.scratch, from, match)
	// In order of address they join up as they come, which keeps the lists of extents short.
	slices.SortFunc(idle, func(a, b *block) int { return byAddress(a.data, b.data) })
	for _, b := range idle {
		dispose(b)
	}
	clear(idle)
	p.scratch = idle[:0]
}

// evict returns at least the given amount of loose memory to the system, or all of it.
func (p *Pool) evict(bytes int64) {
	page := int64(pageSize)
	for bytes > 0 && p.loose.bytes > 0 {
		mem := p.loose.takeLast((bytes + page - 1) &^ (page - 1))
		space.give(mem)
		p.size -= int64(len(mem))
		bytes -= int64(len(mem))
	}
	p.unused = min(p.unused, p.loose.bytes)
}

// trim returns all idle memory to the system.
func (p *Pool) trim() {
	p.gather(0)
	p.evict(p.loose.bytes)
}

func (p *Pool) setPressed(pressed bool) {
	p.mu.Lock()
	defer p.unlock()
	if p.pressed = pressed; pressed {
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
	p.clearShelf(0, func(b *block) bool {
		last := b.swept
		b.swept = b.state.Load()
		return b.swept == last
	}, func(b *block) {
		if b.mapped {
			unused += b.size.Load()
		}
		p.dissolve(b)
	})
	p.evict(unused)
	p.unused = p.loose.bytes
	p.dropSpares()
	if p.shelf.bytes > 0 || p.loose.bytes > 0 {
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
