// Shop is an HTTP service with a leak behind each route. It imports neither headroom nor pprof, and builds with Go 1.19.
// A comment marks the line to change. Beside each leak is code that looks like it and is right.
//
//	shop ADDRESS UPSTREAM_URL
package main

import (
	"context"
	"log"
	"net/http"
	"os"
	"os/signal"
	"time"

	"example.com/shop/audit"
	"example.com/shop/billing"
	"example.com/shop/cache"
	"example.com/shop/jobs"
	"example.com/shop/lease"
	"example.com/shop/store"
	"example.com/shop/telemetry"
	"example.com/shop/wire"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type server struct {
	upstream string
	store    *store.Store
	quotes   *cache.Cache[string, *wire.Order]
	stock    *cache.Cache[int, string]
	audit    audit.Log
	jobs     *jobs.Runner
	leases   *lease.Table
	billing  *billing.Client
	usage    *telemetry.Usage
	latency  *prometheus.HistogramVec
	carts    carts
	index    index
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	registry := prometheus.NewRegistry()
	s := &server{
		upstream: os.Args[2], store: store.New(), quotes: cache.New[string, *wire.Order](), stock: cache.New[int, string](),
		jobs: jobs.NewRunner(), leases: lease.NewTable(), billing: billing.New(os.Args[2]), usage: telemetry.NewUsage(registry),
		latency: newLatency(registry), index: index{offsets: map[string]int{}, kinds: map[string]int{}},
	}
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.HandlerFor(prometheus.Gatherers{registry, prometheus.DefaultGatherer}, promhttp.HandlerOpts{}))
	mux.HandleFunc("/health", s.health)
	mux.HandleFunc("/map/global/", withOrder(logIn))
	mux.HandleFunc("/map/field/", withOrder(s.placeOrder))
	mux.HandleFunc("/map/generic/", withOrder(s.quote))
	mux.HandleFunc("/map/sync/", withOrder(s.saveCart))
	mux.Handle("/map/closure/", idempotent(http.HandlerFunc(s.health)))
	mux.HandleFunc("/subslice/global/", withUpload(sniff))
	mux.HandleFunc("/subslice/key/", withUpload(s.index.add))
	mux.HandleFunc("/subslice/field/", withUpload(s.receive))
	mux.HandleFunc("/context/main/", withOrder(notifier(ctx)))
	mux.HandleFunc("/context/global/", withOrder(reserve))
	mux.HandleFunc("/context/field/", withOrder(s.submit))
	mux.HandleFunc("/context/deadline/", withOrder(export))
	mux.HandleFunc("/timer/closure/", withOrder(remind))
	mux.HandleFunc("/timer/method/", withOrder(s.hold))
	mux.HandleFunc("/timer/ticker/", withOrder(track))
	mux.Handle("/labels/global/", counted(http.HandlerFunc(s.health)))
	mux.Handle("/labels/field/", s.timed(http.HandlerFunc(s.health)))
	mux.HandleFunc("/labels/curried/", withOrder(s.meter))
	mux.HandleFunc("/body/get/", withOrder(s.checkStock))
	mux.HandleFunc("/body/client/", withOrder(s.charge))
	mux.HandleFunc("/body/timeout/", withOrder(s.webhook))
	go func() { log.Fatal(http.ListenAndServe(os.Args[1], guarded(mux))) }()
	<-ctx.Done()
}

// guarded gives each request a deadline and counts it, without a leak.
func guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
		defer cancel()
		slow := time.AfterFunc(30*time.Second, func() { log.Print("slow: ", r.URL) })
		defer slow.Stop()
		byMethod.WithLabelValues(r.Method).Inc()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

func (s *server) health(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Has("deep") {
		if resp, err := http.Get(s.upstream); err == nil {
			resp.Body.Close()
		}
	}
	w.WriteHeader(http.StatusNoContent)
}

func withOrder(handle func(*wire.Order) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		order, err := wire.Decode(r.Body)
		if err == nil {
			err = handle(order)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
		}
	}
}

func withUpload(handle func([]byte)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if data, err := wire.ReadUpload(r); err == nil && len(data) > 64 {
			handle(data)
		}
	}
}
