package main

import (
	"net/http"
	"time"

	"example.com/shop/wire"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	byMethod = promauto.NewCounterVec(prometheus.CounterOpts{Name: "shop_methods_total"}, []string{"method"})
	byPath   = promauto.NewCounterVec(prometheus.CounterOpts{Name: "shop_requests_total"}, []string{"method", "path"})
)

func counted(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		byPath.WithLabelValues(r.Method, r.URL.Path).Inc() // leak: labels/global
		next.ServeHTTP(w, r)
	})
}

func newLatency(registry *prometheus.Registry) *prometheus.HistogramVec {
	latency := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "shop_request_seconds"}, []string{"url"})
	registry.MustRegister(latency)
	return latency
}

func (s *server) timed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		next.ServeHTTP(w, r)
		s.latency.With(prometheus.Labels{"url": r.URL.String()}).Observe(time.Since(began).Seconds()) // leak: labels/field
	})
}

func (s *server) meter(o *wire.Order) error {
	s.usage.Add(o.Country, o.ID, len(o.Note))
	return nil
}
