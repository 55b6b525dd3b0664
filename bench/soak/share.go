package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"
)

var shareLimits = limits{usual: 96 * mib, small: [3]int64{36 * mib, 40 * mib, 48 * mib}}

// shareClient uses the file-sharing server, and keeps a ledger of what it was promised.
type shareClient struct {
	*server
	noise    noise
	secret   string
	database string
	disk     *disk
	ledger   ledger

	lastPiece atomic.Pointer[time.Time] // when tusd last answered
}

func (c *shareClient) streams() []stream {
	return []stream{
		{rate: 6, burstRate: 200, most: 200, send: func(ctx context.Context, random *rand.Rand, at level) { c.upload(ctx, random, at) }},
		{rate: 8, burstRate: 60, most: 32, send: c.fetch},
		{rate: 2, burstRate: 10, most: 8, send: func(ctx context.Context, random *rand.Rand, _ level) { c.browse(ctx, random) }},
	}
}

// owner returns a request of the owner's. It may meet a full disk only if it overlaps one.
func (c *shareClient) owner(method, path string) request {
	r := request{method: method, path: path, header: http.Header{"Authorization": {"Bearer " + c.secret}}}
	if method != "GET" {
		r.mayBeFull = c.disk.fullFromNow()
	}
	return r
}

// fetch downloads a file, and now and then deletes it.
func (c *shareClient) fetch(ctx context.Context, random *rand.Rand, _ level) {
	switch f := c.ledger.take(random, false); {
	case f == nil:
	case random.IntN(3) == 0:
		c.retire(ctx, f)
	default:
		c.download(ctx, f)
		c.ledger.putBack(f)
	}
}

// download fetches a file as anyone would, by its link. It reports whether there was an answer, right or wrong.
func (c *shareClient) download(ctx context.Context, f *file) bool {
	hash := sha256.New()
	got := c.do(ctx, request{method: "GET", path: "/-" + f.id, header: http.Header{}, into: hash, expect: []int{http.StatusNotFound}})
	if got.ending != served {
		return false
	}
	if sum := fmt.Sprintf("%x", hash.Sum(nil)); got.status != http.StatusOK || sum != f.hash() {
		c.fault(lost, "%s (%s) gave %d and the hash %s, want %s", f.name, f.id, got.status, sum, f.hash())
	} else {
		c.count(downloaded)
	}
	return true
}

// retire deletes a file, but only after a download, so that no acknowledged upload goes unchecked.
func (c *shareClient) retire(ctx context.Context, f *file) bool {
	outcome := refused
	if c.download(ctx, f) {
		outcome = c.do(ctx, c.owner("DELETE", "/api/entry/"+f.id)).ending
	}
	switch outcome {
	case served:
		f.state = gone
		c.count(deleted)
	case refused:
		c.ledger.putBack(f)
	case unknown:
		f.state = uncertain
	}
	return outcome == served
}

func (c *shareClient) browse(ctx context.Context, random *rand.Rand) {
	r := c.owner("GET", []string{"/files", "/information", "/memory", "/api/entries"}[random.IntN(4)])
	r.header.Set("Accept-Encoding", []string{"gzip", "zstd"}[random.IntN(2)])
	c.do(ctx, r)
}

func (c *shareClient) works(ctx context.Context, random *rand.Rand) bool {
	return c.uploadForm(ctx, c.ledger.begin(c.noise.cut(random, 256<<10)), pause{})
}

func (c *shareClient) chore(ctx context.Context) {
	c.do(ctx, c.owner("GET", "/api/entries"))
}
