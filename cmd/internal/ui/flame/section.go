package flame

import (
	_ "embed"
	"html/template"

	"github.com/headroom/headroom/cmd/internal/ui/htmlpage"
)

var (
	// Script draws the graphs in the page's data under "flames", and marks the function named under "fault".
	//
	//go:embed flame.js
	Script string
	// Style is the stylesheet of a Section.
	//
	//go:embed flame.css
	Style string
	//go:embed flame.html
	layout string
)

// Section returns the part of a page in which Script draws, or nothing if there are no graphs.
func Section(graphs []Graph, title, help string) (template.HTML, error) {
	if len(graphs) == 0 {
		return "", nil
	}
	return htmlpage.Render(template.Must(template.New("flame").Parse(layout)), map[string]string{"Title": title, "Help": help})
}
