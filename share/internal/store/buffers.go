package store

import (
	"context"
	"errors"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bufpool"
)

const (
	// pageSize is what SQLite writes in one system call, and those calls are a third of an upload's CPU. Twice this is
	// little faster, and doubles what every small write sends to a replica.
	pageSize = 32 << 10
	// chunkSize, with a row's header, just fills two pages.
	chunkSize = 65_400
	// batchSize is the content of one transaction of a fast upload.
	batchSize = 16 * chunkSize
	// spanSize is what a fast download reads and writes at once. It stays in the processor's cache in between.
	spanSize = 4 * chunkSize
	// fastRate, in bytes a second, earns a transfer the large buffers.
	fastRate = 4 << 20
	// crowdRoom is kept from the large buffers for a few hundred new connections. A client that stalls keeps its buffer,
	// so to hold back only under pressure would be too late.
	crowdRoom = 16 << 20
)

// A tier is buffers of one size.
type tier struct {
	*bufpool.Pool
	size int
}

func newTier(size int, budget int64) tier {
	// A transfer passes on only the bytes that it has just read.
	return tier{bufpool.New(bufpool.Options{Budget: budget, NoClear: true}), size}
}

// buffers give speed to the first few dozen transfers, and cost 16 KiB for each of the rest.
type buffers struct{ batches, spans, chunks, scraps tier }

func newBuffers() buffers {
	return buffers{
		batches: newTier(batchSize, 6<<20),
		spans:   newTier(spanSize, 2<<20),
		chunks:  newTier(chunkSize, 2<<20),
		scraps:  newTier(chunkSize/4, 32<<20),
	}
}

func (b buffers) close() error {
	return errors.Join(b.batches.Close(), b.spans.Close(), b.chunks.Close(), b.scraps.Close())
}

// A lease is a buffer from a pool or, failing that, from the heap.
type lease struct {
	bytes  []byte
	pooled bufpool.Buffer
}

func (l lease) release() { l.pooled.Release() }

// borrow returns the largest buffer that is free, starting from large for a fast transfer. It never waits: the buffers
// may all be with slow clients, who must not hold up the next.
func (b buffers) borrow(ctx context.Context, large tier, fast bool) lease {
	tiers := []tier{large, b.chunks, b.scraps}
	if !fast || isTight(headroom.Current()) {
		tiers = tiers[1:]
	}
	for _, t := range tiers {
		if buf, err := t.TryGet(ctx, t.size); err == nil {
			return lease{buf.Bytes(), buf}
		}
	}
	return lease{bytes: make([]byte, b.scraps.size)}
}

func isTight(state headroom.State) bool {
	return state.Limit > 0 && !state.Observing && state.Limit-state.Use.Total < crowdRoom
}

func wasFast(bytes int, began time.Time) bool {
	return time.Since(began).Seconds()*fastRate < float64(bytes)
}
