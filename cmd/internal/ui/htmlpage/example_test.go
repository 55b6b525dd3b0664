package htmlpage_test

import (
	"fmt"
	"html/template"
	"log"
	"strings"

	"github.com/headroom/headroom/cmd/internal/ui/htmlpage"
)

func ExamplePage_Write() {
	layout := template.Must(template.New("").Parse(`<h1>{{.}}</h1><section><svg class="chart"></svg></section>`))
	body, err := htmlpage.Render(layout, "Peaks of <app>")
	if err != nil {
		log.Fatal(err)
	}
	page := htmlpage.Page{Title: "Peaks", Body: body, Data: []int64{40 << 20, 90 << 20}, Script: `
		const svg = document.querySelector("svg");
		drawToFit(svg, () => {
			const {x, y} = drawAxes(svg, 240, {low: 0, high: 1, ticks: numberTicks}, {low: 0, high: 1e8, ticks: sizeTicks});
			data.forEach((peak, i) => add(svg, "circle", {cx: x(i), cy: y(peak), r: 4, fill: "var(--blue)"}));
		});`}

	var out strings.Builder
	if err := page.Write(&out); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(out.String(), "<h1>Peaks of &lt;app&gt;</h1>"))
	// Output: true
}
