package formats

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

const (
	// sysMost bounds each list of the system's facts.
	sysMost = 2048
	// sysLongest is the longest line that any of the system's formats has.
	sysLongest = 4096
)

// sysAppend appends to a bounded list, which keeps its start and its end.
func sysAppend[T any](list []T, item T) []T {
	if len(list) >= sysMost {
		list = slices.Delete(list, sysMost/4, sysMost/2)
	}
	return append(list, item)
}

// sysTrim drops a line's indentation.
func sysTrim(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}

// sysKey splits "key: value" or "key value", and gives up at once on most other lines.
func sysKey(text []byte, separator byte) (key, rest []byte) {
	for i, c := range text[:min(len(text), 32)] {
		if c == separator || c == '\t' {
			return text[:i], text[i+1:]
		}
	}
	return nil, nil
}

// sysCount reads a whole number of units. One too large to be a size, such as cgroup v1's "unlimited", is unknown.
func sysCount(text string, unit int64, at evidence.Origin) evidence.Figure {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 || n > bytesize.Max/unit {
		return evidence.Figure{}
	}
	return evidence.Known(n*unit, at)
}

// sysScaled reads a size as top, free and docker print it: any suffix is binary, and a bare number counts units.
func sysScaled(text string, unit int64, at evidence.Origin) evidence.Figure {
	number := strings.TrimRight(text, "kKmMgGtTiBb")
	if suffix := text[len(number):]; suffix != "" {
		unit = 1 << (10 * (1 + strings.IndexByte("kmgt", suffix[0]|0x20)))
	}
	n, err := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64)
	if n *= float64(unit); err != nil || math.IsNaN(n) || n < 0 || n > bytesize.Max {
		return evidence.Figure{}
	}
	return evidence.Known(int64(n), at)
}

// sysSum adds those figures that are known.
func sysSum(figures ...evidence.Figure) (sum evidence.Figure) {
	for _, f := range figures {
		if f.Known {
			sum = evidence.Known(min(sum.Value+f.Value, bytesize.Max), cmp.Or(sum.At, f.At))
		}
	}
	return sum
}

// sysLess takes a part out of a whole.
func sysLess(whole, part evidence.Figure) evidence.Figure {
	whole.Value = max(whole.Value-part.Value, 0)
	return whole
}

// sysLimit records a limit, unless the figure is missing or stands for none.
func sysLimit(facts *evidence.Facts, f evidence.Figure, kind evidence.LimitKind) bool {
	if f.Value < bytesize.MiB || f.Value >= 7*bytesize.TiB {
		return false
	}
	facts.Limits = sysAppend(facts.Limits, evidence.Limit{Bytes: f.Value, Kind: kind, At: f.At})
	return true
}
