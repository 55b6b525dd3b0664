package watch

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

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

// paint returns text in a colour. Text from outside must have been through [tty.Safe].
func (v *view) paint(colour tty.Colour, text string) string {
	return tty.Style{Colour: v.Colour}.Paint(text, colour)
}

// wrap lays items out after lead, with gap between them, and indents the rows that it has to add.
func (v *view) wrap(lead string, items []string, gap string, colour tty.Colour) (rows []string) {
	indent, line := ansi.StringWidth(lead), ""
	for _, item := range items {
		if line != "" && indent+ansi.StringWidth(line+gap+item) > v.width {
			rows = append(rows, lead+v.paint(colour, line))
			lead, line = strings.Repeat(" ", indent), ""
		}
		if line != "" {
			line += gap
		}
		line += item
	}
	return append(rows, lead+v.paint(colour, line))
}
