package diagnose_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/diagnose"
	"github.com/headroom/headroom/internal/evidence"
)

const scrapeLimit = 256 << 20

// A scrapeCase is a way of internal/metricset/scraped, and what the doctor must make of its scrapes.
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
	{"thrash", []string{"GOMEMLIMIT=58MiB"}, diagnose.GCThrash, "Remove the GOMEMLIMIT"},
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
	return diagnose.Diagnose(evidence.ReadText("paste", text))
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
