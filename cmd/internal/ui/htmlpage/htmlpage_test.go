package htmlpage

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzTextStaysText(f *testing.F) {
	f.Add(`</script><script>alert(1)</script><!--`)
	f.Add("</title>\u2028\"'&amp;")
	f.Fuzz(func(t *testing.T, text string) {
		var out, bare strings.Builder
		if (Page{Title: text, Data: text}).Write(&out) != nil || (Page{}).Write(&bare) != nil {
			t.Fatal("the page was not written")
		}
		if got, want := strings.Count(out.String(), "<"), strings.Count(bare.String(), "<"); got != want {
			t.Errorf("%q adds %d of <", text, got-want)
		}
		_, rest, _ := strings.Cut(out.String(), `<script type="application/json" id="data">`)
		encoded, _, _ := strings.Cut(rest, "</script>")
		var decoded string
		if err := json.Unmarshal([]byte(encoded), &decoded); err != nil || utf8.ValidString(text) && decoded != text {
			t.Errorf("the script gets %q, %v; want %q", decoded, err, text)
		}
	})
}

func TestSaveReplacesOnlyAPage(t *testing.T) {
	folder := t.TempDir()
	page, log := filepath.Join(folder, "report.html"), filepath.Join(folder, "app.log")
	for path, text := range map[string]string{page: "", log: "gc 1 @0.1s"} {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, title := range []string{"first", "second"} {
		if err := (Page{Title: title}).Save(page); err != nil {
			t.Fatal(err)
		}
	}
	if (Page{Data: math.NaN()}).Save(page) == nil {
		t.Error("data that is not JSON was saved")
	}
	for path, want := range map[string]string{
		log: "is not a page", folder: "is a folder", filepath.Join(folder, "no", "r.html"): "no folder", "": "give a file",
	} {
		if err := (Page{}).Save(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", path, err, want)
		}
	}
	for path, want := range map[string]string{page: "<title>second<", log: "gc 1 @0.1s"} {
		if text, _ := os.ReadFile(path); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
	if info, _ := os.Stat(page); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the page's mode is %v", info.Mode())
	}
	if entries, _ := os.ReadDir(folder); len(entries) != 2 {
		t.Errorf("a draft is left: %v", entries)
	}
}
