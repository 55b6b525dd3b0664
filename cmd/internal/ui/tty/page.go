package tty

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"
)

// A Span is text that has one colour.
type Span struct {
	Text   string
	Colour Colour
	Whole  bool // it is not broken across lines, so that it can be copied
}

// A Page is text being laid out. Its spans go through Safe.
type Page struct {
	strings.Builder
	Style  Style
	Margin int    // the column at which a row's text starts
	Hang   int    // how much further in its later lines do
	Label  string // for the margin of the next row
}

// Width returns the number of columns to fill.
func (p *Page) Width() int { return max(cmp.Or(p.Style.Width, 100), 40) }

// Gap separates one block from the last.
func (p *Page) Gap() {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
}

// Paragraph writes text from the left edge.
func (p *Page) Paragraph(spans ...Span) { p.flow(0, 0, spans) }

// Row writes a paragraph beside the margin.
func (p *Page) Row(spans ...Span) {
	p.WriteString("  ")
	p.paint(p.Label, Cyan)
	p.WriteString(strings.Repeat(" ", p.Margin-2-len(p.Label)))
	p.Label = ""
	p.flow(p.Margin, p.Margin+p.Hang, spans)
}

// wordPattern keeps a number with its unit.
var wordPattern = regexp.MustCompile(`[\d.]*\d (?:[KMGTP]i?B|B|ms|s|min|h)\b\S*|\S+`)

// flow writes spans from a column on, and indents the lines that it has to add.
func (p *Page) flow(column, indent int, spans []Span) {
	width := p.Width()
	started := false
	for _, s := range spans {
		words := wordPattern.FindAllString(Safe(s.Text), -1)
		if s.Whole && len(words) > 0 {
			words = []string{Safe(s.Text)}
		}
		run := "" // of this span on this line
		for _, word := range words {
			length := utf8.RuneCountInString(word)
			if started && column+1+length > width {
				p.paint(run, s.Colour)
				p.WriteString("\n" + strings.Repeat(" ", indent))
				run, column = "", indent
			} else if started {
				run, column = run+" ", column+1
			}
			run, column, started = run+word, column+length, true
		}
		p.paint(run, s.Colour)
	}
	p.WriteString("\n")
}

func (p *Page) paint(text string, c Colour) { p.WriteString(p.Style.Paint(text, c)) }
