package doctest

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// What differs from run to run, and from one machine to the next.
var (
	controls = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	variable = regexp.MustCompile(strings.Join([]string{
		`\d{4}-\d\d-\d\dT[\d:.]+Z`, `\(cached\)`, `(?:\B/|\b[\w.]+/)[\w./-]+\.go:\d+`,
		`[+-]?\d+(?:[.,]\d+)*(?: ?(?:[KMG]iB|[KMG]i|B|[µm]?s)\b)?`,
	}, "|"))
)

// missingLine returns the first line of shown that output does not have in its turn, figures aside. Output may have
// more: other lines, and other text before and after each. "..." stands for anything, and so does what varies matches.
func missingLine(shown, output, varies string) string {
	shape := func(line string) string {
		if varies != "" {
			line = regexp.MustCompile(varies).ReplaceAllString(line, "$1$2")
		}
		return squeeze(variable.ReplaceAllString(line, "#"))
	}
	lines := strings.Split(output, "\n")
	for line := range strings.Lines(shown) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(shape(strings.TrimRight(line, "\n"))), `\.\.\.`, ".*")
		if pattern == "" || pattern == ".*" {
			continue
		}
		at := slices.IndexFunc(lines, func(real string) bool { return matches(pattern, shape(real)) })
		if at < 0 {
			return strings.TrimSpace(line)
		}
		lines = lines[at+1:]
	}
	return ""
}

func TestShownOutputMayDifferOnlyInItsFigures(t *testing.T) {
	const output = "starting\npeak 1.5 GiB, 97% of the limit\nCPU 310ms at /src/app/main.go:7\n"
	for shown, want := range map[string]string{
		"peak 56.8 MiB, 89% of the limit\n...\nCPU 1.91s at /app/send.go:31": "",
		"peak ... of the limit":               "",
		"top 56.8 MiB, 89% of the limit":      "top 56.8 MiB, 89% of the limit",
		"CPU 1s\npeak 1 MiB":                  "peak 1 MiB",
		"peak 56.8 MiB, 89 MiB of the limit ": "peak 56.8 MiB, 89 MiB of the limit",
	} {
		if got := missingLine(shown, output, ""); got != want {
			t.Errorf("%q: missing %q, want %q", shown, got, want)
		}
	}
}
