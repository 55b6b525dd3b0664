package kernel

import (
	"bytes"
	"fmt"
	"math"
)

// Unlimited is the value of "max", and of any number too large for an int64.
const Unlimited = math.MaxInt64

// MaxFigure is above any real figure, and low enough that sums of fields cannot overflow.
const MaxFigure = 1 << 56

// A Field is one figure to look for. Found tells a missing figure from zero.
type Field struct {
	Key   string
	Value int64
	Found bool
}

// Scan fills in fields from lines such as "anon 4096" and "MemTotal:  8 kB"; the second kind is turned into bytes.
// Lines with other keys are skipped, whatever they hold.
func Scan(text []byte, fields []Field) error {
	for i := range fields {
		fields[i].Value, fields[i].Found = 0, false
	}
	for len(text) > 0 {
		var line []byte
		line, text, _ = bytes.Cut(text, []byte("\n"))
		line = bytes.TrimSpace(line)
		end := 0
		for end < len(line) && line[end] > ' ' && line[end] != ':' {
			end++
		}
		for i := range fields {
			if field := &fields[i]; string(line[:end]) == field.Key {
				if field.Value, field.Found = parseValue(line[end:]); !field.Found {
					return fmt.Errorf("the line %.60q has no number after its name", line)
				}
			}
		}
	}
	return nil
}

func parseValue(text []byte) (int64, bool) {
	text, inKiB := bytes.CutSuffix(bytes.TrimPrefix(text, []byte(":")), []byte("kB"))
	value, ok := ParseNumber(text)
	if inKiB {
		value = min(value, MaxFigure>>10) << 10
	}
	return min(value, MaxFigure), ok
}

// ParseNumber reads decimal digits or "max", with any white space around them.
func ParseNumber(text []byte) (number int64, ok bool) {
	text = bytes.TrimSpace(text)
	if bytes.EqualFold(text, []byte("max")) {
		return Unlimited, true
	}
	for _, c := range text {
		digit := int64(c - '0')
		switch {
		case digit > 9:
			return 0, false
		case number > (Unlimited-digit)/10:
			number = Unlimited
		default:
			number = number*10 + digit
		}
	}
	return number, len(text) > 0
}
