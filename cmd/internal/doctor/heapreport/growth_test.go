package heapreport

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

func TestHoldersAreMatchedAsTheirPathsMove(t *testing.T) {
	for name, c := range map[string]struct {
		before, now *inspect.Report
		want        string
	}{
		"the same":       {reportOf(held("a", 5)), reportOf(held("a", 5)), ""},
		"new and gone":   {reportOf(held("a", 5), held("b", 9)), reportOf(held("ab", 7), held("b", 10)), "ab 7, b 1, a -5, "},
		"split":          {reportOf(held("a", 90)), reportOf(held("a -> x", 80), held("a -> y", 40)), "a -> x 20, a -> y 10, "},
		"split off":      {reportOf(held("a", 90)), reportOf(held("a -> x", 100), held("a", 10)), "a -> x 20, "},
		"joined":         {reportOf(held("a -> x", 30), held("a -> y", 40)), reportOf(held("a", 75)), "a 5, "},
		"split and less": {reportOf(held("a", 90)), reportOf(held("a -> x", 20)), "a -70, "},
	} {
		got := ""
		for _, change := range Compare(c.before, c.now).Holders {
			got += fmt.Sprintf("%s %d, ", change.Path, change.Bytes)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestALineThatMovedIsNotGrowth(t *testing.T) {
	before, now := shop(), shop()
	now.Sites[0].Line++
	now.Goroutines[0].Location.Line++
	if g := Compare(before, now); len(g.Sites)+len(g.Goroutines)+len(g.Notes) > 0 {
		t.Errorf("got %+v", g)
	}
}

func TestAReportOfAnotherProgramIsDoubted(t *testing.T) {
	before := reportOf(held("other.cache", 50*mib))
	before.GoVersion = "go1.19"
	var out strings.Builder
	if err := (Heap{Report: shop(), Growth: Compare(before, shop())}).WriteText(&out, tty.Style{Width: 300}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`another executable: "go1.19"`, "100% of the earlier heap are gone"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("it lacks %q:\n%s", want, &out)
		}
	}
}

func TestABadEarlierReportIsRefusedWithItsCause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "before.json")
	for text, want := range map[string]string{
		"\n":                                 "it is empty",
		"{\n\"holders\": [":                  "line 2 is not JSON",
		"402 MiB, 93% of the live heap":      "line 1 is not JSON",
		`{"findings": []}`:                   "not a report of headroom heap",
		`[]`:                                 "not a report of headroom heap",
		`{"holders": [{"bytes": "1"}]}`:      "holders.bytes has the wrong type",
		`{"holders": []}`:                    "missing, negative or too large",
		`{"live_bytes": 9, "holders": []}`:   "not whole",
		`{"live_bytes": 0, "holders": [{}]}`: "no path",
		`{"holders": [` + strings.Repeat("{},", 400_000) + "{}]}": "more than 100000 entries",
		strings.Repeat(" ", MaxEarlier+1):                         "more than 16 MiB",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadEarlier(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "--json") {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzEarlier(f *testing.F) {
	var saved bytes.Buffer
	if err := (Heap{Report: shop(), Growth: Compare(reportOf(), shop())}).WriteJSON(&saved); err != nil {
		f.Fatal(err)
	}
	if _, err := ParseEarlier(saved.Bytes()); err != nil {
		f.Fatal(err)
	}
	f.Add(saved.Bytes())
	f.Add([]byte(`{"live_bytes":3,"holders":[{"path":"main.server","bytes":1},{"path":"\u001b[2J","bytes":2}],"goroutines":[{"count":1}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		before, err := ParseEarlier(text)
		if err != nil {
			return
		}
		h := Heap{Report: shop(), Growth: Compare(before, shop())}
		sum := int64(0)
		for _, change := range h.Growth.Holders {
			if sum += change.Bytes; tty.Safe(change.Path) != change.Path && len(change.Path) < 4000 {
				t.Errorf("the path %q is not safe to print", change.Path)
			}
		}
		if sum != h.Growth.LiveBytes {
			t.Errorf("the holders changed by %d, and the heap by %d", sum, h.Growth.LiveBytes)
		}
		if err := h.WriteText(io.Discard, tty.Style{}); err != nil {
			t.Error(err)
		}
	})
}
