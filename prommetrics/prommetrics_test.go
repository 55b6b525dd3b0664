package prommetrics

import (
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bufpool"
	"github.com/headroom/headroom/internal/metricset"
)

func scrape(t *testing.T, opts Options) string {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	if err := registry.Register(NewCollector(opts)); err != nil {
		t.Fatal(err)
	}
	response := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(response, httptest.NewRequest("GET", "/metrics", nil))
	if response.Code != 200 {
		t.Fatal(response.Body)
	}
	return response.Body.String()
}

func TestAGovernedProgramHasEveryMetricAndNoLint(t *testing.T) {
	t.Setenv("HEADROOM", "force")
	t.Setenv("HEADROOM_LOG", "off")
	runtime.GC() // for a live heap
	stop, err := headroom.Start(headroom.Options{Limit: 512 << 20})
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	pool := bufpool.New(bufpool.Options{Budget: 1 << 20})
	defer pool.Close()
	buffer, err := pool.Get(t.Context(), 1024)
	if err != nil {
		t.Fatal(err)
	}
	defer buffer.Release()

	text := scrape(t, Options{Pools: map[string]*bufpool.Pool{`a "größer" one`: pool}})
	want := []string{"# TYPE headroom_work_refused_total counter", `headroom_pool_memory_usage_bytes{pool="a \"größer\" one",state="used"} 1024`}
	for _, m := range metricset.All {
		if runtime.GOOS == "linux" || m != metricset.Cache && m != metricset.Swap {
			want = append(want, "\n"+m.PrometheusName())
		}
	}
	for _, part := range want {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Error(problems, err)
	}
}

func TestWithNoGovernorThereIsOneMetric(t *testing.T) {
	if text := scrape(t, Options{}); !strings.HasSuffix(text, "\nheadroom_governor_running 0\n") || strings.Count(text, "# TYPE") != 1 {
		t.Error(text)
	}
}

func TestABadPoolFailsTheRegistration(t *testing.T) {
	err := prometheus.NewRegistry().Register(NewCollector(Options{Pools: map[string]*bufpool.Pool{"uploads": nil}}))
	if err == nil || !strings.Contains(err.Error(), `the pool "uploads" is nil`) {
		t.Errorf("got %v", err)
	}
}
