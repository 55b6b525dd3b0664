// Package tty is what the commands' text has in common: what suits a terminal, tables and paragraphs, JSON, and
// making others' text safe.
package tty

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// Safe returns text as one line of bounded length, with nothing in it that a terminal would act on:
// no control character, no change of direction and no invalid UTF-8.
func Safe(text string) string {
	const longest = 4000
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsPrint(r) || r == unicode.ReplacementChar:
			return '?'
		}
		return r
	}, Shorten(text, longest))
}

// Shorten cuts text to about that many bytes.
func Shorten(text string, longest int) string {
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "..."
}

// Count returns a number with its noun, which takes an s unless the number is 1.
func Count[N int | float64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%v %ss", n, noun)
}

// WriteJSON writes a command's JSON: indented, and with <, > and & as they are.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
