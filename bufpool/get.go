package bufpool

import (
	"context"
	"fmt"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/bytesize"
)

// Get returns a buffer of n zero bytes. If the budget is spent, it waits behind earlier requests until there is room or
// ctx ends. For an n of 0 it returns the zero Buffer.
//
// What could never fit fails at once, with an error that matches [headroom.ErrTooLarge]. A pool that follows the
// governor fails with [headroom.ErrNoRoom] where [headroom.Reserve] would, except that outside httpmem.Admit it waits
// on if the release of its own buffers would make room.
func (p *Pool) Get(ctx context.Context, n int) (Buffer, error) {
	return p.get(ctx, n, true)
}

// TryGet is like [Pool.Get], but fails with [headroom.ErrNoRoom] where that would wait. The context may carry the
// reservation of an HTTP request.
func (p *Pool) TryGet(ctx context.Context, n int) (Buffer, error) {
	return p.get(ctx, n, false)
}

// GetAll is like [Pool.Get] for several buffers, each to be released on its own. It takes all of them or none, and
// holds none while it waits, so callers cannot deadlock each other.
func (p *Pool) GetAll(ctx context.Context, sizes ...int) ([]Buffer, error) {
	buffers := make([]Buffer, len(sizes))
	for i, n := range sizes {
		buffers[i].n = n
	}
	if err := p.fill(ctx, &request{many: buffers}, true); err != nil {
		return nil, err
	}
	return buffers, nil
}

func (p *Pool) get(ctx context.Context, n int, wait bool) (Buffer, error) {
	if err := ctx.Err(); err != nil {
		return Buffer{}, err
	}
	if n <= 0 || n > maxSize {
		return p.getSlow(ctx, n, wait, nil)
	}
	size := roundUp(n)
	pair := p.hints.mine(size)
	for i := range pair {
		b := pair[i].Load()
		if lease, ok := b.claim(size); ok {
			if p.zero {
				clear(b.data[:n])
			}
			return Buffer{block: b, lease: lease, data: &b.data[0], n: n}, nil
		}
	}
	return p.getSlow(ctx, n, wait, pair)
}

func (p *Pool) getSlow(ctx context.Context, n int, wait bool, pair *hintPair) (Buffer, error) {
	r := request{one: [1]Buffer{{n: n}}}
	if err := p.fill(ctx, &r, wait); err != nil {
		return Buffer{}, err
	}
	if pair != nil && p.debug == nil {
		pair.remember(r.one[0].block)
	}
	return r.one[0], nil
}

// A request is one call's claim on the pool.
type request struct {
	one    [1]Buffer // in place, so that Get allocates nothing
	many   []Buffer  // for GetAll
	total  int64     // as the budget counts it
	ticket ticket    // the governor's permission to grow by what is missing, or nil
	exact  bool      // its sizes are not rounded
}

// buffers returns what is asked for. Each has its n from the start, and a block once it is served.
func (r *request) buffers() []Buffer {
	if r.many != nil {
		return r.many
	}
	return r.one[:]
}

// fill gives each buffer of a request its memory.
func (p *Pool) fill(ctx context.Context, r *request, wait bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	p.mu.Lock()
	err := p.serve(ctx, r, wait)
	following := p.budget == 0
	p.unlock()

	grew := err == nil && p.prepare(r.buffers(), following)
	if r.ticket != nil {
		if grew {
			r.ticket.Keep()
		} else {
			r.ticket.Release()
		}
	}
	if grew && following {
		p.governor.warnIfAbsent(&p.warned)
	}
	return err
}

// serve finds blocks for a request. It lets go of the lock while it waits.
func (p *Pool) serve(ctx context.Context, r *request, wait bool) error {
	if err := p.measure(r); err != nil || r.total == 0 {
		return err
	}
	if p.queue.Len() == 0 {
		if lack, err := p.take(ctx, r); lack == nothing || err != nil {
			return err
		}
	}
	if !wait {
		return headroom.ErrNoRoom
	}
	return p.wait(ctx, r)
}

// measure sets the request's total, and fails if it can never be served.
func (p *Pool) measure(r *request) error {
	if p.closed {
		return ErrClosed
	}
	if p.budget < 0 {
		return fmt.Errorf("bufpool: the budget is negative: %d", p.budget)
	}
	most := int64(maxSize)
	if p.budget > 0 {
		most = min(most, p.budget)
	} else if s := p.governor.current(); share(s) > 0 {
		most = min(most, s.Limit)
	}
	r.total = 0
	for _, buf := range r.buffers() {
		switch {
		case buf.n < 0:
			return fmt.Errorf("bufpool: the size is negative: %d", buf.n)
		case int64(buf.n) > most:
			return tooLarge(int64(buf.n), most)
		case buf.n > 0:
			r.total += int64(p.blockSize(r, buf.n))
		}
	}
	if r.total > most || r.total < 0 {
		return tooLarge(r.total, most)
	}
	return nil
}

// blockSize is roundUp, except that rounding alone never makes one buffer too large.
func (p *Pool) blockSize(r *request, n int) int {
	if size := roundUp(n); !r.exact && (p.budget == 0 || int64(size) <= p.budget) {
		return size
	}
	return n
}

func tooLarge(asked, most int64) error {
	return fmt.Errorf("bufpool: %s (%d bytes) asked of a pool that can hold %s (%d bytes): %w",
		bytesize.Format(asked), asked, bytesize.Format(most), most, headroom.ErrTooLarge)
}

// prepare does the slow part of handing out blocks, without the lock, and reports whether any memory was new.
func (p *Pool) prepare(buffers []Buffer, following bool) (grew bool) {
	for i := range buffers {
		buf := &buffers[i]
		b := buf.block
		if b == nil {
			continue
		}
		grew = grew || b.fresh
		if b.fresh {
			// With no bound at all, a huge buffer that is hardly used should cost as little as it does from make.
			b.materialize(!following || p.governor.current().Running)
		}
		if p.zero && !b.blank {
			clear(b.data[:buf.n])
		}
		b.blank = false
		if p.debug != nil {
			p.debug.lent(b, buf.n)
		}
		buf.lease, buf.data = b.state.Load()&^flags, &b.data[0]
	}
	return grew
}

// materialize gives a fresh block its memory. The governor can measure that only once it is resident.
func (b *block) materialize(resident bool) {
	b.fresh = false
	if !b.mapped {
		b.data = make([]byte, b.size.Load())
	}
	if resident && b.mapped {
		populatePages(b.data)
	} else if resident {
		touchPages(b.data)
	}
}
