// Package tty is what the commands' text has in common: what suits a terminal, colour, and making others' text safe.
package tty

import (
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

// Wrap breaks text at its spaces into lines of at most width bytes. A longer word has a line to itself.
func Wrap(text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
