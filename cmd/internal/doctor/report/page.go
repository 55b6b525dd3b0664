package report

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

const (
	defaultWidth = 100
	narrowest    = 40
	labelWidth   = len("  Evidence  ")
)

// A span is text that has one colour.
type span struct {
	text   string
	colour tty.Colour
	whole  bool // it is not broken across lines, so that it can be copied
}

// A page is text being laid out. All that it is given goes through tty.Safe.
type page struct {
	strings.Builder
	style tty.Style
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
	p.paint(p.label, tty.Cyan)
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
		words := wordPattern.FindAllString(tty.Safe(s.text), -1)
		if s.whole && len(words) > 0 {
			words = []string{tty.Safe(s.text)}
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

func (p *page) paint(text string, c tty.Colour) { p.WriteString(p.style.Paint(text, c)) }
