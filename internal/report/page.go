package report

import (
	"cmp"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"
)

// A Style says how text is laid out. The zero Style suits a file or a pipe.
type Style struct {
	Width  int // in columns; 0 means 100
	Colour bool
}

const (
	defaultWidth = 100
	narrowest    = 40
	labelWidth   = len("  Evidence  ")
)

// StyleFor returns the style that suits w: a terminal's width, and colour unless NO_COLOR or TERM forbids it.
func StyleFor(w io.Writer, getenv func(string) string) Style {
	f, ok := w.(*os.File)
	if !ok {
		return Style{}
	}
	width, ok := terminalWidth(f)
	return Style{Width: min(width, 120), Colour: ok && getenv("NO_COLOR") == "" && getenv("TERM") != "dumb"}
}

// A colour is the parameter of a terminal's escape sequence.
type colour string

const (
	plain colour = ""
	bold  colour = "1"
	faint colour = "2"
	cyan  colour = "36"
)

// A span is text that has one colour.
type span struct {
	text   string
	colour colour
	whole  bool // it is not broken across lines, so that it can be copied
}

// A page is text being laid out. All that it is given goes through Safe.
type page struct {
	strings.Builder
	style Style
	label string // for the margin of the next row
}

func (p *page) width() int { return max(cmp.Or(p.style.Width, defaultWidth), narrowest) }

// gap separates one block from the last.
func (p *page) gap() {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
}

func (p *page) heading(spans ...span) { p.flow(0, 0, spans) }

// row writes a paragraph beside the margin. Its later lines hang, to show where the next begins.
func (p *page) row(spans ...span) {
	p.WriteString("  ")
	p.paint(p.label, cyan)
	p.WriteString(strings.Repeat(" ", labelWidth-2-len(p.label)))
	p.label = ""
	p.flow(labelWidth, labelWidth+2, spans)
}

// wordPattern keeps a number with its unit.
var wordPattern = regexp.MustCompile(`[\d.]*\d (?:[KMGTP]i?B|B|ms|s|min|h)\b\S*|\S+`)

// flow writes spans from a column on, and indents the lines that it has to add.
func (p *page) flow(column, indent int, spans []span) {
	width := p.width()
	started := false
	for _, s := range spans {
		words := wordPattern.FindAllString(Safe(s.text), -1)
		if s.whole && len(words) > 0 {
			words = []string{Safe(s.text)}
		}
		run := "" // of this span on this line
		for _, word := range words {
			length := utf8.RuneCountInString(word)
			if started && column+1+length > width {
				p.paint(run, s.colour)
				p.WriteString("\n" + strings.Repeat(" ", indent))
				run, column = "", indent
			} else if started {
				run, column = run+" ", column+1
			}
			run, column, started = run+word, column+length, true
		}
		p.paint(run, s.colour)
	}
	p.WriteString("\n")
}

func (p *page) paint(text string, c colour) {
	if p.style.Colour && c != plain && text != "" {
		text = "\x1b[" + string(c) + "m" + text + "\x1b[0m"
	}
	p.WriteString(text)
}
