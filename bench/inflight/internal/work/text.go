package work

import (
	"fmt"
	"math/rand/v2"
)

// logLines returns size bytes of JSON lines, which compress about as well as real logs.
func logLines(size int) []byte {
	random := rand.New(rand.NewPCG(1, 1))
	paths := []string{"orders", "users", "carts", "search", "invoices"}
	var text []byte
	for at := int64(1_700_000_000_000); len(text) < size; at += random.Int64N(50) {
		text = fmt.Appendf(text, `{"time":%d,"level":"info","path":"/api/%s/%d","status":200,"bytes":%d,"trace":"%016x"}`+"\n",
			at, paths[random.IntN(len(paths))], random.IntN(100_000), random.IntN(65536), random.Uint64())
	}
	return text[:size]
}
