package render

import (
	_ "embed" // for the page's parts
	"html/template"
	"strings"

	"github.com/headroom/headroom/cmd/internal/sizing/tune"
	"github.com/headroom/headroom/cmd/internal/ui/htmlpage"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

var (
	//go:embed page.html
	pageBody string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

// A curve is the data of page.js. Sizes are in bytes, and times in seconds.
type curve struct {
	Points      []point `json:"points"`
	Baseline    float64 `json:"baseline"`
	Allowed     float64 `json:"allowed"`
	Recommended int64   `json:"recommended"`
}

type point struct {
	Size     int64   `json:"size"`
	Median   float64 `json:"median"`
	Min      float64 `json:"min"`
	Max      float64 `json:"max"`
	Series   string  `json:"series"`
	Kind     string  `json:"kind"`
	Label    string  `json:"label"`
	Finished bool    `json:"finished"`
}

// Page returns the result as a page, with the curve of time against memory.
func (r Result) Page() (htmlpage.Page, error) {
	view := map[string]any{
		"Program": tty.Safe(r.Program), "Headline": r.headline(), "Facts": r.facts(), "Notes": r.Notes, "Problem": r.Problem,
		"Table": r.table(), "TableNote": tableNote, "Gate": r.Gate,
		"Measure": map[tune.Measure]string{tune.ByTime: "Time", tune.ByCPU: "CPU time", tune.ByLatency: "p99 latency"}[r.Measure],
	}
	if r.Recommendation != nil {
		view["Snippets"] = snippets(r.Recommendation.Setting)
	}
	body, err := htmlpage.Render(template.Must(template.New("tune").Funcs(template.FuncMap{"join": strings.Join}).Parse(pageBody)), view)
	return htmlpage.Page{Title: "headroom tune: " + tty.Safe(r.Program), Body: body, Style: pageStyle, Script: pageScript, Data: r.curve()}, err
}

func (r Result) curve() curve {
	c, chosen := curve{Points: []point{}}, r.chosenRow()
	if r.Recommendation != nil {
		c.Recommended = r.Recommendation.Limit
	}
	for i, row := range r.Rows {
		p := point{Size: row.Limit, Median: row.Cost.Median, Min: row.Cost.Min, Max: row.Cost.Max, Kind: kindOf(row, i == chosen),
			Series: "Governed", Label: row.Setting.String() + ": " + outcomeCell(row), Finished: row.Outcome == tune.Finished}
		if row.Limit == 0 {
			p.Size = int64(row.Peak.Max)
		}
		if p.Finished {
			p.Label += ", " + withRange(row.Cost)
		}
		if gogc := row.Env()["GOGC"]; gogc != "" {
			p.Series = "GOGC=" + gogc
		} else if !row.Governed {
			p.Series = "Go's defaults"
		}
		if row.Baseline && p.Finished {
			c.Baseline, c.Allowed, p.Series = p.Median, p.Median*(1+r.Allowed), "Baseline, at its peak"
		}
		c.Points = append(c.Points, p)
	}
	return c
}
