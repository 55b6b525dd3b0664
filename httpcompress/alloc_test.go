//go:build !race

package httpcompress

import (
	"net/http"
	"testing"
)

// The race detector makes sync.Pool drop things at random, so this is not built with it.
func TestAResponseAllocatesOnce(t *testing.T) {
	for _, coding := range codings {
		for _, size := range []int{200, 5 * blockSize} {
			body, contentType := text(size), []string{"text/plain"}
			h := Handler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header()["Content-Type"] = contentType
				w.Write(body)
			}))
			var w http.ResponseWriter = client{http.Header{}, func(p []byte) (int, error) { return len(p), nil }}
			r, want := request(coding), 1.0
			if coding == "zstd" && size > blockSize {
				want++ // the library's frame header
			}
			if got := testing.AllocsPerRun(50, func() { clear(w.Header()); h.ServeHTTP(w, r) }); got > want {
				t.Errorf("%s, %d bytes: %v allocations", coding, size, got)
			}
		}
	}
}
