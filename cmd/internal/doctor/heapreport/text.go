package heapreport

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
)

const (
	mostInText = 15 // holders
	margin     = len("  Allocated  ")
	sizeWidth  = len("+1023 MiB")
)

// A page is a tty.Page on which no line is wider than the terminal.
type page struct{ tty.Page }

// WriteText writes the report for a person: first the answer, then the tree of holders, the sites and the goroutines.
func (h Heap) WriteText(w io.Writer, style tty.Style) error {
	style.Width = cmp.Or(style.Width, 80)
	p := &page{tty.Page{Style: style, Margin: margin, Hang: 2}}
	v := h.view(mostInText)
	p.Paragraph(p.span(v.Headline, tty.Bold))
	if len(v.Doubts) > 0 {
		p.Gap()
		p.rows("Beware", v.Doubts...)
	}
	for _, s := range v.Suspects {
		if p.Gap(); s.Heading != "" {
			p.Paragraph(p.span(s.Heading, tty.Bold))
			p.Gap()
		}
		p.suspect(s)
	}
	p.tree(v)
	p.list("Allocated at (sampled)", v.Sites)
	p.list("Goroutines", v.Goroutines)
	p.Gap()
	p.rows("Process", v.About...)
	p.rows("Notes", v.Notes...)
	if !v.Grown {
		p.rows("Next", "To tell a leak from a cache, see what grows:")
		p.Row(tty.Span{Text: fmt.Sprintf("  headroom heap --json %d >before.json", h.PID), Whole: true})
		p.Row(tty.Span{Text: fmt.Sprintf("  headroom heap --since before.json %d", h.PID), Whole: true})
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// span breaks the words that no line would hold.
func (p *page) span(text string, colour tty.Colour) tty.Span {
	return tty.Span{Text: strings.Join(wrap(text, p.Width()-margin-p.Hang), " "), Colour: colour}
}

func (p *page) rows(label string, texts ...string) {
	p.Label = label
	for _, text := range texts {
		if text != "" {
			p.Row(p.span(text, tty.Plain))
		}
	}
}

func (p *page) suspect(s suspect) {
	p.rows("Holder", s.What, s.Type, s.Size)
	p.rows("Path", s.Way)
	p.rows("Shared by", s.SharedBy...)
	if s.Location != nil {
		p.Label = "Added at"
		p.Row(p.span(where(*s.Location), tty.Bold))
		if s.Code != "" {
			p.Row(tty.Span{Text: ansi.Truncate(fmt.Sprintf("%d |  %s", s.Location.Line, s.Code), p.Width()-margin, "..."), Whole: true})
		}
	}
	p.rows("Fix", s.Fix)
	p.rows("Allocated", s.Allocated...)
}

func (p *page) heading(text string) {
	p.Gap()
	p.Paragraph(tty.Span{Text: text, Colour: tty.Bold})
}

func (p *page) tree(v view) {
	if len(v.Tree) == 0 {
		return
	}
	if v.Grown {
		p.heading("Holders that grew, and their size now")
	} else {
		p.heading("Holders")
	}
	for _, b := range v.Tree {
		figures := fmt.Sprintf("%*s %4s", sizeWidth, v.Amount(b.Amount), share(b.Amount, v.Total))
		if v.Grown {
			figures = fmt.Sprintf("%*s %*s", sizeWidth, v.Amount(b.Amount), sizeWidth, bytesize.Format(b.Bytes))
		}
		details := []string{b.Type}
		if b.Location != nil {
			details = append(details, "added at "+cmp.Or(place(*b.Location), short(b.Location.Function)))
		}
		p.item(figures, b.Lead, b.Under, b.Name, details...)
	}
}

func (p *page) list(title string, entries []entry) {
	if len(entries) > 0 {
		p.heading(title)
	}
	for _, e := range entries {
		p.item(fmt.Sprintf("%*s", sizeWidth, e.Figure), "", "  ", e.Text, e.Detail)
	}
}

// item writes figures and a name, which is wrapped. Each detail follows on that line, or is cut to fit the next.
func (p *page) item(figures, lead, under, name string, details ...string) {
	const leastRoom = 12 // beside a deep tree
	start := len(figures) + 2
	lead = ansi.TruncateLeft(lead, start+ansi.StringWidth(lead)+leastRoom-p.Width(), "")
	under = ansi.TruncateLeft(under, start+ansi.StringWidth(under)+leastRoom-p.Width(), "")
	room := p.Width() - start - max(ansi.StringWidth(lead), ansi.StringWidth(under))
	next := "\n" + strings.Repeat(" ", start) + p.Style.Paint(under, tty.Faint)

	lines := wrap(name, room)
	p.WriteString(figures + "  " + p.Style.Paint(lead, tty.Faint) + strings.Join(lines, next))
	used := 0
	if len(lines) > 0 {
		used = ansi.StringWidth(lines[len(lines)-1])
	}
	for _, detail := range details {
		if detail == "" {
			continue
		}
		detail = ansi.Truncate(detail, room, "...")
		if used += 2 + ansi.StringWidth(detail); used <= room {
			p.WriteString("  ")
		} else {
			p.WriteString(next)
			used = ansi.StringWidth(detail)
		}
		p.WriteString(p.Style.Paint(detail, tty.Faint))
	}
	p.WriteString("\n")
}

// wrap breaks text at its spaces, and within a word that no line would hold. ansi.Wrap would also break "->".
func wrap(text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && ansi.StringWidth(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, strings.Split(ansi.Hardwrap(word, width, false), "\n")...)
		}
	}
	return lines
}
