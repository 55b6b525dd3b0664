package micro

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/klauspost/compress/gzhttp"

	"github.com/headroom/headroom/httpcompress"
)

// compressors runs a benchmark for each coding, with httpcompress and then gzhttp around next. Both get the same
// threshold, and their default levels are the same: gzip's 5 and zstd's fastest.
func compressors(b *testing.B, next http.HandlerFunc, run func(*testing.B, http.Handler, *http.Request)) {
	const threshold = 150
	peer, err := gzhttp.NewWrapper(gzhttp.MinSize(threshold))
	if err != nil {
		b.Fatal(err)
	}
	for _, coding := range []string{"gzip", "zstd"} {
		r := httptest.NewRequest("GET", "/", nil)
		r.Header.Set("Accept-Encoding", coding)
		measure := func(name string, h http.Handler) {
			b.Run(coding+"/"+name, func(b *testing.B) {
				rec := httptest.NewRecorder()
				h.ServeHTTP(rec, r)
				if got := rec.Header().Get("Content-Encoding"); got != coding {
					b.Fatalf("the response is encoded as %q", got)
				}
				b.ReportAllocs()
				run(b, h, r)
			})
		}
		measure("headroom", httpcompress.Handler(next, httpcompress.MinSize(threshold)))
		measure("gzhttp", peer(next))
	}
}

// BenchmarkCompress serves one response at a time.
func BenchmarkCompress(b *testing.B) {
	for _, c := range []struct {
		name        string
		size, piece int
	}{
		{"200B", 200, 200},
		{"2KB", 2 << 10, 2 << 10},
		{"64KB", 64 << 10, 64 << 10},
		{"64KB-in-100B-writes", 64 << 10, 100},
		{"1MB", 1 << 20, 1 << 20},
		{"1MB-in-100B-writes", 1 << 20, 100},
	} {
		b.Run(c.name, func(b *testing.B) {
			compressors(b, answerInPieces(c.size, c.piece, func(http.ResponseWriter) {}), func(b *testing.B, h http.Handler, r *http.Request) {
				w := &countingResponse{header: http.Header{}}
				for b.Loop() {
					clear(w.header)
					h.ServeHTTP(w, r)
				}
				b.ReportMetric(float64(w.bytes)/float64(b.N), "out-B/op")
			})
		})
	}
}

// BenchmarkCompressCrowded is the worst case for lending: so many responses take turns that none finds its encoder as
// it left it. One operation is the whole crowd.
func BenchmarkCompressCrowded(b *testing.B) {
	crowd := 16 * runtime.GOMAXPROCS(0)
	run := func(b *testing.B, h http.Handler, r *http.Request) {
		clients := make([]countingResponse, crowd)
		for b.Loop() {
			var wg sync.WaitGroup
			for i := range clients {
				clients[i].header = http.Header{}
				wg.Go(func() { h.ServeHTTP(&clients[i], r) })
			}
			wg.Wait()
		}
		b.ReportMetric(float64(clients[0].bytes)/float64(b.N), "out-B/response")
	}
	yield := func(http.ResponseWriter) { runtime.Gosched() }
	flush := func(w http.ResponseWriter) {
		w.(http.Flusher).Flush()
		runtime.Gosched()
	}
	b.Run("1MB", func(b *testing.B) { compressors(b, answerInPieces(1<<20, 32<<10, yield), run) })
	b.Run("100-events", func(b *testing.B) { compressors(b, answerInPieces(100*200, 200, flush), run) })
}

// answerInPieces returns a handler that writes size bytes of JSON, and calls after between the pieces.
func answerInPieces(size, piece int, after func(http.ResponseWriter)) http.HandlerFunc {
	body, contentType := flagRecords(size), []string{"application/json"}
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = contentType
		for p := range slices.Chunk(body, piece) {
			w.Write(p)
			after(w)
		}
	}
}

func flagRecords(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	reasons := []string{"MATCH_EVALUATION_REASON", "DEFAULT_EVALUATION_REASON", "FLAG_DISABLED_EVALUATION_REASON"}
	var out []byte
	for len(out) < size {
		out = fmt.Appendf(out, `{"flagKey":"flag-%d","enabled":%t,"reason":%q,"segmentKeys":["segment-%d"],"requestId":"%016x",`+
			`"requestDurationMillis":%.3f,"timestamp":"2026-01-02T03:%02d:%02dZ"}`+"\n", random.IntN(500), random.IntN(2) == 0,
			reasons[random.IntN(3)], random.IntN(20), random.Uint64(), random.Float64(), random.IntN(60), random.IntN(60))
	}
	return out[:size]
}

// A countingResponse counts the bytes of a body and drops them.
type countingResponse struct {
	header http.Header
	bytes  int64
}

func (w *countingResponse) Header() http.Header { return w.header }
func (w *countingResponse) WriteHeader(int)     {}
func (w *countingResponse) Flush()              {}

func (w *countingResponse) Write(p []byte) (int, error) {
	w.bytes += int64(len(p))
	return len(p), nil
}
