package diagnose

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/formats"
)

func TestHealthy(t *testing.T) {
	run := pasteTrace(0, pasteSpell{6, 0.1, 4, 60}, pasteSpell{30, 10, 60, 60})
	pasteCheck(t, []pasteCase{
		{"gctrace", run, "healthy medium"},
		{"but memory is said to grow", "Its memory keeps growing all day.\n" + run, "healthy medium"},
		{"the whole process, still running", run + pasteStatus(130) + "Limits:\n  memory: 256Mi\nRestart Count: 0\n", "healthy high"},
		{"the whole process, with no end", run + pasteStatus(130) + "Limits:\n  memory: 256Mi\n", "healthy medium"},
		{"one group out of a dump", "9 @ 0x1\n#\t0x1\tmain.wait+0x1\ta.go:1\n", "nothing"},
		{"one small profile", profileHeader + profileSite(90, 6, 9, "main.f"), "nothing"},
		{"pages of the binary come in", pasteScrapes(pasteScrape{60, 9, 99, 4, 50, 7}, pasteScrape{62, 10, 101, 4, 50, 10}), "healthy medium"},
		{"a restart", run + pasteTrace(0, pasteSpell{5, 0.1, 4, 50}), "healthy medium"},
		{"a burst", pasteTrace(0, pasteSpell{20, 5, 20, 20}, pasteSpell{3, 1, 40, 90}, pasteSpell{20, 5, 20, 20}), "healthy medium"},
		{"forced collections", strings.ReplaceAll(pasteTrace(0, pasteSpell{40, 0.005, 30, 30}), " P\n", " P (forced)\n"), "healthy medium"},
		{"idle connections", pasteDump(pasteGroup{2000, "IO wait, 9 minutes", pasteReading + "net/http.(*conn).serve", "net/http.(*Server).Serve"}), "healthy medium"},
	})
}

func TestWhatWasSkippedIsNotVouchedFor(t *testing.T) {
	facts := formats.ReadText("paste", pasteTrace(0, pasteSpell{30, 10, 60, 60})+pasteStatus(130)+"Limits:\n  memory: 256Mi\nRestart Count: 0\n")
	facts.Sources = append(facts.Sources, evidence.Source{Name: "goroutine", Problem: "there is no room for it"})
	if f := Diagnose(facts).Findings[0]; f.Kind != Healthy || f.Confidence != Medium || !strings.Contains(f.Fix, "skipped") {
		t.Errorf("found %+v", f)
	}
}

func TestFailedProbeIsOneFinding(t *testing.T) {
	const pod = "Reason: Error\nExit Code: 137\nWarning Unhealthy 1m kubelet Liveness probe failed: timeout\n"
	if found := Diagnose(formats.ReadText("paste", pod)).Findings; len(found) != 1 || !strings.Contains(found[0].Summary, "probe") {
		t.Errorf("found %+v", found)
	}
}

func TestTheCollectionThatAReadingForcesIsNoChurn(t *testing.T) {
	facts := formats.ReadText("scrapes", pasteScrapes(pasteScrape{60, 30, 120, 4, 50, 0}, pasteScrape{62, 31, 122, 4, 50, 0}))
	first, second := &facts.Runtime[0], &facts.Runtime[1]
	first.Time, second.Time, second.LastGC = first.LastGC, second.LastGC, first.LastGC.Add(50*time.Millisecond)
	if got := brief(facts); got != "healthy medium" {
		t.Errorf("got %s", got)
	}
}
