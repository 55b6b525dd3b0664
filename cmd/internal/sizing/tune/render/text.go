package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

const labelWidth = len("  Environment  ")

var rowColours = map[string]tty.Colour{"chosen": "1;32", "slow": "33", "failed": "31"}

// A screen is text being laid out.
type screen struct {
	strings.Builder
	style tty.Style
}

// WriteText writes the result for a person. A problem is the caller's to tell of.
func (r Result) WriteText(w io.Writer, style tty.Style) error {
	if len(r.Runs) == 0 {
		return nil
	}
	s := &screen{style: style}
	s.table(r.table())
	s.WriteString("\n" + s.style.Paint(r.headline(), tty.Bold) + "\n\n")
	for _, f := range r.facts() {
		s.labelled(f.Label, s.wrap(f.Text))
	}
	for _, note := range r.Notes {
		s.labelled("Note", s.wrap(note))
	}
	if r.Recommendation != nil {
		s.WriteString("\n")
		for _, snippet := range snippets(r.Recommendation.Setting) {
			s.labelled(snippet.Label, snippet.Lines)
		}
	}
	if r.Gate != nil {
		s.WriteString("\n")
		if err := r.Gate.WriteText(s); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, s.String())
	return err
}

func (s *screen) table(t table) {
	widths, names := make([]int, len(t.Columns)), make([]string, len(t.Columns))
	for i, c := range t.Columns {
		widths[i], names[i] = len(c.Name), c.Name
		for _, row := range t.Rows {
			widths[i] = max(widths[i], utf8.RuneCountInString(row.Cells[i]))
		}
	}
	line := func(mark string, cells []string, colour tty.Colour) {
		for i, cell := range cells {
			width := widths[i]
			if t.Columns[i].Left {
				width = -width
			}
			cells[i] = fmt.Sprintf("%*s", width, cell)
		}
		s.WriteString(s.style.Paint(mark+strings.Join(cells, "  "), colour) + "\n")
	}
	line("  ", names, tty.Cyan)
	for _, row := range t.Rows {
		mark := "  "
		if row.Kind == "chosen" {
			mark = "> "
		}
		line(mark, row.Cells, rowColours[row.Kind])
	}
	s.WriteString("  " + s.style.Paint(tableNote, tty.Faint) + "\n")
}

func (s *screen) labelled(label string, lines []string) {
	for _, line := range lines {
		s.WriteString("  " + s.style.Paint(label, tty.Cyan) + strings.Repeat(" ", labelWidth-2-len(label)) + line + "\n")
		label = ""
	}
}

func (s *screen) wrap(text string) []string {
	return tty.Wrap(text, max(cmp.Or(s.style.Width, 100)-labelWidth, 30))
}
