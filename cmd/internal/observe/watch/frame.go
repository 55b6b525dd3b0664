package watch

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/headroom/headroom/cmd/internal/doctor/report"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// A view is how the screen is set.
type view struct {
	Options
	width, height int
	whole         bool // the graph shows the whole run, and not its last part
	graphRows     int  // it does not grow back until a resize, or it would jump whenever a line of text wraps
}

func (v *view) resize(width, height int) {
	if width != v.width || height != v.height {
		v.width, v.height, v.graphRows = width, height, maxGraphRows
	}
}

const (
	minGraphRows = 4 // rows, with its axis
	maxGraphRows = 21
	spaciousRows = 28 // rows, from which parts have gaps between them
)

// frame returns the screen's lines. Where rows are short the graph shrinks, and then the least needed parts go.
func (v *view) frame(state State) []string {
	gap := []string{""}
	head, notes, why := v.head(state), v.notes(state), v.why(state.last())
	legend, doing := v.legend(state), v.wrap(" ", activity(state), " · ", plain)
	keys := []string{v.paint(faint, " q quit · z whole run or last part")}
	spare := func() int {
		return v.height - len(head) - len(notes) - len(legend) - len(why) - len(doing) - len(keys) - 3*len(gap)
	}
	if v.height < spaciousRows {
		gap = nil
	}
	var drawn []string
	if height := min(spare(), v.graphRows); height >= minGraphRows && v.width >= 3*graphMargin {
		v.graphRows = height
		drawn = v.graph(state, height-1)
	}
	for _, part := range []*[]string{&keys, &doing, &legend} {
		if spare() < 0 {
			*part = nil
		}
	}
	rows := slices.Concat(head, notes, gap, drawn, legend, gap, why, gap, doing, keys)
	rows = rows[:min(len(rows), max(v.height, 0))]
	for i := range rows {
		rows[i] = ansi.Truncate(rows[i], v.width, "")
	}
	return rows
}

// span gives the last part a column for each poll.
func (v *view) span(state State) time.Duration {
	lasted := state.last().Time - state.Samples[0].Time
	if v.whole {
		return max(lasted, v.Interval)
	}
	return time.Duration(v.width-graphMargin-1) * min(v.Interval, time.Hour)
}

func (v *view) head(state State) []string {
	colour, status := faint, clock(&state)
	switch {
	case state.Died():
		colour, status = red, report.Ending(&state.Timeline)
	case !state.Running:
		colour, status = yellow, report.Ending(&state.Timeline)
	case state.Problem != "":
		colour, status = yellow, "no data since "+clock(&state)
	}
	room := max(v.width-len(status)-3, 0)
	name := ansi.Truncate(tty.Safe(state.Name), room, "")
	title := v.paint(bold, " "+name) + strings.Repeat(" ", room-ansi.StringWidth(name)+1) + v.paint(colour, tty.Safe(status))

	now, then := state.last(), state.before(30*time.Second)
	figures := v.paint(bold, " "+usage(now))
	if text := pressure(now); text != "" {
		figures += v.paint([]tty.Colour{yellow, red}[min(now.Pressure, 2)-1], "  "+text)
	}
	if change, span := report.Use(now)-report.Use(then), now.Time-then.Time; span >= time.Second && change/bytesize.MiB != 0 {
		figures += v.paint(plain, " "+terms(amount{change, "in " + recording.Clock(span.Round(time.Second))}))
	}
	if now.Limit <= 0 {
		figures += v.paint(faint, "  no limit is known; give --limit")
	}
	return []string{title, figures}
}

func (v *view) notes(state State) (rows []string) {
	for _, note := range append([]string{state.Problem}, state.Notes...) {
		if note != "" {
			rows = append(rows, v.wrap(" ", strings.Fields(tty.Safe(note)), " ", "33")...)
		}
	}
	return rows
}

// legend lists the layers that hold anything.
func (v *view) legend(state State) (rows []string) {
	now := state.last()
	var items []string
	for _, layer := range report.Layers(now) {
		if layer.Bytes > 0 {
			items = append(items, v.paint(colourOf(layer), "■ ")+layer.Name+" "+bytesize.Format(layer.Bytes))
		}
	}
	if now.Cache > 0 {
		items = append(items, v.paint(faint, "(and "+bytesize.Format(now.Cache)+" of cache)"))
	}
	rows = v.wrap(" ", items, "  ", plain)
	if largest := largestOthers(state); now.Others > 0 && largest != nil {
		rows = append(rows, v.wrap(v.paint(faint, "   others: "), largest, ", ", faint)[0])
	}
	return rows
}

func largestOthers(state State) (list []string) {
	for _, p := range state.LatestProcesses(math.MaxInt64) {
		list = append(list, tty.Safe(p.Name)+" "+bytesize.Format(p.Resident))
	}
	return list
}

func (v *view) why(s recording.Sample) (rows []string) {
	for _, f := range figures(s) {
		size, colour := "-", faint
		if f.size > 0 {
			size, colour = bytesize.Format(f.size), plain
		}
		lead := v.paint(bold, fmt.Sprintf(" %-11s %8s  ", f.name, size))
		if v.width < 60 {
			rows, lead = append(rows, lead), "   "
		}
		rows = append(rows, v.wrap(lead, wrapUnits(f.why), " ", colour)...)
	}
	return rows
}

// wrapUnits splits a sum between its terms, and other text between its words.
func wrapUnits(text string) []string {
	if !strings.Contains(text, " + ") {
		return strings.Fields(text)
	}
	return strings.Split(strings.NewReplacer(" + ", "\n+ ", " - ", "\n- ", "; ", ";\n").Replace(text), "\n")
}
