package watch

import (
	"strings"
	"unicode/utf8"

	"github.com/headroom/headroom/cmd/internal/doctor/report"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

const (
	plain             = tty.Plain
	bold              = tty.Bold
	faint             = tty.Faint
	red    tty.Colour = "1;31"
	yellow tty.Colour = "1;33"
)

// shades are those of 256 colours that are near the page's, and can be read on black and on white.
var shades = map[string]string{
	"blue": "68", "sky": "110", "teal": "36", "amber": "179", "violet": "140", "rose": "174", "olive": "107", "mist": "245",
	"grey": "249",
}

func colourOf(layer report.Layer) tty.Colour { return tty.Colour("38;5;" + shades[layer.Colour]) }

// A segment is text in one colour.
type segment struct {
	colour tty.Colour
	text   string
}

// A row is one line of the screen.
type row []segment

func (r row) width() (width int) {
	for _, s := range r {
		width += utf8.RuneCountInString(s.text)
	}
	return width
}

// paint returns the row, made safe and cut to width.
func (r row) paint(width int, colour bool) string {
	var text strings.Builder
	for _, s := range r {
		runes := []rune(tty.Safe(s.text))
		if runes = runes[:min(len(runes), width)]; len(runes) == 0 {
			continue
		}
		width -= len(runes)
		text.WriteString(tty.Style{Colour: colour}.Paint(string(runes), s.colour))
	}
	return text.String()
}

func spaces(count int) string { return strings.Repeat(" ", max(count, 0)) }

// wrap lays items out after lead, with gap between them, and hangs the rows that it has to add.
func wrap(lead row, items []string, gap string, in tty.Colour, width int) (rows []row) {
	indent, line := lead.width(), ""
	for _, item := range items {
		if line != "" && indent+utf8.RuneCountInString(line+gap+item) > width {
			rows = append(rows, append(lead, segment{in, line}))
			lead, line = row{{plain, spaces(indent)}}, ""
		}
		if line != "" {
			line += gap
		}
		line += item
	}
	return append(rows, append(lead, segment{in, line}))
}
