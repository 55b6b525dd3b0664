package report

import (
	_ "embed"
	"html/template"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/calls"
	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/ui/flame"
	"github.com/headroom/headroom/cmd/internal/ui/htmlpage"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

var (
	//go:embed assets/report.html
	layoutText string
	//go:embed assets/report.css
	pageStyle string
	//go:embed assets/timeline_axis.js
	axisScript string
	//go:embed assets/timeline_draw.js
	drawScript string
	//go:embed assets/timeline.js
	timelineScript string
)

// A view is what the layout is given.
type view struct {
	Diagnosis
	Run          string // what was recorded, or ""
	Chart        *chart
	Flames       []flame.Graph
	Parts        []share
	Folder       string // that all sources are in
	SourceGroups []sourceGroup
	Problems     []string
}

// A share is a part of the account, with its percentage of the whole.
type share struct {
	diagnose.Part
	Percent float64
}

// Page returns the diagnosis of facts as a page, with a timeline and flame graphs where the facts allow them.
// Its size is bounded, whatever theirs.
func (d Diagnosis) Page(facts *evidence.Facts) (htmlpage.Page, error) {
	v := view{Diagnosis: d, Run: runOf(facts), Chart: chartOf(facts, d.Account.Limit), Flames: flamesOf(facts), Parts: sharesOf(d.Account)}
	v.Folder = sharedFolder(d.Sources)
	v.SourceGroups, v.Problems = groupSources(d.Sources, v.Folder), d.problems()
	v.SourceGroups = v.SourceGroups[:min(len(v.SourceGroups), 4*mostSources)]
	layout, err := template.New("report").Funcs(template.FuncMap{
		"safe": tty.Safe, "remedies": remedies, "size": bytesize.Format, "colour": partColour, "place": place, "short": calls.Short,
		"code": func(at evidence.Frame) string { return d.Code[at] }, "lines": linesOf, "heldBy": heldBy, "undecided": func() string { return undecided },
		"isCode": isCode, "whole": wholeOf,
		"flames": func() (template.HTML, error) {
			return flame.Section(v.Flames, "By call", "Callers are above what they call. Click a call to zoom in.")
		},
		"local": func(source string) string { return strings.TrimPrefix(source, v.Folder) },
	}).Parse(layoutText)
	if err != nil {
		return htmlpage.Page{}, err
	}
	title, fault := "undecided", ""
	if len(d.Findings) > 0 {
		title = string(d.Findings[0].Kind)
		if at := d.Findings[0].Location; at != nil {
			fault = flame.Label(at.Function)
		}
	}
	body, err := htmlpage.Render(layout, v)
	return htmlpage.Page{
		Title: tty.Safe(title) + " · headroom doctor", Body: body, Style: pageStyle + flame.Style,
		Script: axisScript + drawScript + timelineScript + flame.Script,
		Data:   map[string]any{"chart": v.Chart, "flames": v.Flames, "fault": fault},
	}, err
}

func runOf(facts *evidence.Facts) string {
	if len(facts.Timelines) == 0 {
		return ""
	}
	t := facts.Timelines[len(facts.Timelines)-1]
	if t.Started.IsZero() {
		return t.Program
	}
	return strings.TrimPrefix(t.Program+" · started "+t.Started.UTC().Format(time.DateTime)+" UTC · ran "+recording.Clock(t.Lasted()), " · ")
}

// wholeOf names what the shares of an account with a limit are of.
func wholeOf(account diagnose.Account) string {
	limit := bytesize.Format(account.Limit)
	if use := bytesize.Format(account.Use()); account.Use() > account.Limit && use != limit {
		return "the " + use + " counted, which is over the limit of " + limit
	}
	return "the limit of " + limit
}

// sharesOf measures against the limit or, where there is none or use has passed it, the sum.
func sharesOf(account diagnose.Account) []share {
	var sum float64
	for _, part := range account.Parts {
		sum += float64(max(part.Bytes, 0))
	}
	whole := max(float64(account.Limit), sum)
	return each(account.Parts, func(part diagnose.Part) share {
		return share{part, 100 * float64(max(part.Bytes, 0)) / max(whole, 1)}
	})
}
