// Subject is the flag API as the soak runs it: under the governor and the recorder, behind Admit and httpcompress.
package main

import (
	"log"
	"log/slog"
	"net"
	"net/http"

	_ "github.com/headroom/headroom/auto"
	"github.com/headroom/headroom/bench/internal/flagapi"
	"github.com/headroom/headroom/httpcompress"
	"github.com/headroom/headroom/httpmem"
)

func main() {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /evaluate", flagapi.ServeQuery)
	mux.HandleFunc("POST /segments", flagapi.ServeSegment)
	mux.Handle("GET /healthz", httpmem.Liveness())
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	slog.Info("listening", "url", "http://"+listener.Addr().String())
	log.Fatal(http.Serve(listener, httpmem.Admit(httpcompress.Handler(mux, httpcompress.MinSize(1)), httpmem.Exempt("/healthz"))))
}
