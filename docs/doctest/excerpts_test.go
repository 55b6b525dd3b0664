package doctest

import (
	"slices"
	"strings"
	"testing"
)

// examples returns the Go that go test runs and the manual may quote.
func examples(t *testing.T) (texts []string) {
	texts = append(texts, read(t, "bench/migrate/testdata/both/main.go"))
	for _, path := range files(t, ".", ".go") {
		if strings.HasPrefix(path, "bench/recipes/") { // each has its tests beside it
			texts = append(texts, read(t, path))
		} else if strings.HasSuffix(path, "example_test.go") {
			// go test compiles an example that states no output, but does not run it.
			if text := read(t, path); strings.Count(text, "\nfunc Example") == len(all(`(?i)(\t// (?:unordered )?output:)`, text)) {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

func configuration(t *testing.T) (texts []string) {
	for _, path := range files(t, "deploy", "") {
		if !strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, ".md") {
			texts = append(texts, read(t, path))
		}
	}
	return texts
}

// excerptOfAny reports whether one source has every paragraph of text, line for line and in order.
func excerptOfAny(text string, sources []string) bool {
	return slices.ContainsFunc(sources, func(source string) bool {
		lines := strings.Split(source, "\n")
		for paragraph := range strings.SplitSeq(strings.Trim(text, "\n"), "\n\n") {
			want, at := strings.Split(paragraph, "\n"), 0
			for at+len(want) <= len(lines) && !sameLines(want, lines[at:at+len(want)]) {
				at++
			}
			if at+len(want) > len(lines) {
				return false
			}
			lines = lines[at+len(want):]
		}
		return true
	})
}

// sameLines lets all of the lines be indented by more or less, but not some of them: that would change what YAML means.
func sameLines(a, b []string) bool {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	return slices.EqualFunc(a, b, func(x, y string) bool {
		return strings.TrimSpace(x) == strings.TrimSpace(y) && indent(x)-indent(a[0]) == indent(y)-indent(b[0])
	})
}
