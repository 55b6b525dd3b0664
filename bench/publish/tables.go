package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/bench/internal/meter"
	"github.com/headroom/headroom/bench/internal/trial"
	"github.com/headroom/headroom/internal/bytesize"
)

// A table is its header and then its rows.
type table [][]string

// String is Markdown, without the columns that are empty. Cells are not aligned, so that a diff shows what changed.
func (t table) String() string {
	if len(t) == 1 {
		return "None."
	}
	lines := make([]string, len(t)+1)
	for column := range t[0] {
		if !slices.ContainsFunc(t[1:], func(cells []string) bool { return cells[column] != "" }) {
			continue
		}
		lines[0] += "| " + t[0][column] + " "
		lines[1] += "|---"
		for i, cells := range t[1:] {
			lines[i+2] += "| " + strings.ReplaceAll(cells[column], "|", `\|`) + " "
		}
	}
	return strings.Join(lines, "|\n") + "|"
}

func figuresTable(s section, res result) string {
	header := []string{"Workload", "Limit", "Peer", finishing}
	for _, c := range s.columns {
		header = append(header, c.name)
	}
	t := table{append(header, "Worst pressure")}
	for _, rows := range res.byWorkload() {
		for i, r := range rows {
			cells := []string{"", "", string(r.Peer), r.cell(finishing)}
			if i == 0 {
				cells[0] = r.Workload
			}
			if r.Limit > 0 && (i == 0 || r.Limit != rows[i-1].Limit) {
				cells[1] = bytesize.Format(r.Limit)
			}
			if r.ours() {
				cells[2] = "**" + cells[2] + "**"
			}
			for _, c := range s.columns {
				cells = append(cells, r.cell(c.name))
			}
			pressure := ""
			if r.Pressure != meter.Untold {
				pressure = r.Pressure.String()
			}
			t = append(t, append(cells, pressure))
		}
	}
	return t.String()
}

func lossesTable(losses []loss) table {
	t := table{{"Section", "Workload", "Figure", "Ours", "Peers that are ahead", "Times worse"}}
	for _, l := range losses {
		var ahead []string
		for _, r := range l.ahead {
			ahead = append(ahead, fmt.Sprintf("%s: %s", r.Peer, r.cell(l.figure)))
		}
		factor := "∞"
		if !math.IsInf(l.factor, 0) {
			factor = number(l.factor)
		}
		ours := fmt.Sprintf("%s: %s", l.ours.Peer, l.ours.cell(l.figure))
		t = append(t, []string{link(l.section), l.ours.Workload, l.figure, ours, strings.Join(ahead, "; "), factor})
	}
	return t
}

// cell gives a median, with its spread if there are three runs to show one.
func (r row) cell(figure string) string {
	if figure == finishing {
		text := fmt.Sprintf("%d/%d", r.Outcomes[trial.Finished], r.runs())
		for _, o := range slices.Sorted(maps.Keys(r.Outcomes)) {
			if o != trial.Finished {
				text += fmt.Sprintf(", %d %s", r.Outcomes[o], o)
			}
		}
		return text
	}
	switch s := r.figure(figure); {
	case s.N == 0:
		return ""
	case s.N < 3 || s.Median == 0:
		return number(s.Median)
	default:
		return fmt.Sprintf("%s ±%.0f%%", number(s.Median), 100*s.Spread())
	}
}

// number has at least three digits, unless it is whole.
func number(x float64) string {
	if x != math.Trunc(x) && math.Abs(x) < 99.95 {
		return fmt.Sprintf("%#.3g", x)
	}
	digits := strconv.FormatFloat(x, 'f', 0, 64)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
