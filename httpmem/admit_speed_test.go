package httpmem_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/httpmem"
)

// BenchmarkAdmit gives the cost of a request that is let in. Admit's own is the difference from the bare mux.
func BenchmarkAdmit(b *testing.B) {
	govern(b, headroom.Options{})
	idle := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	mux := http.NewServeMux()
	mux.Handle("GET /items", idle)
	mux.Handle("GET /users/{id}", idle)
	places := make(chan struct{}, 1000)
	for _, c := range []struct {
		name, path string
		handler    http.Handler
	}{
		{"bare mux", "/items", mux},
		{"concurrency limit", "/items", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			places <- struct{}{}
			defer func() { <-places }()
			mux.ServeHTTP(w, r)
		})},
		{"mux", "/items", httpmem.Admit(mux)},
		{"bare mux with a wildcard", "/users/42", mux},
		{"mux with a wildcard", "/users/42", httpmem.Admit(mux)},
		{"guessed route", "/api/users/42", httpmem.Admit(idle)},
		{"counted", "/items", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { // as all are but those of a busy, cheap route
			_, done, _ := headroom.Admit(r.Context(), "counted")
			done()
		})},
		{"declared cost", "/items", httpmem.Admit(idle, httpmem.Cost(func(*http.Request) int64 { return 1 << 10 }))},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			b.RunParallel(func(pb *testing.PB) {
				r, w := httptest.NewRequest(http.MethodGet, c.path, nil), httptest.NewRecorder()
				for pb.Next() {
					c.handler.ServeHTTP(w, r)
				}
				if w.Code != http.StatusOK {
					b.Error(w.Code)
				}
			})
		})
	}
}
