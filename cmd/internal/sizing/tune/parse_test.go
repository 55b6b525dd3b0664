package tune_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/sizing/tune"
)

func TestParseLimits(t *testing.T) {
	for _, lists := range [][]string{
		{"256MiB,1.5GiB"}, {"256 MiB, 1.5 GiB,"}, {"256m 1536m"}, {"256Mi", "1.5Gi", "256Mi"}, {"\ufeff256mib;1.5GIB\r\n"}, {"268435456,1610612736"},
	} {
		if got, err := tune.ParseLimits(lists); !slices.Equal(got, []int64{256 * mib, 1536 * mib}) {
			t.Errorf("%q: %v, %v", lists, got, err)
		}
	}
	for list, want := range map[string]string{
		"": "empty", "1,5GiB": `"1" has no unit`, "128,256MiB": "has no unit", "1KiB": "less than", "lots": "not a size", "-5MiB": "not a size",
		strings.Repeat("9MiB,", 201): "at most 200",
	} {
		if got, err := tune.ParseLimits([]string{list}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v, %v; want %q", list, got, err, want)
		}
	}
}

func TestParseGOGC(t *testing.T) {
	if got, err := tune.ParseGOGC([]string{"200%, OFF", "50"}); !slices.Equal(got, []int{200, tune.GCOff, 50}) {
		t.Errorf("%v, %v", got, err)
	}
}

func FuzzParseLists(f *testing.F) {
	f.Add("256 MiB,1.5g")
	f.Add("100;off")
	f.Fuzz(func(t *testing.T, list string) {
		if limits, err := tune.ParseLimits([]string{list}); err == nil && slices.Min(limits) < 2*mib {
			t.Errorf("limits %v", limits)
		}
		if values, err := tune.ParseGOGC([]string{list}); err == nil && (len(values) == 0 || slices.Contains(values, 0)) {
			t.Errorf("GOGC %v", values)
		}
	})
}
