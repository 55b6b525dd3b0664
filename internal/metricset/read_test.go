package metricset

import (
	"maps"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bufpool"
)

// figures returns what read observes, by name and labels.
func figures(t *testing.T, read func(Observer)) map[string]float64 {
	got := map[string]float64{}
	read(func(m *Metric, value float64, labels ...string) {
		key := strings.Join(append([]string{strings.TrimPrefix(m.Name, "headroom.")}, labels...), " ")
		if _, twice := got[key]; twice || len(labels) != len(m.Labels) {
			t.Errorf("%s is observed twice, or with the wrong labels", key)
		}
		got[key] = value
	})
	return got
}

var trial = headroom.State{
	Running: true, Observing: true, Limit: 1000, Source: "cgroup-v2", LiveHeap: 90, Pressure: headroom.Critical, CollectorShare: 0.25,
	Use:      headroom.Use{Total: 500, Go: 200, Native: 150, Others: 80, Tmpfs: 50, Kernel: 20, Cache: 300, Swap: 7},
	Settings: headroom.Settings{MemoryLimit: 900, GCPercent: 100}, Wanted: headroom.Settings{MemoryLimit: 650, GCPercent: 400},
	Adjustments: 3, Collections: 4, Stuck: true, Work: headroom.Work{Promised: 60, Waiting: 5, Delayed: 6, Refused: 8},
}

func TestEveryFigureHasItsValue(t *testing.T) {
	got := figures(t, func(observe Observer) {
		observe.state(trial, true)
		observe.pool("p", bufpool.Stats{Budget: 64, InUse: 32, Idle: 16, Waiting: 2, Delayed: 9})
	})
	want := map[string]float64{
		"governor.running": 1, "governor.observing": 1, "governor.stuck": 1, "governor.unenforced": 0,
		"governor.adjustments": 3, "governor.collections": 4, "memory.limit cgroup-v2": 1000, "memory.utilization": 0.5,
		"memory.usage go": 200, "memory.usage native": 150, "memory.usage others": 80, "memory.usage tmpfs": 50, "memory.usage kernel": 20,
		"memory.cache": 300, "memory.swap": 7, "heap.live": 90, "pressure.level": 2, "gc.cpu.utilization": 0.25,
		"gomemlimit.current": 900, "gomemlimit.wanted": 650, "gogc.current": 100, "gogc.wanted": 400,
		"work.promised": 60, "work.waiting": 5, "work.delayed": 6, "work.refused": 8,
		"pool.memory.limit p": 64, "pool.memory.usage p used": 32, "pool.memory.usage p idle": 16, "pool.waiting p": 2, "pool.delayed p": 9,
	}
	if !maps.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestWhatIsNotKnownIsAbsent(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*headroom.State)
		noLinux bool
		absent  string
	}{
		"no governor":   {change: func(s *headroom.State) { *s = headroom.State{} }, absent: `^(memory|heap|pressure|gc|gomemlimit|gogc|work|governor\.[^r])`},
		"no tick":       {change: func(s *headroom.State) { s.Source = "" }, absent: `^(memory|heap|pressure|gc|work)|wanted|stuck|unenforced`},
		"no limit":      {change: func(s *headroom.State) { s.Limit, s.Source = 0, "none" }, absent: `^memory\.([^u]|ut|usage [^g])|pressure|wanted|stuck|unenforced`},
		"macOS":         {change: func(s *headroom.State) { s.Source = "user" }, noLinux: true, absent: `usage [^g]|cache|swap|cgroup-v2`},
		"no collection": {change: func(s *headroom.State) { s.LiveHeap = 0 }, absent: `heap`},
		"no GOMEMLIMIT": {change: func(s *headroom.State) { s.Settings.MemoryLimit = math.MaxInt64 }, absent: `gomemlimit.current`},
		"GOGC off":      {change: func(s *headroom.State) { s.Settings.GCPercent = -1 }, absent: `gogc.current`},
	} {
		state := trial
		c.change(&state)
		got := figures(t, func(observe Observer) { observe.state(state, !c.noLinux) })
		for key := range figures(t, func(observe Observer) { observe.state(trial, true) }) {
			if _, present := got[key]; present == regexp.MustCompile(c.absent).MatchString(key) {
				t.Errorf("%s: %s is present: %t", name, key, present)
			}
		}
	}
	if _, present := figures(t, func(observe Observer) { observe.pool("p", bufpool.Stats{}) })["pool.memory.limit p"]; present {
		t.Error("a pool with no bound has a limit")
	}
}

func TestBadPoolsAreRefused(t *testing.T) {
	pool := bufpool.New(bufpool.Options{Budget: 1})
	for name, pool := range map[string]*bufpool.Pool{"": pool, "\xff": pool, "nil": nil} {
		if _, err := NewReader(map[string]*bufpool.Pool{name: pool}); err == nil {
			t.Errorf("the pool %q is accepted", name)
		}
	}
}

func TestNamesFollowOpenTelemetry(t *testing.T) {
	name, unit := regexp.MustCompile(`^headroom(\.[a-z]+)+$`), regexp.MustCompile(`^(By|1|%|\{[a-z]*[^s]\})$`)
	for _, m := range All {
		if !name.MatchString(m.Name) || !unit.MatchString(m.Unit) || strings.HasSuffix(m.Name, "total") {
			t.Errorf("%s in %s", m.Name, m.Unit)
		}
		if isShare := strings.HasSuffix(m.Name, ".utilization"); isShare != (m.Unit == "1") || isShare && m.Kind != Gauge {
			t.Errorf("%s: a utilization, and nothing else, is a gauge with the unit 1", m.Name)
		}
		for _, other := range All {
			if strings.HasPrefix(other.Name, m.Name+".") {
				t.Errorf("%s is also the namespace of %s", m.Name, other.Name)
			}
		}
	}
}

// The file is a scrape of otelmetrics through OpenTelemetry's own SDK and Prometheus exporter.
func TestOpenTelemetrysExporterGivesTheSameNames(t *testing.T) {
	scrape := read(t, "testdata/otel.txt")
	for _, m := range All {
		kind := "gauge"
		if m.Kind == Counter {
			kind = "counter"
		}
		if want := "# TYPE " + m.PrometheusName() + " " + kind; !strings.Contains(scrape, want) {
			t.Errorf("it lacks %q", want)
		}
	}
}

func TestThePageListsEveryMetricAndShowsTheExamples(t *testing.T) {
	page := read(t, "../../docs/metrics.md")
	for _, m := range All {
		if row := "| `" + m.PrometheusName() + "` | `" + m.Name + "` |"; !strings.Contains(page, row) {
			t.Errorf("it lacks the row %s", row)
		}
	}
	examples := strings.ReplaceAll(read(t, "../../prommetrics/example_test.go")+read(t, "../../otelmetrics/example_test.go"), "\n\t", "\n")
	for _, block := range strings.Split(page, "```go\n")[1:] {
		if code, _, _ := strings.Cut(block, "```"); !strings.Contains(examples, code) {
			t.Errorf("no example has:\n%s", code)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n") // as Git may check it out on Windows
}
