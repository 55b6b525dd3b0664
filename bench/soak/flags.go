package main

import (
	"bytes"
	"context"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/headroom/headroom/bench/internal/flagapi"
)

var flagLimits = limits{usual: 192 * mib, small: [3]int64{64 * mib, 96 * mib, 128 * mib}}

// flagClient uses the flag API, and checks every answer.
type flagClient struct {
	*server
	noise noise
}

func (c flagClient) streams() []stream {
	return []stream{
		{rate: 100, burstRate: 300, most: 64, send: func(ctx context.Context, random *rand.Rand, _ level) { c.evaluate(ctx, random) }},
		{rate: 2, burstRate: 150, most: 128, send: func(ctx context.Context, random *rand.Rand, at level) {
			wait := between(random, 0, 100*time.Millisecond)
			if at.burst {
				wait = between(random, 500*time.Millisecond, time.Second)
			}
			c.sendSegment(ctx, random, mib+random.IntN(2*mib), wait)
		}},
	}
}

func (c flagClient) evaluate(ctx context.Context, random *rand.Rand) bool {
	q := flagapi.NewQuery(random.IntN(1 << 30))
	body, _ := json.Marshal(q) // which cannot fail for this type
	return c.post(ctx, random, "/evaluate", body, q.Evaluate())
}

func (c flagClient) sendSegment(ctx context.Context, random *rand.Rand, size int, wait time.Duration) bool {
	segment := c.noise.cut(random, size)
	return c.post(ctx, random, "/segments?wait="+wait.Round(time.Millisecond).String(), segment, flagapi.ReceiptFor(segment))
}

// post reports whether the right answer came.
func (c flagClient) post(ctx context.Context, random *rand.Rand, path string, body []byte, answer any) bool {
	coding := []string{"gzip", "zstd"}[random.IntN(2)]
	header := http.Header{"Accept-Encoding": {coding}}
	if len(body) > 64<<10 {
		header.Set("Expect", "100-continue") // or a refusal may close the connection under the body
	}
	got := c.do(ctx, request{method: "POST", path: path, header: header, body: bytes.NewReader(body), length: int64(len(body))})
	if got.ending != served {
		return false
	}
	want, _ := json.Marshal(answer)
	text, err := got.unpacked(coding)
	if err != nil || !bytes.Equal(bytes.TrimSpace(text), want) {
		c.fault(wrongAnswer, "%s gave %.200q (%v), want %s", path, text, err, want)
		return false
	}
	c.count(answered)
	return true
}

func (c flagClient) works(ctx context.Context, random *rand.Rand) bool {
	return c.evaluate(ctx, random) && c.sendSegment(ctx, random, 3*mib, 0)
}

// chore asks for no compression, so that no encoder is in use.
func (c flagClient) chore(ctx context.Context) {
	const size = 32 << 10
	c.do(ctx, request{method: "POST", path: "/segments?wait=0s", header: http.Header{}, body: bytes.NewReader(c.noise[:size]), length: size})
}
