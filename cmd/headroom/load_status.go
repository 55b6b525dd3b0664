package main

import (
	"fmt"
	"io"
	"os"

	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

// A statusLine shows progress in place on a terminal. A log gets none of it.
type statusLine struct {
	out   io.Writer
	width int
}

func newStatusLine(w io.Writer) statusLine {
	if !tty.TakesEscapes(w, os.Getenv) {
		return statusLine{out: io.Discard}
	}
	return statusLine{w, tty.StyleFor(w, os.Getenv).Width}
}

// show cuts the text to the terminal's width, since a line that wraps cannot be overwritten.
func (s statusLine) show(text string) { fmt.Fprintf(s.out, "\r%.*s\x1b[K", max(s.width-1, 40), text) }

func (s statusLine) clear() { s.show("") }
