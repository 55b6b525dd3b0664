package bufpool

import (
	"context"
	"sync"
)

// ForProxy returns the pool as a [net/http/httputil.BufferPool], whose Get returns 32 KiB and counts as 40.
//
// That Get cannot fail, and must not hang a proxy. So when the pool has no room, or is closed, it returns 4 KiB from the
// heap, outside the budget. Put ignores a slice that did not come from Get, that was put before, or whose capacity was
// cut with a full slice expression.
func (p *Pool) ForProxy() interface {
	Get() []byte
	Put([]byte)
} {
	return &p.slices
}

const (
	fallbackSize = 4 << 10

	// The heap rounds a large object up to 8 KiB anyway, so that many tags cost no more than two.
	tags = 8 << 10
	// loanSize is no whole number of pages, so it is never mapped.
	loanSize = copySize + tags - 1
)

// slicePool knows a slice by the last byte of its capacity, which reslicing keeps. Each loan of the same memory ends a
// byte later. Memory that has run out of bytes is left to the collector, which reuses no address that a stale slice has.
type slicePool struct {
	pool *Pool

	mu    sync.Mutex
	loans map[*byte]Buffer
}

func lastByte(mem []byte) *byte { return &mem[:cap(mem)][cap(mem)-1] }

func (s *slicePool) Get() []byte {
	r := request{one: [1]Buffer{{n: loanSize}}, exact: true}
	if s.pool.fill(context.Background(), &r, false) != nil {
		return make([]byte, fallbackSize)
	}
	b := r.one[0].block
	if b.tag = (b.tag + 1) % tags; b.tag == 0 {
		b.data = make([]byte, loanSize)
	}
	mem := b.data[: copySize : copySize+int(b.tag)]

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loans == nil {
		s.loans = make(map[*byte]Buffer)
	}
	s.loans[lastByte(mem)] = Buffer{block: b, lease: r.one[0].lease}
	return mem
}

func (s *slicePool) Put(mem []byte) {
	if cap(mem) == 0 {
		return
	}
	s.mu.Lock()
	buf := s.loans[lastByte(mem)]
	delete(s.loans, lastByte(mem))
	s.mu.Unlock()
	buf.Release()
}
