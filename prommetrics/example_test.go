package prommetrics_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/headroom/headroom/bufpool"
	"github.com/headroom/headroom/prommetrics"
)

func Example() {
	uploads := bufpool.New(bufpool.Options{Budget: 64 << 20})
	defer uploads.Close()
	mux := http.NewServeMux()

	prometheus.MustRegister(prommetrics.NewCollector(prommetrics.Options{
		Pools: map[string]*bufpool.Pool{"uploads": uploads},
	}))
	mux.Handle("/metrics", promhttp.Handler())

	scrape := httptest.NewRecorder()
	mux.ServeHTTP(scrape, httptest.NewRequest("GET", "/metrics", nil))
	for line := range strings.Lines(scrape.Body.String()) {
		if strings.HasPrefix(line, "headroom_pool_memory_limit") {
			fmt.Print(line)
		}
	}
	// Output: headroom_pool_memory_limit_bytes{pool="uploads"} 6.7108864e+07
}
