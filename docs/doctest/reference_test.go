package doctest

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/recording/debugpage"
)

func reference(t *testing.T, title string) string {
	t.Helper()
	if title == "headroom-share" {
		return open(t, "share/docs/reference.md").prose
	}
	return open(t, "docs/reference.md").section(t, title)
}

// firstColumn joins the first cells of the tables in text.
func firstColumn(text string) string {
	return strings.Join(all(`(?m)^\|((?:\\.|[^|\n])*)`, text), "\n")
}

// includes fails for each of want that is not among got.
func includes(t *testing.T, got, want []string, complaint string) {
	t.Helper()
	if len(want) == 0 {
		t.Errorf("nothing was found to compare, for: %s", complaint)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(want))) {
		if !slices.Contains(got, name) {
			t.Errorf("the reference: %s: %s", complaint, name)
		}
	}
}

func same(t *testing.T, listed, real []string, what string) {
	t.Helper()
	includes(t, listed, real, "add to "+what)
	includes(t, real, listed, "remove from "+what)
}

func TestTheReferenceHasEveryCommandAndFlag(t *testing.T) {
	var commands []string
	for command, flags := range commandFlags(t) {
		if command == "headroom" || command == "headroom help" {
			continue
		}
		if command != "headroom-share" {
			commands = append(commands, command)
		}
		if flags = slices.DeleteFunc(flags, func(flag string) bool { return flag == "--help" }); len(flags) > 0 {
			text := reference(t, command)
			includes(t, all("`(--[\\w-]+)", text), flags, "add to "+command)
			includes(t, flags, all("`(--[\\w-]+)", firstColumn(text)), "remove from "+command)
		}
	}
	same(t, all("`(headroom \\w+)", firstColumn(reference(t, "Commands"))), commands, "the commands")
}

func TestTheReferenceHasEveryPackage(t *testing.T) {
	same(t, all("`(\\w+)`", firstColumn(reference(t, "Packages"))), slices.Collect(maps.Keys(publicPackages(t))), "the packages")
}

func TestTheReferenceHasEveryVariable(t *testing.T) {
	code := source(t, "cmd", "internal") + source(t, slices.DeleteFunc(slices.Collect(maps.Values(publicPackages(t))), func(dir string) bool { return dir == "." })...)
	real := slices.DeleteFunc(all(`"(HEADROOM[A-Z_]*)"`, code), func(name string) bool { return strings.HasPrefix(name, "HEADROOM_TEST_") })
	same(t, all("`(HEADROOM[A-Z_]*)", firstColumn(reference(t, "Variables"))), real, "the variables")
	includes(t, all("`(\\w+)`", firstColumn(reference(t, "headroom-share"))), shareVariables(t), "add to headroom-share")

	options := strings.Join(all(`(?m)^\|[^|\n]*\|([^|\n]*)\|.*\|$`, reference(t, "Variables")), " ")
	includes(t, publicNames(t)["Options"], all("`(\\w+)`", options), "there is no option")
}

func TestTheReferenceHasEveryKindOfFinding(t *testing.T) {
	kinds, text := all(`\bKind = "(\w+)"`, source(t, "cmd/internal/doctor/diagnose")), reference(t, "Kinds of finding")
	same(t, all("`(\\w+)`", firstColumn(text)), kinds, "the kinds")
	same(t, all(`\(causes/(\w+)\.md\)`, text), kinds, "the links to the kinds' pages")
}

func TestTheReferenceHasEveryJSONField(t *testing.T) {
	for command, paths := range map[string][]string{
		"limits": {"cmd/internal/observe/limits"},
		"doctor": {"cmd/internal/doctor/report/json.go"},
		"heap":   {"cmd/internal/inspect/report.go", "cmd/internal/inspect/holder/holder.go", "cmd/internal/inspect/gobin/frame.go", "cmd/internal/doctor/heapreport"},
		"tune":   {"cmd/internal/sizing/tune/render/json.go"},
		"load":   {"cmd/internal/sizing/load/result.go", "cmd/internal/sizing/load/profile.go", "cmd/internal/sizing/budget/outcome.go", "cmd/headroom/load_output.go"},
		"advise": {"cmd/internal/sizing/advise/report.go"},
	} {
		fields, text := all(`json:"(\w+)`, source(t, paths...)), reference(t, "JSON of "+command)
		includes(t, all(`(\w+)`, strings.Join(all("`([^`]+)`", text), " ")), fields, "add to the JSON of "+command)
		includes(t, fields, all(`([a-z]\w+)`, strings.Join(all("`([^`]+)`", firstColumn(text)), " ")), "remove from the JSON of "+command)
	}

	var fields map[string]any
	if page, err := (debugpage.Page{}).Encode(); err != nil || json.Unmarshal(page, &fields) != nil {
		t.Fatalf("%s: %v", page, err)
	}
	same(t, all("`(\\w+)`", firstColumn(reference(t, "JSON of the debug handler"))), slices.Collect(maps.Keys(fields)), "the debug handler's JSON")
}

func TestSizesReadAsTheReferenceSays(t *testing.T) {
	rows := all("(?m)^(\\| `.*)", reference(t, "Sizes"))
	if len(rows) == 0 {
		t.Fatal("no sizes")
	}
	for _, row := range rows {
		want := strings.ReplaceAll(strings.Join(all(`\| ([\d,]+) bytes`, row), ""), ",", "")
		for _, text := range all("`([^`]+)`", firstColumn(row)) {
			limit, err := config.ParseLimit(text)
			if refused := strings.Contains(row, "| Refused"); refused != (err != nil) || !refused && strconv.FormatInt(limit.Of(bytesize.GiB), 10) != want {
				t.Errorf("%q gives %v and %v, but the reference has %s", text, limit, err, row)
			}
		}
	}
}

func TestTheReferenceHasEveryExitStatus(t *testing.T) {
	statuses := append(all(`(?m)^\s+[eE]xit(?:Done|Failed|WrongCall)\s+= (\d+)`, source(t, "cmd", "internal")), strconv.Itoa(headroom.ExitStuck))
	same(t, all(`(?m)^ (\d+) $`, firstColumn(reference(t, "Exit statuses"))), statuses, "the exit statuses")
}
