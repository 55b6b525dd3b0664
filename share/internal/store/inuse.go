package store

import (
	"maps"
	"slices"
	"sync"
)

// blobsInUse is what the purge must know of this process, and the database does not say.
type blobsInUse struct {
	mu        sync.Mutex
	users     map[int64]int  // readers and writers of each blob
	deleted   map[int64]bool // of those, the ones whose readers must stop
	discarded []int64        // kept here because discarding must work on a full disk
}

func (b *blobsInUse) add(blob int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.users == nil {
		b.users, b.deleted = map[int64]int{}, map[int64]bool{}
	}
	b.users[blob]++
}

func (b *blobsInUse) remove(blob int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.users[blob]--; b.users[blob] == 0 {
		delete(b.users, blob)
		delete(b.deleted, blob)
	}
}

func (b *blobsInUse) markDeleted(blob int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.users[blob] > 0 {
		b.deleted[blob] = true
	}
}

func (b *blobsInUse) isDeleted(blob int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.deleted[blob]
}

// spared returns the blobs that the purge must leave alone.
func (b *blobsInUse) spared() []int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Keys(b.users)), func(blob int64) bool { return b.deleted[blob] })
}

func (b *blobsInUse) discard(blobs ...int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.discarded = append(b.discarded, blobs...)
}

func (b *blobsInUse) takeDiscarded() []int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	blobs := b.discarded
	b.discarded = nil
	return blobs
}
