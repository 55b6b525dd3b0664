package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/report"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

const graphMargin = len(" 1023 MiB |")

var eighths = []rune(" ▁▂▃▄▅▆▇█")

// graph draws the run, or its last part, as stacked columns, and below them a row that says how long that is.
func (v *view) graph(state State, height int) []string {
	span := v.span(state)
	columns := columnsOf(state.Samples, span, v.width-graphMargin-1)
	peak := int64(1)
	for _, s := range columns {
		peak = max(peak, report.Use(s))
	}
	// A limit far above the use would flatten it.
	top, limit := peak+peak/8, state.last().Limit
	limited := limit > 0 && limit/8 <= peak
	if limited {
		top = max(peak, limit)
	}
	cell := float64(top) / float64(height)
	limitRow := min(int(float64(limit)/cell), height-1)

	var rows []string
	for y := height - 1; y >= 0; y-- {
		colour, label, empty := faint, "", " "
		switch {
		case limited && y == limitRow:
			colour, label, empty = "31", bytesize.Format(limit), v.paint("31", "‾")
		case y == height-1:
			label = bytesize.Format(top)
		case y == 0:
			label = "0"
		}
		cells := []string{v.paint(colour, fmt.Sprintf("%9s", label)), v.paint(faint, " │")}
		for _, s := range columns {
			cells = append(cells, cmp.Or(v.cell(s, float64(y)*cell, cell), empty))
		}
		rows = append(rows, strings.Join(cells, ""))
	}
	end := "now"
	if !state.Running || state.Problem != "" {
		end = clock(&state)
	}
	start := " " + recording.Clock(span) + " earlier "
	return append(rows, v.paint(faint, strings.Repeat(" ", graphMargin-1)+"└"+start+strings.Repeat("─", max(len(columns)-len(start)-len(end)-1, 0))+" "+end))
}

// columnsOf gives each column its highest sample, or else the one before, since a spike must not fall between two.
func columnsOf(samples []recording.Sample, span time.Duration, count int) []recording.Sample {
	columns := make([]recording.Sample, max(count, 1))
	end := samples[len(samples)-1].Time
	var held recording.Sample
	for i := range columns {
		left := float64(len(columns)-1-i) / float64(len(columns))
		until, best := end-time.Duration(left*float64(span)), int64(-1)
		columns[i] = held
		for ; len(samples) > 0 && samples[0].Time <= until; samples = samples[1:] {
			if held = samples[0]; held.Time < end-span {
				columns[i] = held
			} else if use := report.Use(held); use >= best {
				columns[i], best = held, use
			}
		}
	}
	return columns
}

// cell draws the bytes of a sample from low to low+size. A cell has two colours, so it shows its two largest layers.
// It returns "" for an empty one.
func (v *view) cell(s recording.Sample, low, size float64) string {
	type part struct {
		layer report.Layer
		share float64
	}
	var parts []part
	var sum, filled float64
	for _, layer := range report.Layers(s) {
		from := sum
		sum += float64(layer.Bytes)
		if share := (min(sum, low+size) - max(from, low)) / size; share > 0 {
			parts, filled = append(parts, part{layer, share}), filled+share
		}
	}
	block := func(share float64) string { return string(eighths[min(int(share*8+0.5), 8)]) }
	if low == 0 && filled > 0 {
		filled = max(filled, 1.0/8) // a little differs from nothing
	}
	if block(filled) == " " {
		return ""
	}
	keep := 1
	if v.Colour && block(filled) == "█" {
		keep = 2
	}
	for len(parts) > keep {
		least := 0
		for i, p := range parts {
			if p.share < parts[least].share {
				least = i
			}
		}
		parts = slices.Delete(parts, least, least+1)
	}
	if len(parts) == 1 {
		return v.paint(colourOf(parts[0].layer), block(filled))
	}
	lower, upper := parts[0], parts[1]
	return v.paint(colourOf(lower.layer)+";48;5;"+tty.Colour(shades[upper.layer.Colour]), block(max(lower.share/(lower.share+upper.share), 1.0/8)))
}
