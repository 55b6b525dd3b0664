package tune

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
)

const (
	mostValues  = 200
	highestGOGC = 100_000
)

// ParseLimits reads lists of sizes, such as "256MiB,1.5GiB" or "256m 512m". Each size needs its unit.
func ParseLimits(lists []string) ([]int64, error) {
	// The space in "256 MiB" parts nothing.
	var texts []string
	for _, word := range split(lists) {
		if last := len(texts) - 1; last >= 0 && unicode.IsLetter(rune(word[0])) && !hasUnit(texts[last]) {
			texts[last] += word
		} else {
			texts = append(texts, word)
		}
	}
	return parseEach(texts, "256MiB,512MiB", func(text string) (int64, error) {
		size, err := bytesize.Parse(text)
		switch {
		case err != nil || size >= config.MinLimit:
			return size, err
		case hasUnit(text):
			return 0, fmt.Errorf("%q is less than any Go program needs", text)
		}
		return 0, fmt.Errorf("%q has no unit; give each size its own, with a point for a fraction, like 512MiB,1.5GiB", text)
	})
}

func hasUnit(size string) bool { return unicode.IsLetter(rune(size[len(size)-1])) }

// ParseGOGC reads lists of values, such as "100,400,off".
func ParseGOGC(lists []string) ([]int, error) {
	return parseEach(split(lists), "100,400,off", func(text string) (int, error) {
		if strings.EqualFold(text, "off") {
			return GCOff, nil
		}
		percent, err := strconv.Atoi(strings.TrimSuffix(text, "%"))
		if err != nil || percent < 1 || percent > highestGOGC {
			return 0, fmt.Errorf("%.64q is neither off nor a whole number from 1 to %d", text, highestGOGC)
		}
		return percent, nil
	})
}

func split(lists []string) []string {
	return strings.FieldsFunc(strings.Join(lists, ","), func(r rune) bool {
		return r == ',' || r == ';' || bytesize.Trim(string(r)) == ""
	})
}

// parseEach drops repeats, and keeps the order.
func parseEach[T comparable](texts []string, example string, parse func(string) (T, error)) (all []T, err error) {
	if len(texts) == 0 {
		return nil, errors.New("the list is empty; write it like " + example)
	}
	if len(texts) > mostValues {
		return nil, fmt.Errorf("the list has %d values; give at most %d", len(texts), mostValues)
	}
	for _, text := range texts {
		value, err := parse(text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(all, value) {
			all = append(all, value)
		}
	}
	return all, nil
}
