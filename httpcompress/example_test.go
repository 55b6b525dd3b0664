package httpcompress_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/headroom/headroom/httpcompress"
)

func ExampleHandler() {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /report", func(w http.ResponseWriter, _ *http.Request) {
		for i := range 1000 {
			fmt.Fprintln(w, "line", i)
		}
	})
	handler := httpcompress.Handler(mux) // give this to http.ListenAndServe

	for _, accept := range []string{"gzip", "gzip, deflate, br, zstd", "identity"} {
		r := httptest.NewRequest("GET", "/report", nil)
		r.Header.Set("Accept-Encoding", accept)
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, r)
		fmt.Printf("%s: %q\n", accept, w.Header().Get("Content-Encoding"))
	}
	// Output:
	// gzip: "gzip"
	// gzip, deflate, br, zstd: "zstd"
	// identity: ""
}
