package work

import (
	"context"
	"math/bits"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/headroom/headroom/bufpool"
)

// Making is the peer that makes a new buffer each time.
const Making = "make"

const (
	syncPooling = "sync.Pool"
	fourSizes   = "four-sizes"
	bounded     = "semaphore"       // over sync.Pool, with bufpool's budget
	bufpooling  = "bufpool"         // clears, as make does
	notClearing = "bufpool-noclear" // does not, like the other pools
)

// A lender gives use a buffer of each size, and then takes them back.
type lender func(use func([][]byte) error, sizes ...int) error

// newLender returns the peer's lender, for buffers of up to largest bytes.
func newLender(name string, budget, largest int) (_ lender, done func() error) {
	done = func() error { return nil }
	switch name {
	case syncPooling:
		return lendFrom(new(powersOfTwo)), done
	case fourSizes:
		return lendFrom(&fixedSizes{sizes: [...]int{1 << 10, 100 << 10, mib, max(mib, largest)}}), done
	case bounded:
		return lendFrom(new(powersOfTwo)).within(semaphore.NewWeighted(int64(budget))), done
	case bufpooling, notClearing:
		pool := bufpool.New(bufpool.Options{Budget: int64(budget), NoClear: name == notClearing})
		return lendFromBufpool(pool), pool.Close
	}
	return lendFrom(garbage{}), done
}

func lendFromBufpool(pool *bufpool.Pool) lender {
	return func(use func([][]byte) error, sizes ...int) error {
		buffers, err := pool.GetAll(context.Background(), sizes...)
		if err != nil {
			return err
		}
		held := make([][]byte, len(buffers))
		for i, b := range buffers {
			defer b.Release()
			held[i] = b.Bytes()
		}
		return use(held)
	}
}

func (lend lender) within(budget *semaphore.Weighted) lender {
	return func(use func([][]byte) error, sizes ...int) error {
		var total int64
		for _, size := range sizes {
			total += int64(size)
		}
		if err := budget.Acquire(context.Background(), total); err != nil {
			return err
		}
		defer budget.Release(total)
		return lend(use, sizes...)
	}
}

// A store hands out buffers of at least a size, and never waits.
type store interface {
	get(size int) *[]byte
	put(*[]byte)
}

func lendFrom(s store) lender {
	return func(use func([][]byte) error, sizes ...int) error {
		held := make([][]byte, len(sizes))
		for i, size := range sizes {
			b := s.get(size)
			defer s.put(b)
			held[i] = (*b)[:size]
		}
		return use(held)
	}
}

type garbage struct{}

func (garbage) get(size int) *[]byte { return new(make([]byte, size)) }
func (garbage) put(*[]byte)          {}

type powersOfTwo [bits.UintSize]sync.Pool

func (p *powersOfTwo) get(size int) *[]byte {
	class := bits.Len(uint(size - 1))
	if b, ok := p[class].Get().(*[]byte); ok {
		return b
	}
	return new(make([]byte, 1<<class))
}

func (p *powersOfTwo) put(b *[]byte) { p[bits.Len(uint(len(*b)-1))].Put(b) }

// fixedSizes is the published fix: four sizes, in lists that outlive collections.
type fixedSizes struct {
	sizes [4]int
	mu    sync.Mutex
	idle  [4][]*[]byte
}

func (f *fixedSizes) get(size int) *[]byte {
	class, _ := slices.BinarySearch(f.sizes[:], size)
	f.mu.Lock()
	idle := f.idle[class]
	if len(idle) == 0 {
		f.mu.Unlock()
		return new(make([]byte, f.sizes[class]))
	}
	defer f.mu.Unlock()
	f.idle[class] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

func (f *fixedSizes) put(b *[]byte) {
	class, _ := slices.BinarySearch(f.sizes[:], len(*b))
	f.mu.Lock()
	defer f.mu.Unlock()
	f.idle[class] = append(f.idle[class], b)
}
