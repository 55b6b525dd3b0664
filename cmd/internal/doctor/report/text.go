package report

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
)

const undecided = "This evidence does not decide: it shows neither a cause nor health"

type page struct{ tty.Page }

// WriteText writes the diagnosis for a person.
func (d Diagnosis) WriteText(w io.Writer, style tty.Style) error {
	p := &page{tty.Page{Style: style, Margin: len("  Evidence  "), Hang: 2}}
	if len(d.Findings) == 0 {
		p.Paragraph(tty.Span{Text: undecided, Colour: tty.Bold})
	}
	folder := sharedFolder(d.Sources)
	for i, finding := range d.Findings {
		p.finding(finding, i > 0, folder, d.Code)
	}
	p.account(d.Account)
	p.steps(d.Next)
	p.read(d.Sources, folder)
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *page) finding(f diagnose.Finding, later bool, folder string, code map[evidence.Frame]string) {
	summary := strings.TrimSuffix(f.Summary, ".")
	if later {
		summary = "Also: " + summary
	}
	p.Gap()
	p.Paragraph(tty.Span{Text: summary, Colour: tty.Bold},
		tty.Span{Text: fmt.Sprintf("(%s, %s confidence)", f.Kind, f.Confidence), Whole: true})
	p.Gap()

	p.Label = "Evidence"
	for _, proof := range f.Evidence {
		if proof.At.Source == "" {
			p.Row(tty.Span{Text: proof.Text})
			continue
		}
		origin := place(strings.TrimPrefix(proof.At.Source, folder), proof.At.Line)
		p.Row(tty.Span{Text: strings.TrimSuffix(proof.Text, ".")}, tty.Span{Text: "(" + origin + ")", Colour: tty.Faint, Whole: true})
	}
	if f.Holder != nil {
		p.Label = "Held by"
		p.Row(tty.Span{Text: f.Holder.Title() + ",", Colour: tty.Bold}, tty.Span{Text: heldBy(f)})
	}
	for _, at := range linesOf(f) {
		var spans []tty.Span
		if p.Label = at.Label; at.Label == allocatedAt { // which is wider than the margin
			p.Label, spans = "Allocated", []tty.Span{{Text: "at"}}
		}
		if at.File == "" {
			p.Row(append(spans, tty.Span{Text: at.Function, Colour: tty.Bold, Whole: true})...)
		} else {
			p.Row(append(spans, tty.Span{Text: place(at.File, at.Line) + ",", Colour: tty.Bold, Whole: true},
				tty.Span{Text: "in " + calls.Short(at.Function), Whole: true})...)
		}
		if text := code[at.Frame]; text != "" {
			p.Row(tty.Span{Text: fmt.Sprintf("%d |  %s", at.Line, text), Whole: true})
		}
	}
	p.Label = "Fix"
	for _, line := range remedies(f.Fix) {
		p.Row(tty.Span{Text: line, Whole: isCode(line)})
	}
}

var sentenceEnd = regexp.MustCompile(`([\w)]{2}\.) ([A-Z])`)

// remedies gives each sentence of a fix a line of its own, and makes it safe.
func remedies(fix string) (lines []string) {
	for _, line := range safeLines(fix) {
		if isCode(line) {
			lines = append(lines, line)
		} else if line != "" {
			lines = append(lines, strings.Split(sentenceEnd.ReplaceAllString(line, "$1\n$2"), "\n")...)
		}
	}
	return lines
}

func isCode(line string) bool { return strings.HasPrefix(line, " ") }

const allocatedAt = "Allocated at"

// A labelledLine is one that a finding points to.
type labelledLine struct {
	Label string
	evidence.Frame
}

// linesOf calls a line at fault only if it is more than where the memory was allocated.
func linesOf(f diagnose.Finding) (lines []labelledLine) {
	allocated := f.AllocatedAt != nil
	switch at := f.Location; {
	case at == nil:
	case f.AtFault:
		lines, allocated = append(lines, labelledLine{"At fault", *at}), allocated && *at != *f.AllocatedAt
	case !allocated || *at != *f.AllocatedAt:
		lines = append(lines, labelledLine{"Look at", *at})
	}
	if allocated {
		lines = append(lines, labelledLine{allocatedAt, *f.AllocatedAt})
	}
	return lines
}

// heldBy says what a finding's holder is, and how much it has.
func heldBy(f diagnose.Finding) string {
	h := f.Holder
	text := bytesize.Format(h.Bytes)
	if h.Count > 1 && h.Unit != "" {
		text += fmt.Sprintf(" in %d %s", h.Count, h.Unit)
	}
	if f.HeldBefore > 0 {
		text += ", up from " + bytesize.Format(f.HeldBefore)
	}
	if what := cmp.Or(h.What, h.Type); !strings.HasSuffix(h.Title(), what) {
		text = what + ": " + text
	}
	return text
}

func place(file string, line int) string {
	if line <= 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

func (p *page) account(account diagnose.Account) {
	if len(account.Parts) == 0 {
		return
	}
	p.Gap()
	p.Label = "Memory"
	const noLimit = " (the evidence has no limit; give one with --limit)"
	switch first := account.Parts[0]; {
	case account.Limit > 0:
		p.Row(tty.Span{Text: "Of " + wholeOf(account) + ":"})
	case len(account.Parts) == 1:
		p.Row(tty.Span{Text: first.Name + ": " + bytesize.Format(first.Bytes) + noLimit})
		return
	default:
		p.Row(tty.Span{Text: "Of what is in use" + noLimit + ":"})
	}
	shares, table := sharesOf(account), tty.Table{Columns: []tty.Column{{}, {Width: 9, Right: true}, {Width: 4, Right: true}}}
	for _, part := range shares {
		table.Row(part.Name, bytesize.Format(part.Bytes), fmt.Sprintf("%.0f%%", part.Percent))
	}
	barWidth := float64(min(max(p.Width()-p.Margin-table.Columns[0].Width-len("   1023 MiB  100% "), 0), 20))
	for i, figures := range table.Lines() {
		bar := strings.Repeat("#", int(min(shares[i].Percent/100, 1)*barWidth+0.5))
		p.Row(tty.Span{Text: figures, Whole: true}, tty.Span{Text: bar, Colour: tty.Faint})
	}
}

func (p *page) steps(steps []diagnose.Step) {
	if len(steps) == 0 {
		return
	}
	p.Gap()
	p.Label = "Next"
	for _, step := range steps {
		p.Row(tty.Span{Text: strings.TrimRight(step.Why, ".:") + ":"})
		p.Row(tty.Span{Text: "  " + step.Command, Colour: tty.Bold, Whole: true})
	}
}
