package evidence

import (
	"expvar"
	"fmt"
	"strings"
	"testing"
)

func TestATablesWidestRowsAreNotTakenForWrapped(t *testing.T) {
	var listing strings.Builder
	for i, name := range []string{"notice.Render", "a.Run", "notice.worker", "b.Run", "notice.Submit", "c.Run"} {
		fmt.Fprintf(&listing, "%8dMB  1.01%%  1.37%%   840.86MB 99.94%%  example.net/event/internal/%s\n", i, name)
	}
	if width := wrappedWidth([]byte(listing.String())); width != 0 {
		t.Errorf("a width of %d in\n%s", width, &listing)
	}
}

func TestOneLongLineIsRejoined(t *testing.T) {
	page := `"memstats": ` + expvar.Get("memstats").String()
	want := ReadText("vars", "{\n"+page+"\n}\n").Runtime[0]
	for _, width := range []int{80, 120, 211} {
		var wrapped strings.Builder
		for i := 0; i < len(page); i += width {
			wrapped.WriteString(page[i:min(i+width, len(page))] + "\n")
		}
		got := ReadText("vars", "{\n"+wrapped.String()+"}\n").Runtime
		if len(got) != 1 || got[0].HeapAlloc != want.HeapAlloc || got[0].NextGC != want.NextGC || got[0].Cycles != want.Cycles {
			t.Errorf("at %d columns: got %+v", width, got)
		}
	}
}
