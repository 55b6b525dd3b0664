package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/headroom/headroom/bench/inflight/internal/stage"
	"github.com/headroom/headroom/bench/inflight/internal/work"
	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/trial"
	"github.com/headroom/headroom/internal/bytesize"
)

// writeTables puts neighbours with the same columns in one table.
func writeTables(out io.Writer, r output.Results, workloads []work.Workload) error {
	w := output.NewTables(out, r.Host)
	fmt.Fprintln(w, "Figures are medians, ± half of their range. A run that did not finish gives only what was seen from outside.")
	var last []string
	for _, workload := range workloads {
		names := []string{"Workload", "Limit", "Peer", "Killed", "Finished"}
		for _, c := range workload.Columns {
			names = append(names, c.Name)
		}
		names = append(names, "Wall s", "CPU s", "Peak MiB", "Collections", "Pressure", "Note")
		for _, s := range r.Series {
			if s.Workload != workload.Name || len(s.Trials) == 0 {
				continue
			}
			if !slices.Equal(names, last) {
				w.Header(names...)
				last = names
			}
			w.Row(cells(s, workload.Columns)...)
		}
	}
	w.Verdicts(r.Targets)
	return w.Flush()
}

func cells(s trial.Series, columns []work.Column) []string {
	row := []string{s.Workload, bytesize.Format(s.Limit), string(s.Peer), output.Count(s, trial.Killed), output.Count(s, trial.Finished)}
	for _, c := range columns {
		row = append(row, output.Figure(s.Figure(c.Name), c.Decimals))
	}
	notes := output.RareOutcomes(s)
	if n := s.Figure(stage.KilledInProbe).N; n > 0 {
		notes = append(notes, fmt.Sprintf("%d killed near the rate that fits", n))
	}
	return append(append(row, output.Costs(s)...), strings.Join(notes, ", "))
}
