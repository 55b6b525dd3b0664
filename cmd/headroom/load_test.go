package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/pprof"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// runWithServer runs a folder of scripts, each with a fresh server at $URL and its host and port in $HOST.
func runWithServer(t *testing.T, dir string, newHandler func() http.Handler) {
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			server := httptest.NewServer(newHandler())
			env.Defer(server.Close)
			env.Setenv("URL", server.URL)
			env.Setenv("HOST", server.Listener.Addr().String())
			return nil
		},
	})
}

// The server's figures are exact: /work/N allocates N KiB, and leaves N MiB resident.
func TestLoadScripts(t *testing.T) {
	runWithServer(t, "testdata/load", func() http.Handler {
		var allocated, resident atomic.Int64
		mux := http.NewServeMux()
		mux.HandleFunc("/work/{size}", func(_ http.ResponseWriter, r *http.Request) {
			size, _ := strconv.ParseInt(r.PathValue("size"), 10, 64)
			allocated.Add(size << 10)
			resident.Store(size << 20)
		})
		mux.HandleFunc("PUT /upload", func(w http.ResponseWriter, r *http.Request) {
			if n, _ := io.Copy(io.Discard, r.Body); strconv.FormatInt(n, 10) != r.Header.Get("Size") {
				w.WriteHeader(http.StatusBadRequest)
			}
		})
		mux.HandleFunc("POST /form", func(w http.ResponseWriter, r *http.Request) {
			if _, file, err := r.FormFile("file"); err != nil || file.Filename != "body" || file.Size != 6 {
				w.WriteHeader(http.StatusBadRequest)
			}
		})
		mux.HandleFunc("/metrics", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, "go_memstats_alloc_bytes_total %d\nprocess_resident_memory_bytes %d\n", allocated.Load(), resident.Load())
		})
		mux.HandleFunc("/real/debug/pprof/{$}", pprof.Index)
		mux.HandleFunc("/real/debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("/real/debug/pprof/trace", pprof.Trace)
		mux.HandleFunc("/real/debug/pprof/{name}", func(w http.ResponseWriter, r *http.Request) {
			pprof.Handler(r.PathValue("name")).ServeHTTP(w, r)
		})
		return mux
	})
}
