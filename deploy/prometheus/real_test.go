package prometheus_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/model"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bufpool"
	"github.com/headroom/headroom/internal/testenv/fleettest"
	"github.com/headroom/headroom/prommetrics"
)

func TestRealAlertsFireAndHoldStill(t *testing.T) {
	needPrometheus(t)
	promtool(t, "", "check", "rules", "alerts.yml")
	promtool(t, "", "test", "rules", "alerts_test.yml")
}

func TestRealMetricsAreThoseThatTheAlertsName(t *testing.T) {
	needPrometheus(t)
	scrape := httptest.NewRecorder()
	governedProgram(t).ServeHTTP(scrape, httptest.NewRequest("GET", "/metrics", nil))
	promtool(t, scrape.Body.String(), "check", "metrics")
	// The rules' own tests make up their series, and would not notice a name that nothing exports.
	exported := scrape.Body.String() + read(t, otelScrape)
	for _, name := range regexp.MustCompile(`headroom_\w+`).FindAllString(read(t, "alerts.yml"), -1) {
		if !regexp.MustCompile(`\b` + name + `\b`).MatchString(exported) {
			t.Errorf("nothing exports %s", name)
		}
	}
}

// otelScrape was captured from OpenTelemetry's exporter, which the module does not require.
const otelScrape = "../../internal/metricset/testdata/otel.txt"

func TestRealDashboardQueriesReturnData(t *testing.T) {
	needPrometheus(t)
	client := scrapingPrometheus(t, map[string]http.Handler{
		"prommetrics": governedProgram(t),
		"otelmetrics": http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, otelScrape) }),
	})
	deadline := time.Now().Add(2 * time.Minute)
	for _, job := range []string{"prommetrics", "otelmetrics"} {
		variables := strings.NewReplacer("$job", job, "$instance", ".*", "$__rate_interval", "1m")
		for _, q := range dashboardQueries(t) {
			series := awaitData(t, client, variables.Replace(q.Expr), deadline)
			legends := map[string]bool{}
			for _, s := range series {
				legend := legendLabel.ReplaceAllStringFunc(q.LegendFormat, func(name string) string {
					return string(s.Metric[model.LabelName(strings.Trim(name, "{}"))])
				})
				if legend == "" || legend != strings.TrimSpace(legend) || legends[legend] {
					t.Errorf("%s: the legend %q of %s lacks a label, or comes twice", job, legend, q.Expr)
				}
				legends[legend] = true
			}
		}
	}
}

type query struct{ Expr, LegendFormat string }

var (
	legendLabel = regexp.MustCompile(`\{\{\w+\}\}`)
	labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
)

// dashboardQueries returns those of the variables and of the panels.
func dashboardQueries(t *testing.T) (queries []query) {
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct{ Targets []query }
	}
	if err := json.Unmarshal([]byte(read(t, "../grafana/dashboard.json")), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatal("the dashboard has no panels: ", err)
	}
	for _, variable := range dashboard.Templating.List {
		if m := labelValues.FindStringSubmatch(variable.Query); m != nil {
			queries = append(queries, query{m[1], "{{" + m[2] + "}}"})
		} else if variable.Type == "query" {
			t.Errorf("this test cannot run %s", variable.Query)
		}
	}
	for i, panel := range dashboard.Panels {
		if queries = append(queries, panel.Targets...); len(panel.Targets) == 0 {
			t.Errorf("panel %d has no query", i)
		}
	}
	return queries
}

// awaitData asks until there have been enough scrapes for an answer.
func awaitData(t *testing.T, client v1.API, text string, deadline time.Time) model.Matrix {
	for ; ; time.Sleep(100 * time.Millisecond) {
		now := time.Now().Add(time.Second)
		answer, _, err := client.QueryRange(t.Context(), text, v1.Range{Start: now.Add(-time.Minute), End: now, Step: time.Second})
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if series := answer.(model.Matrix); len(series) > 0 {
			return series
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s returns no data", text)
		}
	}
}

// governedProgram starts the governor in this process, and returns its /metrics.
func governedProgram(t *testing.T) http.Handler {
	t.Setenv("HEADROOM", "force")
	runtime.GC() // for a live heap
	stop, err := headroom.Start(headroom.Options{Limit: 256 << 20})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	pools := map[string]*bufpool.Pool{"uploads": bufpool.New(bufpool.Options{Budget: 8 << 20}), "images": bufpool.New(bufpool.Options{})}
	registry := prometheus.NewRegistry()
	registry.MustRegister(prommetrics.NewCollector(prommetrics.Options{Pools: pools}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// scrapingPrometheus starts a Prometheus with the alerts loaded, and a job for each handler.
func scrapingPrometheus(t *testing.T, jobs map[string]http.Handler) v1.API {
	dir := t.TempDir()
	url, stop, err := fleettest.Serve(t.Context(), dir, "--web.enable-lifecycle")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	rules, _ := filepath.Abs("alerts.yml")
	config := fmt.Sprintf("global: {scrape_interval: 1s}\nrule_files: [%q]\nscrape_configs:\n", rules)
	for job, handler := range jobs {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		config += fmt.Sprintf("- {job_name: %s, static_configs: [{targets: [%q]}]}\n", job, server.Listener.Addr())
	}
	if err := os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o644); err != nil {
		t.Fatal(err)
	}
	response, err := http.Post(url+"/-/reload", "", nil)
	if err != nil {
		t.Fatal(err)
	}
	if response.Body.Close(); response.StatusCode != http.StatusOK {
		t.Fatalf("Prometheus refused:\n%s", config)
	}
	client, err := api.NewClient(api.Config{Address: url})
	if err != nil {
		t.Fatal(err)
	}
	return v1.NewAPI(client)
}

func needPrometheus(t *testing.T) {
	if os.Getenv("HEADROOM_TEST_LIMITS") != "1" {
		t.Skip("needs prometheus and promtool: set HEADROOM_TEST_LIMITS=1")
	}
}

func promtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "promtool", args...)
	cmd.Stdin = strings.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
