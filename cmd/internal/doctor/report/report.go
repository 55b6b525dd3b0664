// Package report renders a verdict for a terminal, as JSON or as a page. It knows no rule,
// and makes all text from the evidence safe to print.
package report

import (
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

// A Diagnosis is a verdict, with the sources that it rests on.
type Diagnosis struct {
	diagnose.Verdict
	Sources []evidence.Source
	Code    map[evidence.Frame]string // the text of lines at fault, from ReadCode; may be nil
}

// Of returns the diagnosis of facts.
func Of(facts *evidence.Facts) Diagnosis {
	return Diagnosis{Verdict: diagnose.Diagnose(facts), Sources: facts.Sources}
}

// safeLines is Safe for a fix, which may have several lines.
func safeLines(text string) []string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = tty.Safe(strings.ReplaceAll(line, "\t", "    "))
	}
	return lines
}
