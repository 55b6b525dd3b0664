package formats

import (
	"slices"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const mib = 1 << 20

// wantFigures compares figures with their values, where -1 stands for one that is unknown.
func wantFigures(t *testing.T, figures []evidence.Figure, want ...int64) {
	t.Helper()
	var got []int64
	for _, f := range figures {
		if !f.Known {
			f.Value = -1
		}
		got = append(got, f.Value)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the figures are %v, want %v", got, want)
	}
}

// wantLimit checks the last limit that a parser finds, where 0 stands for none.
func wantLimit(t *testing.T, open func(*evidence.Facts) parser, text string, size int64, kind evidence.LimitKind) {
	t.Helper()
	var got evidence.Limit
	if facts, _ := parse(open, text); len(facts.Limits) > 0 {
		got = facts.Limits[len(facts.Limits)-1]
	}
	if got.Bytes != size || size > 0 && got.Kind != kind {
		t.Errorf("%q gives the limit %+v, want %d of kind %d", text, got, size, kind)
	}
}

func TestAppendBoundedKeepsBothEnds(t *testing.T) {
	var list []int
	for i := range 5 * maxFacts {
		list = appendBounded(list, i)
	}
	if len(list) > maxFacts || list[0] != 0 || list[len(list)-1] != 5*maxFacts-1 {
		t.Errorf("%d are kept, from %d to %d", len(list), list[0], list[len(list)-1])
	}
}

func FuzzMentions(f *testing.F) {
	for _, text := range []string{"", "y.", "memory.", "my memory.max", "memory", "yy.memory.", "memory,"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := mentions([]byte(text), "memor", "y."); got != strings.Contains(text, "memory.") {
			t.Errorf("got %t for %q", got, text)
		}
	})
}
