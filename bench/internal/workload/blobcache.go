package workload

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/headroom/headroom/bench/internal/workers"
)

const blobSize = 16 << 10

// A blobCache is a heap with few pointers, like that of a caching proxy. It is
// the Go half of the workloads that also hold memory elsewhere.
type blobCache struct {
	shards [workers.Count]blobShard
}

type blobShard struct {
	random *rand.Rand
	blobs  []blob
}

type blob struct {
	body []byte
	etag [sha256.Size]byte
}

func newBlob(random *rand.Rand) blob {
	body := make([]byte, blobSize)
	fillRandom(body, random)
	return blob{body, sha256.Sum256(body)}
}

func fillRandom(b []byte, random *rand.Rand) {
	for ; len(b) >= 8; b = b[8:] {
		binary.LittleEndian.PutUint64(b, random.Uint64())
	}
}

func newBlobCache(bytes int) *blobCache {
	c := new(blobCache)
	for w := range c.shards {
		c.shards[w].random = rand.New(rand.NewPCG(1, uint64(w)))
	}
	c.grow(bytes)
	return c
}

func (c *blobCache) grow(bytes int) {
	for w := range c.shards {
		s := &c.shards[w]
		for range max(1, bytes/blobSize/workers.Count) {
			s.blobs = append(s.blobs, newBlob(s.random))
		}
	}
}

// serve answers n requests. Each checks an entry, encodes it as a response and
// replaces it with a fresh one.
func (c *blobCache) serve(n int) error {
	return workers.Run(func(w int) error {
		s := &c.shards[w]
		for range (n + workers.Count - 1) / workers.Count {
			b := &s.blobs[s.random.IntN(len(s.blobs))]
			response := base64.StdEncoding.AppendEncode(nil, b.body)
			if sha256.Sum256(b.body) != b.etag || len(response) < blobSize {
				return fmt.Errorf("the entry with tag %x changed", b.etag)
			}
			*b = newBlob(s.random)
		}
		return nil
	})
}

// The workloads with memory outside Go share one shape, so that they differ
// only in where that memory is. It fits the limit; with a doubled heap it does not.
const (
	outsideLimit    = 256 * mib
	outsideHeap     = 80 * mib
	outsideBytes    = 120 * mib
	outsideRequests = 40_000
)

// serveWhileStoring serves from a cache and, through the first half of that,
// hands store the outside memory in pieces of blobSize, numbered from zero.
// At the end load must give each of them back.
func serveWhileStoring(p *process, store func(i int, piece []byte) error, load func(i int) ([]byte, error)) error {
	const rounds = 60
	cache := newBlobCache(p.scaled(outsideHeap))
	perRound := p.scaled(outsideBytes) / blobSize / rounds
	random := rand.New(rand.NewPCG(2, 0))
	var etags [][sha256.Size]byte
	for round := range 2 * rounds {
		for i := 0; i < perRound && round < rounds; i++ {
			piece := newBlob(random)
			if err := store(len(etags), piece.body); err != nil {
				return err
			}
			etags = append(etags, piece.etag)
		}
		if err := cache.serve(p.scaled(outsideRequests) / (2 * rounds)); err != nil {
			return err
		}
	}
	for i, etag := range etags {
		piece, err := load(i)
		if err != nil {
			return err
		}
		if sha256.Sum256(piece) != etag {
			return fmt.Errorf("piece %d came back changed", i)
		}
	}
	return cache.serve(1) // the cache is live to the end, as a server's would be
}
