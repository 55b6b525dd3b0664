package diagnose_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/formats"
)

const scrapeLimit = 256 << 20

// A scrapeCase is a way of prommetrics/internal/scraped, and what the doctor must make of its scrapes.
type scrapeCase struct {
	way  string
	env  []string
	kind diagnose.Kind
	fix  string
}

var scrapeCases = []scrapeCase{
	{"calm", nil, diagnose.Healthy, "Change nothing"},
	{"pool", nil, diagnose.Healthy, "Change nothing"},
	{"leak", nil, diagnose.HeapGrowth, "Find what keeps"},
	{"native", nil, diagnose.OffHeap, "The governor leaves it room"},
	{"tmpfs", nil, diagnose.Tmpfs, "Delete the files"},
	{"cache", nil, diagnose.PageCache, "Nothing needs fixing"},
	{"child", nil, diagnose.OtherProcess, "Bound"},
	{"thrash", []string{"GOMEMLIMIT=58MiB"}, diagnose.GCThrash, "sets GOMEMLIMIT, remove it"},
	{"large", []string{"HEADROOM=observe"}, diagnose.GCHeadroom, "End the trial"},
}

// check tries the scrapes whole, and headroom's lines alone, which is all that an OpenTelemetry program may have.
func (c scrapeCase) check(t *testing.T, scrapes string) {
	t.Helper()
	for name, text := range map[string]string{"all lines": scrapes, "headroom's lines": linesOf(scrapes, "headroom")} {
		verdict := verdictOn(text)
		if found := verdict.Findings; len(found) == 0 || found[0].Kind != c.kind || found[0].Confidence == diagnose.Low || !strings.Contains(found[0].Fix, c.fix) {
			t.Errorf("%s: want %s first, with the fix %q; found %+v in\n%s", name, c.kind, c.fix, found, linesOf(text, "headroom_memory", "headroom_heap", "headroom_gc"))
		}
		if verdict.Account.Limit != scrapeLimit {
			t.Errorf("%s: the limit is %d", name, verdict.Account.Limit)
		}
	}
}

func verdictOn(text string) diagnose.Verdict {
	return diagnose.Diagnose(formats.ReadText("paste", text))
}

func linesOf(text string, prefixes ...string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) }) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func keptScrapes(t *testing.T, way string) string {
	text, err := os.ReadFile(filepath.Join("testdata", "scrapes", way+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestKeptScrapes(t *testing.T) {
	for _, c := range scrapeCases {
		t.Run(c.way, func(t *testing.T) { c.check(t, keptScrapes(t, c.way)) })
	}
}

func TestOpenTelemetrysScrape(t *testing.T) {
	text, err := os.ReadFile("../../../../internal/metricset/testdata/otel.txt")
	if err != nil {
		t.Fatal(err)
	}
	scrapeCase{kind: diagnose.OffHeap}.check(t, string(text))
}

// madeScrape writes a scrape under a limit of 32 MiB, from sizes in MiB.
func madeScrape(pressure int, sizes map[string]float64) string {
	text := fmt.Sprintf("headroom_governor_observing 0\nheadroom_pressure_level %d\nheadroom_memory_limit_bytes %d\n", pressure, 32<<20)
	for _, kind := range []string{"go", "native", "others", "tmpfs", "kernel"} {
		text += fmt.Sprintf("headroom_memory_usage_bytes{kind=%q} %g\n", kind, sizes[kind]*(1<<20))
	}
	return text + fmt.Sprintf("headroom_heap_live_bytes %g\nheadroom_pool_memory_usage_bytes %g\n", sizes["live"]*(1<<20), sizes["pool"]*(1<<20))
}

func TestOneScrapeOfASmallContainer(t *testing.T) {
	for want, sizes := range map[string]map[string]float64{
		"heap_growth Find what keeps": {"go": 29, "live": 25},
		"off_heap Free what C":        {"go": 8, "live": 3, "native": 21},
		"off_heap Give the pools":     {"go": 8, "live": 3, "native": 21, "pool": 20},
		"other_process Bound":         {"go": 8, "live": 3, "others": 21},
		"tmpfs Delete":                {"go": 8, "live": 3, "tmpfs": 21},
		"kernel_memory ":              {"go": 8, "live": 3, "kernel": 21},
	} {
		found := verdictOn(madeScrape(1, sizes)).Findings
		if len(found) == 0 || found[0].Confidence == diagnose.Low || !strings.HasPrefix(string(found[0].Kind)+" "+found[0].Fix, want) {
			t.Errorf("want %q, found %+v", want, found)
		}
	}
}

func TestTroubleThatHasPassedIsNotHealth(t *testing.T) {
	sizes := map[string]float64{"go": 8, "live": 3}
	calm := madeScrape(0, sizes)
	for name, text := range map[string]string{
		"calm":     calm + calm,
		"pressure": madeScrape(2, sizes) + calm,
		"refusals": calm + "headroom_work_refused_total 1\n" + calm + "headroom_work_refused_total 9\n",
		"a kill":   calm + "    Last State:     Terminated\n      Reason:       OOMKilled\n      Exit Code:    137\n",
	} {
		found := verdictOn(text).Findings
		if healthy := slices.ContainsFunc(found, func(f diagnose.Finding) bool { return f.Kind == diagnose.Healthy }); healthy != (name == "calm") {
			t.Errorf("%s: found %s", name, outline(found))
		}
	}
}
