package diagnose

import (
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/formats"
)

func TestHealthy(t *testing.T) {
	run := pasteTrace(0, pasteSpell{6, 0.1, 4, 60}, pasteSpell{30, 10, 60, 60})
	pasteCheck(t, []pasteCase{
		{"gctrace", run, "healthy high"},
		{"but memory is said to grow", "Its memory keeps growing all day.\n" + run, "healthy medium"},
		{"but RSS is said to grow", "Its RSS keeps growing all day.\n" + run, "off_heap medium"},
		{"a restart", run + pasteTrace(0, pasteSpell{5, 0.1, 4, 50}), "healthy medium"},
		{"a burst", pasteTrace(0, pasteSpell{20, 5, 20, 20}, pasteSpell{3, 1, 40, 90}, pasteSpell{20, 5, 20, 20}), "healthy high"},
		{"forced collections", strings.ReplaceAll(pasteTrace(0, pasteSpell{40, 0.005, 30, 30}), " P\n", " P (forced)\n"), "healthy medium"},
		{"idle connections", pasteDump(pasteGroup{2000, "IO wait, 9 minutes", pasteReading + "net/http.(*conn).serve", "net/http.(*Server).Serve"}), "healthy medium"},
	})
}

func TestFailedProbeIsOneFinding(t *testing.T) {
	const pod = "Reason: Error\nExit Code: 137\nWarning Unhealthy 1m kubelet Liveness probe failed: timeout\n"
	if found := Diagnose(formats.ReadText("paste", pod)).Findings; len(found) != 1 || !strings.Contains(found[0].Summary, "probe") {
		t.Errorf("found %+v", found)
	}
}
