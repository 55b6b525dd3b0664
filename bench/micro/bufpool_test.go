package micro

import (
	"context"
	"fmt"
	"math/bits"
	"sync"
	"testing"

	"github.com/headroom/headroom/bufpool"
)

// A bufferLoop gets a buffer, writes one byte and gives it back, for as long as pb says.
type bufferLoop func(pb *testing.PB)

func bufpoolLoop(b *testing.B, size int, cleared bool) bufferLoop {
	pool := bufpool.New(bufpool.Options{Budget: 1 << 30, NoClear: !cleared})
	b.Cleanup(func() { pool.Close() })
	return func(pb *testing.PB) {
		ctx := context.Background()
		for pb.Next() {
			buf, err := pool.Get(ctx, size)
			if err != nil {
				b.Error(err)
				return
			}
			buf.Bytes()[0] = 1
			buf.Release()
		}
	}
}

// syncPoolLoop is sync.Pool at its best: one size, and pointers, which need no allocation.
func syncPoolLoop(_ *testing.B, size int, cleared bool) bufferLoop {
	pool := &sync.Pool{New: func() any { return new(make([]byte, size)) }}
	return func(pb *testing.PB) {
		for pb.Next() {
			buf := pool.Get().(*[]byte)
			if cleared {
				clear(*buf)
			}
			(*buf)[0] = 1
			pool.Put(buf)
		}
	}
}

// sizedSyncPools is how programs use sync.Pool for buffers of any size: one for each power of two.
type sizedSyncPools [bits.UintSize]sync.Pool

func (p *sizedSyncPools) get(size int) *[]byte {
	class := bits.Len(uint(size - 1))
	if buf, ok := p[class].Get().(*[]byte); ok {
		*buf = (*buf)[:size]
		return buf
	}
	return new(make([]byte, size, 1<<class))
}

func (p *sizedSyncPools) put(buf *[]byte) { p[bits.Len(uint(cap(*buf)-1))].Put(buf) }

func sizedSyncPoolsLoop(_ *testing.B, size int, cleared bool) bufferLoop {
	pools := new(sizedSyncPools)
	return func(pb *testing.PB) {
		for pb.Next() {
			buf := pools.get(size)
			if cleared {
				clear(*buf)
			}
			(*buf)[0] = 1
			pools.put(buf)
		}
	}
}

func makeLoop(_ *testing.B, size int, _ bool) bufferLoop {
	return func(pb *testing.PB) {
		for pb.Next() {
			make([]byte, size)[0] = 1
		}
	}
}

// BenchmarkBuffer hands out zero bytes in every way. It runs on as many cores as -cpu says: give it 1 and the machine's number.
func BenchmarkBuffer(b *testing.B) { benchmarkBuffer(b, true) }

// BenchmarkBufferNoClear leaves out make, which always clears.
func BenchmarkBufferNoClear(b *testing.B) { benchmarkBuffer(b, false) }

func benchmarkBuffer(b *testing.B, cleared bool) {
	ways := []struct {
		name string
		loop func(*testing.B, int, bool) bufferLoop
	}{{"bufpool", bufpoolLoop}, {"sync.Pool", syncPoolLoop}, {"sync.Pools", sizedSyncPoolsLoop}, {"make", makeLoop}}
	if !cleared {
		ways = ways[:3]
	}
	for _, size := range []int{256, 32 << 10, 4 << 20} {
		for _, way := range ways {
			b.Run(fmt.Sprintf("size=%d/way=%s", size, way.name), func(b *testing.B) {
				loop := way.loop(b, size, cleared)
				b.ReportAllocs()
				b.ResetTimer()
				b.RunParallel(loop)
			})
		}
	}
}

// BenchmarkBufferOfChangingSize measures the pool's slow path: no size comes twice in a row, so each get takes the lock.
func BenchmarkBufferOfChangingSize(b *testing.B) {
	pool := bufpool.New(bufpool.Options{Budget: 1 << 30, NoClear: true})
	defer pool.Close()
	b.ReportAllocs()
	b.RunParallel(func(pb *testing.PB) {
		for i := 0; pb.Next(); i++ {
			buf, err := pool.Get(context.Background(), 4<<20+i%256<<12)
			if err != nil {
				b.Error(err)
				return
			}
			buf.Release()
		}
	})
}
