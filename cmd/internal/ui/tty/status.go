package tty

import (
	"fmt"
	"io"
	"os"
)

// A StatusLine shows progress in place on a terminal. A log gets none of it.
type StatusLine struct {
	out   io.Writer
	width int
}

// NewStatusLine returns the line of w.
func NewStatusLine(w io.Writer) StatusLine {
	if !TakesEscapes(w, os.Getenv) {
		return StatusLine{out: io.Discard}
	}
	return StatusLine{w, StyleFor(w, os.Getenv).Width}
}

// Show cuts the text to the terminal's width, since a line that wraps cannot be overwritten.
func (s StatusLine) Show(text string) { fmt.Fprintf(s.out, "\r%.*s\x1b[K", max(s.width-1, 40), text) }

// Clear erases the line.
func (s StatusLine) Clear() { s.Show("") }
