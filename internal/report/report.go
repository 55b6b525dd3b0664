// Package report renders a verdict for a terminal, as JSON or as a page. It knows no rule,
// and is the one place where text from the evidence is made safe to print.
package report

import (
	"strings"
	"unicode"

	"github.com/headroom/headroom/internal/diagnose"
	"github.com/headroom/headroom/internal/evidence"
)

// A Diagnosis is a verdict, with the sources that it rests on.
type Diagnosis struct {
	diagnose.Verdict
	Sources []evidence.Source
	Code    map[evidence.Frame]string // the text of lines at fault, from ReadCode; may be nil
}

// Safe returns text as one line of bounded length, with nothing in it that a terminal would act on:
// no control character, no change of direction and no invalid UTF-8.
func Safe(text string) string {
	const longest = 4000
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsPrint(r) || r == unicode.ReplacementChar:
			return '?'
		}
		return r
	}, shorten(text, longest))
}

// safeLines is Safe for a fix, which may have several lines.
func safeLines(text string) []string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = Safe(strings.ReplaceAll(line, "\t", "    "))
	}
	return lines
}
