package httpmem

import (
	"io"
	"net/http"

	"github.com/headroom/headroom"
)

// Liveness returns a handler for a liveness probe. It answers 200, also while [Admit] sheds, and 503 once the governor
// is stuck: a route has been shut out for 30 seconds, or memory has been critically short with nothing served. Keep it out of Admit with [Exempt].
func Liveness() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if state := headroom.Current(); state.Stuck && !state.Observing {
			http.Error(w, "stuck: memory is short, and refusing work has not helped", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, "ok\n") // a prober that has gone needs no answer
	})
}
