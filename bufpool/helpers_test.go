package bufpool_test

import (
	"context"
	"errors"
	"os"
	"testing"
	"testing/synctest"

	"github.com/headroom/headroom/bufpool"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

// inBubbles runs a test on each kind of memory, with a clock that moves only when everything waits.
func inBubbles(t *testing.T, test func(*testing.T, bufpool.Maker)) {
	bufpool.EachMemory(t, func(t *testing.T, newPool bufpool.Maker) {
		synctest.Test(t, func(t *testing.T) { test(t, newPool) })
	})
}

func mustGet(t *testing.T, pool *bufpool.Pool, n int) bufpool.Buffer {
	t.Helper()
	buf, err := pool.TryGet(t.Context(), n)
	if err != nil {
		t.Fatalf("%d bytes: %v, with %+v", n, err, pool.Stats())
	}
	return buf
}

func checkUse(t *testing.T, pool *bufpool.Pool, inUse, idle int64) {
	t.Helper()
	if s := pool.Stats(); s.InUse != inUse || s.Idle != idle {
		t.Fatalf("got %+v, want %d in use and %d idle", s, inUse, idle)
	}
}

// rounded is what the documentation says that a buffer counts as.
func rounded(n int) int64 {
	size := 64
	for size < min(n, os.Getpagesize()) {
		size *= 2
	}
	return int64((n + size - 1) / size * size)
}

var errWaiting = errors.New("still waiting")

// A call is a request on a goroutine of its own, in a bubble.
type call struct {
	cancel  func()
	done    chan struct{}
	buffers []bufpool.Buffer
	err     error
}

func start(t *testing.T, pool *bufpool.Pool, sizes ...int) *call {
	ctx, cancel := context.WithCancel(t.Context())
	c := &call{cancel: cancel, done: make(chan struct{}), buffers: make([]bufpool.Buffer, 1)}
	go func() {
		defer close(c.done)
		if len(sizes) == 1 {
			c.buffers[0], c.err = pool.Get(ctx, sizes[0])
		} else {
			c.buffers, c.err = pool.GetAll(ctx, sizes...)
		}
	}()
	synctest.Wait()
	return c
}

func (c *call) result() error {
	synctest.Wait()
	select {
	case <-c.done:
		return c.err
	default:
		return errWaiting
	}
}

func (c *call) expect(t *testing.T, want error) *call {
	t.Helper()
	if err := c.result(); !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
	return c
}
