package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/sizing/tune"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
)

// A table is the rows of a report, as text.
type table struct {
	Columns []column
	Rows    []tableRow
}

type column struct {
	Name string
	Left bool // aligned, where the others are numbers
	cell func(tune.Row) string
}

type tableRow struct {
	Cells []string
	Kind  string // "chosen", "slow", "failed" or ""
}

const tableNote = "Figures are medians, ± half of the range. Slower compares them with the baseline's."

func (r Result) table() table {
	t := table{Columns: r.columns()}
	chosen := r.chosenRow()
	for i, row := range r.Rows {
		text := tableRow{Kind: kindOf(row, i == chosen)}
		for _, c := range t.Columns {
			text.Cells = append(text.Cells, c.cell(row))
		}
		t.Rows = append(t.Rows, text)
	}
	return t
}

// chosenRow returns the row that the recommendation was confirmed in, or -1. Its limit may have been raised since.
func (r Result) chosenRow() int {
	if r.Recommendation == nil {
		return -1
	}
	for _, run := range slices.Backward(r.Runs) {
		if run.Knobs == r.Recommendation.Knobs && run.Limit <= r.Recommendation.Limit && run.Phase == tune.Confirming {
			return slices.IndexFunc(r.Rows, func(row tune.Row) bool { return row.Setting == run.Setting })
		}
	}
	return slices.IndexFunc(r.Rows, func(row tune.Row) bool {
		return row.Knobs == r.Recommendation.Knobs && row.Limit <= r.Recommendation.Limit && row.Outcome == tune.Finished
	})
}

func kindOf(row tune.Row, chosen bool) string {
	switch {
	case chosen:
		return "chosen"
	case row.Outcome != tune.Finished:
		return "failed"
	case row.Speed == tune.Slow, row.Speed == tune.Unsure:
		return "slow"
	}
	return ""
}

func (r Result) columns() []column {
	some := func(match func(tune.Row) bool) bool { return slices.ContainsFunc(r.Rows, match) }
	columns := []column{{Name: "Limit", cell: limitCell}}
	if some(func(row tune.Row) bool { return row.Governed }) {
		columns = append(columns, column{Name: config.LimitVariable, cell: func(row tune.Row) string { return cmp.Or(row.Env()[config.LimitVariable], "-") }})
	} else {
		columns = append(columns,
			column{Name: "GOMEMLIMIT", cell: softCell},
			column{Name: "GOGC", cell: func(row tune.Row) string { return cmp.Or(row.Env()["GOGC"], "-") }})
	}
	columns = append(columns,
		column{Name: "Outcome", Left: true, cell: outcomeCell},
		column{Name: "Runs", cell: func(row tune.Row) string { return strconv.Itoa(row.Runs) }},
		column{Name: "Peak", cell: peakCell})

	elapsed := column{Name: "Time", cell: func(row tune.Row) string { return withRange(row.Elapsed) }}
	cpu := column{Name: "CPU", cell: func(row tune.Row) string { return seconds(row.CPU.Median) }}
	slower := column{Name: "Slower", cell: slowdownCell}
	switch {
	case r.Measure == tune.ByCPU:
		cpu.cell = func(row tune.Row) string { return withRange(row.CPU) }
		columns = append(columns, elapsed, cpu, slower)
	case r.Measure == tune.ByLatency:
		columns = append(columns, column{Name: "p99", cell: latencyCell}, slower, cpu)
	default:
		elapsed.cell = func(row tune.Row) string { return withRange(row.Cost) }
		columns = append(columns, elapsed, slower, cpu)
	}
	if some(func(row tune.Row) bool { return row.Requests > 0 }) {
		columns = append(columns, column{Name: "Errors", cell: func(row tune.Row) string {
			return orDash(row.Requests > 0, strconv.FormatInt(row.Errors, 10))
		}})
	}
	return append(columns,
		column{Name: "GCs", cell: func(row tune.Row) string { return orDash(row.Traced, fmt.Sprintf("%.0f", row.Cycles.Median)) }},
		column{Name: "In GC", cell: func(row tune.Row) string { return orDash(row.Traced, fmt.Sprintf("%.0f%%", 100*row.GCShare.Median)) }})
}

func orDash(known bool, text string) string {
	if !known {
		return "-"
	}
	return text
}

func limitCell(row tune.Row) string {
	if row.Limit == 0 {
		return "none"
	}
	return containerSize(row.Limit)
}

func softCell(row tune.Row) string { return orDash(row.Soft > 0, containerSize(row.Soft)) }

func outcomeCell(row tune.Row) string {
	switch {
	case row.Failures > 0 && row.Failures < row.Runs:
		return fmt.Sprintf("%d %s", row.Failures, outcomeWords(row.Outcome))
	case row.Failures > 0:
		return outcomeWords(row.Outcome)
	case row.Baseline:
		return "baseline"
	}
	return string(row.Speed)
}

func outcomeWords(o tune.Outcome) string { return strings.ReplaceAll(string(o), "_", " ") }

func peakCell(row tune.Row) string {
	if row.PeakIsBound {
		return "<" + bytesize.Format(int64(row.Peak.Median))
	}
	return orDash(row.Peak.Median > 0, bytesize.Format(int64(row.Peak.Median)))
}

func latencyCell(row tune.Row) string { return orDash(row.Requests > 0, withRange(row.Cost)) }

func slowdownCell(row tune.Row) string { return orDash(row.Speed != "", change(row.Slower)) }

func withRange(s tune.Spread) string {
	if s.Min == s.Max {
		return seconds(s.Median)
	}
	return fmt.Sprintf("%s ±%.0f%%", seconds(s.Median), 50*(s.Max-s.Min)/s.Median)
}
