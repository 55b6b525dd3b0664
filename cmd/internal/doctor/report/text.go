package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
)

const undecided = "This evidence does not decide: it shows neither a cause nor health"

// WriteText writes the diagnosis for a person.
func (d Diagnosis) WriteText(w io.Writer, style tty.Style) error {
	p := &page{style: style}
	if len(d.Findings) == 0 {
		p.heading(span{text: undecided, colour: tty.Bold})
	}
	folder := sharedFolder(d.Sources)
	for i, finding := range d.Findings {
		p.finding(finding, i > 0, folder, d.codeOf(finding))
	}
	p.account(d.Account)
	p.steps(d.Next)
	p.read(d.Sources, folder)
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *page) finding(f diagnose.Finding, later bool, folder, code string) {
	summary := strings.TrimSuffix(f.Summary, ".")
	if later {
		summary = "Also: " + summary
	}
	p.gap()
	p.heading(span{text: summary, colour: tty.Bold},
		span{text: fmt.Sprintf("(%s, %s confidence)", f.Kind, f.Confidence), whole: true})
	p.gap()

	p.label = "Evidence"
	for _, proof := range f.Evidence {
		if proof.At.Source == "" {
			p.row(span{text: proof.Text})
			continue
		}
		origin := place(strings.TrimPrefix(proof.At.Source, folder), proof.At.Line)
		p.row(span{text: strings.TrimSuffix(proof.Text, ".")}, span{text: "(" + origin + ")", colour: tty.Faint, whole: true})
	}
	if at := f.Location; at != nil {
		p.label = "At fault"
		if at.File == "" {
			p.row(span{text: at.Function, colour: tty.Bold, whole: true})
		} else {
			p.row(span{text: place(at.File, at.Line) + ",", colour: tty.Bold, whole: true},
				span{text: "in " + diagnose.ShortFunction(at.Function), whole: true})
		}
		if code != "" {
			p.row(span{text: fmt.Sprintf("%d |  %s", at.Line, code), whole: true})
		}
	}
	p.label = "Fix"
	for _, line := range remedies(f.Fix) {
		p.row(span{text: line, whole: isCode(line)})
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

func (d Diagnosis) codeOf(f diagnose.Finding) string {
	if f.Location == nil {
		return ""
	}
	return d.Code[*f.Location]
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
	nameWidth := 0
	for _, part := range account.Parts {
		nameWidth = max(nameWidth, utf8.RuneCountInString(tty.Safe(part.Name)))
	}
	p.gap()
	p.label = "Memory"
	const noLimit = " (the evidence has no limit; give one with --limit)"
	switch first := account.Parts[0]; {
	case account.Limit > 0:
		p.row(span{text: "Of " + wholeOf(account) + ":"})
	case len(account.Parts) == 1:
		p.row(span{text: first.Name + ": " + bytesize.Format(first.Bytes) + noLimit})
		return
	default:
		p.row(span{text: "Of what is in use" + noLimit + ":"})
	}
	barWidth := float64(min(max(p.width()-labelWidth-nameWidth-len("   1023 MiB  100% "), 0), 20))
	for _, part := range sharesOf(account) {
		figures := fmt.Sprintf("%-*s %10s %4.0f%%", nameWidth, tty.Safe(part.Name), bytesize.Format(part.Bytes), part.Percent)
		p.row(span{text: figures, whole: true}, span{text: strings.Repeat("#", int(min(part.Percent/100, 1)*barWidth+0.5)), colour: tty.Faint})
	}
}

func (p *page) steps(steps []diagnose.Step) {
	if len(steps) == 0 {
		return
	}
	p.gap()
	p.label = "Next"
	for _, step := range steps {
		p.row(span{text: strings.TrimRight(step.Why, ".:") + ":"})
		p.row(span{text: "  " + step.Command, colour: tty.Bold, whole: true})
	}
}
