package render

import (
	"fmt"
	"io"

	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

var rowColours = map[string]tty.Colour{"chosen": "1;32", "slow": "33", "failed": "31"}

// WriteText writes the result for a person. A problem is the caller's to tell of.
func (r Result) WriteText(w io.Writer, style tty.Style) error {
	if len(r.Runs) == 0 {
		return nil
	}
	p := &tty.Page{Style: style, Margin: len("  Environment  ")}
	writeTable(p, r.table())
	p.Gap()
	p.Paragraph(tty.Span{Text: r.headline(), Colour: tty.Bold, Whole: true})
	p.Gap()
	for _, f := range r.facts() {
		p.Label = f.Label
		p.Row(tty.Span{Text: f.Text})
	}
	for _, note := range r.Notes {
		p.Label = "Note"
		p.Row(tty.Span{Text: note})
	}
	if r.Recommendation != nil {
		p.Gap()
		for _, snippet := range snippets(r.Recommendation.Setting) {
			p.Label = snippet.Label
			for _, line := range snippet.Lines {
				p.Row(tty.Span{Text: line, Whole: true})
			}
		}
	}
	if r.Gate != nil {
		p.WriteString("\n" + r.Gate.String())
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func writeTable(p *tty.Page, t table) {
	var text tty.Table
	var names []string
	for _, c := range t.Columns {
		text.Columns, names = append(text.Columns, tty.Column{Right: !c.Left}), append(names, c.Name)
	}
	text.Row(names...)
	for _, row := range t.Rows {
		text.Row(row.Cells...)
	}
	lines := text.Lines()
	fmt.Fprintln(p, p.Style.Paint("  "+lines[0], tty.Cyan))
	for i, row := range t.Rows {
		mark := "  "
		if row.Kind == "chosen" {
			mark = "> "
		}
		fmt.Fprintln(p, p.Style.Paint(mark+lines[i+1], rowColours[row.Kind]))
	}
	fmt.Fprintln(p, "  "+p.Style.Paint(tableNote, tty.Faint))
}
