package heapreport

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/observe/inspected"
	"github.com/headroom/headroom/cmd/internal/ui/flame"
	"github.com/headroom/headroom/cmd/internal/ui/htmlpage"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
)

const mostInPage = 45 // holders; the flame graph has the rest

var (
	//go:embed assets/heap.html
	layoutText string
	//go:embed assets/heap.css
	pageStyle string
)

// WritePage writes the report as one self-contained page, with flame graphs by holder and by site.
func (h Heap) WritePage(w io.Writer) error {
	graphs := h.graphs()
	layout, err := template.New("heap").Funcs(template.FuncMap{
		"safe": tty.Safe, "size": bytesize.Format, "short": short, "place": place, "share": share, "percent": percent,
		"flames": func() (template.HTML, error) {
			return flame.Section(graphs, "Flame graph", "What holds or calls is above. Click a box to zoom in.")
		},
	}).Parse(layoutText)
	if err != nil {
		return err
	}
	v := h.view(mostInPage)
	body, err := htmlpage.Render(layout, v)
	if err != nil {
		return err
	}
	return htmlpage.Page{
		Title: tty.Shorten(v.Headline, 100) + " · headroom heap", Body: body, Style: flame.Style + pageStyle, Script: flame.Script,
		Data: map[string]any{"flames": graphs},
	}.Write(w)
}

type sample = flame.Sample[evidence.Frame]

func (h Heap) graphs() []flame.Graph {
	var held, grown, sites, goroutines []sample
	for i := range h.Holders {
		held = append(held, samplesOf(&h.Holders[i])...)
	}
	if h.Growth != nil {
		holders, _ := h.rank()
		for _, holder := range holders {
			grown = append(grown, sample{Stack: pathFrames(holder.Holder), Amount: holder.amount})
		}
	}
	if h.Profile != nil {
		for _, a := range h.Profile.Allocations {
			sites = append(sites, sample{Stack: inspected.Stack(a.Stack), Amount: a.InUseBytes})
		}
	}
	for _, g := range h.Goroutines {
		goroutines = append(goroutines, sample{Stack: inspected.Stack(g.Stack), Amount: int64(g.Count)})
	}
	graphs := flame.Append([]flame.Graph{}, "Growth", "What each holder gained since the earlier report.", true, grown)
	graphs = flame.Append(graphs, "By holder", "The live heap, by the path from a root to its holder, and then by the function that allocated it.", true, held)
	graphs = flame.Append(graphs, "By site", "The live heap at the last collection, by the calls that allocated it. It is sampled.", true, sites)
	return flame.Append(graphs, "Goroutines", "Where the goroutines are.", false, goroutines)
}

// samplesOf divides a holder among the sites that allocated its contents. What none accounts for is its own.
func samplesOf(holder *inspect.Holder) (samples []sample) {
	path, own := pathFrames(holder), holder.Bytes
	for _, site := range holder.AllocatedAt {
		leaf := evidence.Frame{Function: "allocated in " + short(site.Function), File: site.File, Line: site.Line}
		samples = append(samples, sample{Stack: append([]evidence.Frame{leaf}, path...), Amount: min(site.Bytes, own)})
		own -= min(site.Bytes, own)
	}
	return append(samples, sample{Stack: path, Amount: own})
}

// pathFrames has a step's type, and the line that adds to a holder, where a call has its file.
func pathFrames(holder *inspect.Holder) (frames []evidence.Frame) {
	for _, step := range slices.Backward(stepsOf(holder)) {
		frames = append(frames, evidence.Frame{Function: short(join(step)), File: short(step.Type)})
	}
	if at := holder.Location; at != nil {
		frames[0].File = strings.TrimPrefix(frames[0].File+" · added at "+where(*at), " · ")
	}
	return frames
}
