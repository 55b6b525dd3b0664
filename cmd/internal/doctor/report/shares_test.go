package report

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/input"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

func TestSharesNeverPassTheWhole(t *testing.T) {
	names, _ := filepath.Glob("../diagnose/testdata/*/*")
	over := 0
	for _, name := range names {
		if filepath.Ext(name) == ".tsv" {
			continue
		}
		facts, err := input.Read(t.Context(), []string{name}, input.Options{})
		if err != nil {
			t.Fatal(err)
		}
		d := Diagnosis{Verdict: diagnose.Diagnose(facts)}
		var sum float64
		for _, part := range sharesOf(d.Account) {
			if sum += part.Percent; part.Bytes <= 0 || sum > 100.001 {
				t.Errorf("%s: %s has %d bytes, and brings the sum to %.1f%%", name, part.Name, part.Bytes, sum)
			}
		}
		if a := d.Account; a.Limit > 0 && a.Use() > a.Limit+a.Limit/50 {
			over++
			var text strings.Builder
			if err := d.WriteText(&text, tty.Style{}); err != nil || !strings.Contains(text.String(), "which is over the limit of") {
				t.Errorf("%s: use is over the limit, but it says (%v):\n%s", name, err, &text)
			}
		}
	}
	if over == 0 {
		t.Error("no case is over its limit")
	}
}
