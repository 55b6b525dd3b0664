// Package bytesize is the one parser and printer of sizes.
package bytesize

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Binary units.
const (
	KiB = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
	PiB
)

// Max is the largest size that Parse accepts. Sums of a few such sizes cannot overflow.
const Max = PiB

// maxText bounds the work, and the length of an error message, for any input.
const maxText = 64

const examples = "write it like 512MiB, 1.5GiB or 500MB"

// Parse reads a size as people type it. 512MiB, 512Mi and Docker's 512m are binary; 512M and 512 MB are decimal,
// which is the smaller and so the safe reading. A comma may stand for the decimal point.
func Parse(text string) (int64, error) {
	size, err := parse(Trim(text))
	if err != nil {
		return 0, fmt.Errorf("%.64q is not a size: %w", text, err)
	}
	return size, nil
}

// Trim removes what editors and env files leave around a value: white space, a byte order mark and quotes.
func Trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || r == '\ufeff' || r == '"' || r == '\''
	})
}

func parse(text string) (int64, error) {
	if len(text) > maxText {
		return 0, errors.New("it is too long; " + examples)
	}
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	number, err := parseNumber(strings.TrimSpace(digits))
	if err != nil {
		return 0, err
	}
	unit, err := parseUnit(text[len(digits):])
	if err != nil {
		return 0, err
	}
	switch {
	case number*unit > Max:
		return 0, errors.New("it is above 1 PiB, more than any machine has; check the unit")
	case unit == 1 && number != math.Trunc(number):
		return 0, errors.New("it is a fraction of a byte; add a unit, as in 1.5GiB")
	}
	return int64(math.Round(number * unit)), nil
}

func parseUnit(text string) (float64, error) {
	unit := strings.ToLower(text)
	if unit == "" || unit == "b" || unit == "byte" || unit == "bytes" {
		return 1, nil
	}
	if power := float64(strings.IndexByte("kmgtpe", unit[0]) + 1); power > 0 {
		rest := unit[1:]
		docker := rest == "" && text == unit
		switch {
		case rest == "i" || rest == "ib" || docker:
			return math.Pow(1024, power), nil
		case rest == "" || rest == "b":
			return math.Pow(1000, power), nil
		}
	}
	return 0, fmt.Errorf("the unit %q is unknown; %s", text, examples)
}

// Format prints a size for a person, to three or four digits. Parse reads the result back.
func Format(size int64) string {
	value, units := float64(size), []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	for math.Abs(value) >= 1023.5 {
		value, units = value/1024, units[1:]
	}
	scale := 1.0
	switch magnitude := math.Abs(value); {
	case magnitude < 10:
		scale = 100
	case magnitude < 100:
		scale = 10
	}
	return strconv.FormatFloat(math.Round(value*scale)/scale, 'f', -1, 64) + " " + units[0]
}
