package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/headroom/headroom/internal/report"
)

const labelWidth = len("  Environment  ")

// The parameters of a terminal's escape sequences.
const (
	bold  = "1"
	faint = "2"
	cyan  = "36"
)

var rowColours = map[string]string{"chosen": "1;32", "slow": "33", "failed": "31"}

// A screen is text being laid out.
type screen struct {
	strings.Builder
	style report.Style
}

// WriteText writes the result for a person. A problem is the caller's to tell of.
func (r Result) WriteText(w io.Writer, style report.Style) error {
	if len(r.Runs) == 0 {
		return nil
	}
	s := &screen{style: style}
	s.table(r.table())
	s.WriteString("\n" + s.paint(r.headline(), bold) + "\n\n")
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
	line := func(mark string, cells []string, colour string) {
		for i, cell := range cells {
			width := widths[i]
			if t.Columns[i].Left {
				width = -width
			}
			cells[i] = fmt.Sprintf("%*s", width, cell)
		}
		s.WriteString(s.paint(mark+strings.Join(cells, "  "), colour) + "\n")
	}
	line("  ", names, cyan)
	for _, row := range t.Rows {
		mark := "  "
		if row.Kind == "chosen" {
			mark = "> "
		}
		line(mark, row.Cells, rowColours[row.Kind])
	}
	s.WriteString("  " + s.paint(tableNote, faint) + "\n")
}

func (s *screen) labelled(label string, lines []string) {
	for _, line := range lines {
		s.WriteString("  " + s.paint(label, cyan) + strings.Repeat(" ", labelWidth-2-len(label)) + line + "\n")
		label = ""
	}
}

func (s *screen) wrap(text string) (lines []string) {
	width := max(cmp.Or(s.style.Width, 100)-labelWidth, 30)
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func (s *screen) paint(text, colour string) string {
	if !s.style.Colour || colour == "" || text == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}
