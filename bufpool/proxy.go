package bufpool

import (
	"context"
	"sync"
)

// ForProxy returns the pool as a [net/http/httputil.BufferPool], whose Get returns 32 KiB and counts as 36.
//
// That Get cannot fail, and must not hang a proxy. So when the pool has no room, or is closed, it returns 4 KiB from the
// heap, outside the budget. Put ignores a slice that did not come from Get, that was put before, or whose capacity was
// cut with a full slice expression. As a slice carries no more than that capacity to tell its owners apart, one in 4,096
// second puts of memory that has been lent again passes for the new owner's.
func (p *Pool) ForProxy() interface {
	Get() []byte
	Put([]byte)
} {
	return &p.slices
}

const (
	fallbackSize = 4 << 10
	tags         = 4 << 10
)

// slicePool knows a slice by the last byte of its capacity, which reslicing keeps. Each loan ends at another byte.
type slicePool struct {
	pool *Pool

	mu    sync.Mutex
	loans map[*byte]Buffer
	tag   int
}

func lastByte(mem []byte) *byte { return &mem[:cap(mem)][cap(mem)-1] }

func (s *slicePool) Get() []byte {
	buf, err := s.pool.TryGet(context.Background(), copySize+tags)
	if err != nil {
		return make([]byte, fallbackSize)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loans == nil {
		s.loans = make(map[*byte]Buffer)
	}
	s.tag = (s.tag + 1) % tags
	mem := buf.Bytes()[: copySize : copySize+s.tag]
	s.loans[lastByte(mem)] = buf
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
