package diagnose_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/input"
)

// A knownCase is a folder of evidence whose cause is known.
type knownCase struct{ name, dir, kind, function string }

func knownCases(t *testing.T, set string) (cases []knownCase) {
	root := filepath.Join("testdata", set)
	index, err := os.ReadFile(filepath.Join(root, "index.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(index)), "\n")[1:] {
		fields := strings.Split(row, "\t")
		cases = append(cases, knownCase{fields[0] + "-" + fields[1], filepath.Join(root, fields[0]), fields[1], fields[2]})
	}
	return cases
}

func findingsIn(t *testing.T, dir string) []diagnose.Finding {
	t.Helper()
	facts, err := input.Read(t.Context(), []string{dir}, input.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return diagnose.Diagnose(facts).Findings
}

func TestKnownCases(t *testing.T) {
	for _, c := range append(knownCases(t, "cases"), knownCases(t, "more")...) {
		t.Run(c.name, func(t *testing.T) {
			found := findingsIn(t, c.dir)
			if len(found) == 0 || string(found[0].Kind) != c.kind {
				t.Fatalf("found %q, want %s first", outline(found), c.kind)
			}
			first := found[0]
			if c.function != "" && (first.Location == nil || !strings.HasSuffix(first.Location.Function, c.function)) {
				t.Errorf("the location is %+v, want %s", first.Location, c.function)
			}
			if first.Summary == "" || first.Fix == "" || len(first.Evidence) == 0 {
				t.Errorf("the finding lacks a summary, a fix or evidence: %+v", first)
			}
		})
	}
}

// outline is what no wrapping may change. A summary may gain a time or a name from a prefix.
func outline(found []diagnose.Finding) string {
	var text strings.Builder
	for _, f := range found {
		fmt.Fprintf(&text, "%s %v %v; ", f.Kind, f.Confidence, f.Location)
	}
	return text.String()
}

func TestWrappedCases(t *testing.T) {
	for _, c := range knownCases(t, "cases") {
		want := outline(findingsIn(t, c.dir))
		for name, wrap := range caseWrappings {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				if got := outline(findingsIn(t, wrappedCopy(t, c.dir, wrap))); got != want {
					t.Errorf("found %q, but in the clean text %q", got, want)
				}
			})
		}
	}
}

// wrappedCopy copies a case, and wraps each file that is UTF-8.
func wrappedCopy(t *testing.T, dir string, wrap func(string) string) string {
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	copied := t.TempDir()
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		if utf8.Valid(content) {
			content = []byte(wrap(string(content)))
		}
		if err := os.WriteFile(filepath.Join(copied, entry.Name()), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return copied
}

const caseStamp = "2026-03-04T05:06:07.123456789Z"

var caseWrappings = map[string]func(string) string{
	"CRLF":           strings.NewReplacer("\n", "\r\n").Replace,
	"padded":         strings.NewReplacer("\n", "  \n").Replace,
	"indented":       casePrefix("    "),
	"tabs as spaces": strings.NewReplacer("\t", "    ").Replace,
	"UTF-8 BOM":      func(text string) string { return "\ufeff" + text },
	"UTF-16":         func(text string) string { return caseUTF16("\ufeff"+text, binary.LittleEndian) },
	"bare UTF-16BE":  func(text string) string { return caseUTF16(text, binary.BigEndian) },
	"fence":          func(text string) string { return "```text\n" + text + "\n```\n" },
	"nested quote":   casePrefix("> > "),
	"journald":       casePrefix("Mar  4 05:06:07 node-1 app[77]: "),
	"kubectl":        casePrefix("[pod/app-0/app] " + caseStamp + " "),
	"compose":        casePrefix("\x1b[36mapp-1  | \x1b[0m"),
	"stern":          casePrefix("app-6d9c7b5f4-x2x7q app "),
	"journal's JSON": caseLines(func(line string) string {
		quoted, _ := json.Marshal(line) // a string cannot fail
		return fmt.Sprintf(`{"_PID":"77","MESSAGE":%s,"SYSLOG_IDENTIFIER":"app"}`, quoted)
	}),
	"dmesg":  casePrefix("[ 1234.567890] "),
	"colour": caseLines(func(line string) string { return "\x1b[1;31m" + line + "\x1b[0m" }),
	"rsyslog": caseLines(func(line string) string {
		return "2026-03-04T05:06:07.123456+01:00 node-1 app[77]: " + strings.ReplaceAll(line, "\t", "#011")
	}),
	"partial CRI": caseLines(func(line string) string {
		half := len(line) / 2
		return caseStamp + " stderr P " + line[:half] + "\n" + caseStamp + " stderr F " + line[half:]
	}),
	"json-file": caseLines(func(line string) string {
		quoted, _ := json.Marshal(line + "\n") // a string cannot fail
		return fmt.Sprintf(`{"log":%s,"stream":"stderr","time":%q}`, quoted, caseStamp)
	}),
}

func casePrefix(prefix string) func(string) string {
	return caseLines(func(line string) string { return prefix + line })
}

func caseLines(wrap func(line string) string) func(string) string {
	return func(text string) string {
		var wrapped bytes.Buffer
		for line := range strings.Lines(text) {
			wrapped.WriteString(wrap(strings.TrimSuffix(line, "\n")) + "\n")
		}
		return wrapped.String()
	}
}

func caseUTF16(text string, order binary.AppendByteOrder) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}
