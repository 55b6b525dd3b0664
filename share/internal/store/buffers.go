package store

import (
	"context"

	"github.com/headroom/headroom/bufpool"
)

const (
	pageSize = 16 << 10
	// chunkSize, with a row's header, just fills four pages.
	chunkSize = 65_400
	// batchSize is the content of one transaction of a fast upload.
	batchSize = 16 * chunkSize

	chunkBudget = 32 << 20
	batchBudget = 6 << 20
)

// A lease is a buffer from a pool or, failing that, from the heap.
type lease struct {
	bytes  []byte
	pooled bufpool.Buffer
}

func (l lease) release() { l.pooled.Release() }

// borrow returns a buffer of one chunk or, if asked and one is free, of a batch. It never waits: the buffers may all be
// with slow clients, who must not hold up the next.
func (s *Store) borrow(ctx context.Context, batch bool) lease {
	if batch {
		if buf, err := s.batches.TryGet(ctx, batchSize); err == nil {
			return lease{buf.Bytes(), buf}
		}
	}
	if buf, err := s.chunks.TryGet(ctx, chunkSize); err == nil {
		return lease{buf.Bytes(), buf}
	}
	return lease{bytes: make([]byte, chunkSize)}
}
