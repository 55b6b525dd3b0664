package formats

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
)

const (
	// maxFacts bounds each list of the system's facts.
	maxFacts = 2048
	// maxSystemLine is the longest line that any of the system's formats has.
	maxSystemLine = 4096
)

// appendBounded appends to a bounded list, which keeps its start and its end.
func appendBounded[T any](list []T, item T) []T {
	if len(list) >= maxFacts {
		list = slices.Delete(list, maxFacts/4, maxFacts/2)
	}
	return append(list, item)
}

// trim drops the spaces and tabs around text. bytes.Trim is too slow for a call by each parser on each line.
func trim(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	for len(text) > 0 && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
		text = text[:len(text)-1]
	}
	return text
}

// cutKey splits "key: value" or "key value", and gives up at once on most other lines.
func cutKey(text []byte, separator byte) (key, rest []byte) {
	for i, c := range text[:min(len(text), 32)] {
		if c == separator || c == '\t' {
			return text[:i], text[i+1:]
		}
	}
	return nil, nil
}

// parseCount reads a whole number of units. One too large to be a size, such as cgroup v1's "unlimited", is unknown.
func parseCount(text string, unit int64, at evidence.Origin) evidence.Figure {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 || n > bytesize.Max/unit {
		return evidence.Figure{}
	}
	return evidence.Known(n*unit, at)
}

// parseSize reads a size as top, free and docker print it: any suffix is binary, and a bare number counts units.
func parseSize(text string, unit int64, at evidence.Origin) evidence.Figure {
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

// sumOf adds those figures that are known.
func sumOf(figures ...evidence.Figure) (sum evidence.Figure) {
	for _, f := range figures {
		if f.Known {
			sum = evidence.Known(min(sum.Value+f.Value, bytesize.Max), cmp.Or(sum.At, f.At))
		}
	}
	return sum
}

// minus takes a part out of a whole.
func minus(whole, part evidence.Figure) evidence.Figure {
	whole.Value = max(whole.Value-part.Value, 0)
	return whole
}

// addLimit records a limit, unless the figure is missing or stands for none.
func addLimit(facts *evidence.Facts, f evidence.Figure, kind evidence.LimitKind) bool {
	if f.Value < bytesize.MiB || f.Value >= 7*bytesize.TiB {
		return false
	}
	facts.Limits = appendBounded(facts.Limits, evidence.Limit{Bytes: f.Value, Kind: kind, At: f.At})
	return true
}

// mentions is bytes.Contains for the word head+tail. That stops at each copy of a word's first letter, so this looks
// for a tail that starts with a rarer one.
func mentions(text []byte, head, tail string) bool {
	for at := len(head); at < len(text); at++ {
		i := bytes.IndexByte(text[at:], tail[0])
		if at += i; i < 0 || at+len(tail) > len(text) {
			return false
		}
		if string(text[at:at+len(tail)]) == tail && string(text[at-len(head):at]) == head {
			return true
		}
	}
	return false
}
