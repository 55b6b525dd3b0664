package diagnose

import (
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/formats"
)

func TestGrowthThatMayEnd(t *testing.T) {
	profiles := func(calls string, sizes ...int64) (text string) {
		for i, size := range sizes {
			text += profileHeader + profileSite(9000, size, size+int64(i), strings.Fields(calls)...)
		}
		return text
	}
	const remember = "main.remember" + pasteServed
	brief := pasteTrace(0, pasteSpell{20, 2, 4, 200})
	steep := func(gap float64) string {
		return pasteTrace(0, pasteSpell{2, gap, 4, 8}, pasteSpell{2, gap, 15, 28}, pasteSpell{2, gap, 54, 105}, pasteSpell{1, gap, 206, 206})
	}
	cases := []pasteCase{
		{"the first seconds", brief, "heap_growth medium"},
		{"the first seconds, near the limit", "The limit is 256Mi.\n" + brief, "heap_growth medium"},
		{"the first seconds of what requests keep", brief + profiles(remember, 20, 200), "heap_growth medium main.remember"},
		{"what requests keep, near the limit", "The limit is 256Mi.\n" + brief + profiles(remember, 20, 200), "heap_growth high main.remember"},
		{"minutes of keeping everything", steep(40), "heap_growth medium"},
		{"hours of keeping everything", steep(4000), "heap_growth high"},
		{"minutes of an import", "This is the log of the import.\n" + pasteTrace(0, pasteSpell{40, 5, 10, 400}), "heap_growth medium"},
		{"two profiles of a modest heap", profiles(remember, 15, 60), "heap_growth medium main.remember"},
		{"two profiles, to half of the limit", "The limit is 100Mi.\n" + profiles(remember, 15, 60), "heap_growth medium main.remember"},
		{"two profiles, far from the limit", "The limit is 4Gi.\n" + profiles(remember, 15, 200), "heap_growth medium main.remember"},
		{"three profiles at an even pace", profiles(remember, 15, 40, 65), "heap_growth medium main.remember"},
		{"a cache by its name", pasteTrace(0, pasteSpell{40, 5, 10, 400}) + profiles("main.(*lru).add"+pasteServed, 20, 400), "heap_growth medium main.(*lru).add"},
		{"a loader by its name", profiles("main.loadRows main.main", 20, 400), "heap_growth medium main.loadRows"},
	}
	pasteCheck(t, cases)
	for _, c := range cases {
		f := Diagnose(formats.ReadText("paste", c.text)).Findings[0]
		if undecided := f.Confidence < High; strings.Contains(f.Summary, "cannot tell") != undecided {
			t.Errorf("%s: the words of %+v", c.name, f)
		}
	}
	pasteCheck(t, []pasteCase{
		{"a full cache, with the noise of sampling", profiles(remember, 30, 54, 46, 52), "healthy medium"},
		{"a leak after a burst", profiles(remember, 30, 400, 140, 200), "heap_growth medium main.remember"},
	})
}
