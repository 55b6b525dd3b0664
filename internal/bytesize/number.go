package bytesize

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

var errNoNumber = errors.New("it does not start with a number that can be read; " + examples)

// parseNumber reads a number that is not negative, in the spellings of different locales.
func parseNumber(text string) (float64, error) {
	if strings.HasPrefix(text, "-") {
		return 0, errors.New("it is negative; " + examples)
	}
	text = strings.TrimPrefix(text, "+")
	if whole, fraction, ok := strings.Cut(text, ","); ok && isGrouped([]string{whole, fraction}) {
		return 0, fmt.Errorf("the comma is ambiguous; write %s%s or %[1]s.%[2]s", whole, fraction)
	}
	text = strings.Replace(ungroup(text), ",", ".", 1)
	// ParseFloat also takes hexadecimal, underscores, "inf" and "nan".
	if strings.Trim(text, "0123456789.eE+") != "" || strings.HasPrefix(text, "+") {
		return 0, errNoNumber
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, errNoNumber
	}
	return number, nil
}

// ungroup removes thousands separators. A single point is always a decimal point.
func ungroup(text string) string {
	for _, separator := range []string{",", ".", "_", "'", " ", "\u00a0", "\u202f"} {
		groups := strings.Split(text, separator)
		if isGrouped(groups) && (separator != "." || len(groups) > 2) {
			return strings.Join(groups, "")
		}
	}
	return text
}

// isGrouped reports whether groups could be the thousands of one number, as in 1 048 576.
func isGrouped(groups []string) bool {
	if len(groups) < 2 || groups[0] == "" || len(groups[0]) > 3 || groups[0][0] == '0' {
		return false
	}
	for i, group := range groups {
		if i > 0 && len(group) != 3 || strings.Trim(group, "0123456789") != "" {
			return false
		}
	}
	return true
}
