package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/ui/flame"
)

// heapOf takes stacks such as "main;load", the outermost call first.
func heapOf(inUse map[string]int64) evidence.HeapProfile {
	h := evidence.HeapProfile{InUse: evidence.Figure{Known: true}, Allocated: evidence.Figure{Known: true}}
	for calls, size := range inUse {
		site := evidence.HeapSite{InUse: size, Allocated: 10 * size}
		for _, name := range slices.Backward(strings.Split(calls, ";")) {
			site.Stack = append(site.Stack, evidence.Frame{Function: name, File: name + ".go"})
		}
		h.Sites = append(h.Sites, site)
	}
	return h
}

func flameText(f flame.Graph) string {
	return f.Name + ": " + strings.Join(each(f.Calls, func(c [6]int64) string {
		return fmt.Sprintf("%s<%d %d/%d", f.Texts[c[1]], c[0], c[5], c[4])
	}), ", ")
}

func TestFlames(t *testing.T) {
	facts := &evidence.Facts{
		Heaps: []evidence.HeapProfile{
			heapOf(map[string]int64{"main;load": 50, "main;gone": 9, "main;put": 1}),
			heapOf(map[string]int64{"main;passing": 999}),
			heapOf(map[string]int64{"main;load": 40, "main;put": 31, "main": 2}),
		},
		Goroutines: []evidence.GoroutineDump{{Groups: []evidence.GoroutineGroup{
			{Count: 7, Stack: evidence.Stack{{Function: "wait"}, {Function: "runtime.goexit"}}},
		}}},
	}
	want := []string{
		"In use: all<-1 0/73, main<0 2/73, load<1 40/40, put<1 31/31",
		"Allocated: all<-1 0/730, main<0 20/730, load<1 400/400, put<1 310/310",
		"Growth: all<-1 0/32, main<0 2/32, put<1 30/30",
		"Goroutines: all<-1 0/7, wait<0 7/7",
	}
	if got := each(flamesOf(facts), flameText); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestAHugeProfileGivesASmallPageThatKeepsTheLargestCall(t *testing.T) {
	for _, padding := range []string{"", strings.Repeat("<", 2000)} {
		stacks := map[string]int64{"main;a;b;c;guilty": 1000}
		for i := range 5000 {
			stacks[fmt.Sprint("main;f", i, padding)] = 1
		}
		facts := &evidence.Facts{Heaps: []evidence.HeapProfile{heapOf(nil), heapOf(stacks)}}
		page, err := Diagnosis{}.Page(facts)
		var out strings.Builder
		if err != nil || page.Write(&out) != nil {
			t.Fatal(err)
		}
		if text := out.String(); len(text) > 1e6 || !strings.Contains(text, `"guilty"`) || !strings.Contains(text, "smallest calls are left out") {
			t.Errorf("the page has %d bytes, or lacks the largest call or the note", len(text))
		}
	}
}
