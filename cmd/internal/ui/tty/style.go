package tty

import (
	"runtime"

	"golang.org/x/term"
	"io"
	"os"
)

// A Style says how text is laid out. The zero Style suits a file or a pipe.
type Style struct {
	Width  int // in columns; 0 means 100
	Colour bool
}

// StyleFor returns the style that suits w: a terminal's width, and colour unless NO_COLOR or TERM forbids it.
func StyleFor(w io.Writer, getenv func(string) string) Style {
	width, _ := terminalWidth(w)
	return Style{Width: min(width, 120), Colour: TakesEscapes(w, getenv) && getenv("NO_COLOR") == ""}
}

// TakesEscapes reports whether w is a terminal that obeys escape sequences, so that a line can be drawn again.
func TakesEscapes(w io.Writer, getenv func(string) string) bool {
	_, ok := terminalWidth(w)
	return ok && getenv("TERM") != "dumb"
}

// terminalWidth finds no terminal on Windows, whose console may print escape sequences as they are.
func terminalWidth(w io.Writer) (columns int, isTerminal bool) {
	f, ok := w.(*os.File)
	if !ok || runtime.GOOS == "windows" {
		return 0, false
	}
	columns, _, err := term.GetSize(int(f.Fd()))
	return columns, err == nil
}

// A Colour is the parameter of a terminal's escape sequence.
type Colour string

// The colours that more than one command uses.
const (
	Plain Colour = ""
	Bold  Colour = "1"
	Faint Colour = "2"
	Cyan  Colour = "36"
)

// Paint returns text in a colour, if the style has colour.
func (s Style) Paint(text string, c Colour) string {
	if !s.Colour || c == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}
