package render

import (
	"encoding/csv"
	"io"
	"strconv"

	"github.com/headroom/headroom/internal/config"
)

// WriteCSV writes a line for each run, with the names and figures of the JSON. It holds no text of the user's.
func (r Result) WriteCSV(w io.Writer) error {
	lines := [][]string{{"run", "phase", "limit_bytes", "GOMEMLIMIT", "GOGC", config.LimitVariable, "outcome", "peak_bytes",
		"seconds", "cpu_seconds", "collections", "gc_cpu_share", "live_heap_bytes", "requests", "errors", "p99_seconds"}}
	for i, run := range r.runs() {
		lines = append(lines, []string{
			strconv.Itoa(i + 1), string(run.Phase), cell(run.LimitBytes), run.Env["GOMEMLIMIT"], run.Env["GOGC"], run.Env[config.LimitVariable],
			string(run.Outcome), cell(run.PeakBytes), cell(&run.Seconds), cell(&run.CPUSeconds), cell(run.Collections), cell(run.GCShare),
			cell(run.LiveBytes), cell(run.Requests), cell(run.Errors), cell(run.P99Seconds),
		})
	}
	return csv.NewWriter(w).WriteAll(lines)
}

func cell[T int | int64 | float64](figure *T) string {
	if figure == nil {
		return ""
	}
	return strconv.FormatFloat(float64(*figure), 'f', -1, 64)
}
