package output

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/trial"
)

// Tables writes Markdown that is also aligned for a terminal. It must be flushed.
type Tables struct{ *tabwriter.Writer }

// NewTables begins with a line on the host.
func NewTables(out io.Writer, host Host) Tables {
	w := Tables{tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)}
	fmt.Fprintf(w, "%s, %s, %d cores.\n", host.Go, host.Arch, host.Cores)
	return w
}

// Header begins a table.
func (w Tables) Header(names ...string) {
	fmt.Fprintln(w)
	w.Row(names...)
	fmt.Fprintln(w, strings.Repeat("| ---\t", len(names))+"|")
}

// Row adds to the last table.
func (w Tables) Row(cells ...string) { fmt.Fprintln(w, "| "+strings.Join(cells, "\t| ")+"\t|") }

// Verdicts writes a table of the targets, if there are any.
func (w Tables) Verdicts(verdicts []target.Verdict) {
	if len(verdicts) > 0 {
		w.Header("Target", "Workload", "headroom", "Status")
	}
	for _, v := range verdicts {
		w.Row(v.Target, v.Workload, v.Figure, string(v.Status))
	}
}

// Figure gives a median, and the spread if there were several runs.
func Figure(s trial.Summary, decimals int) string {
	switch s.N {
	case 0:
		return "-"
	case 1:
		return fmt.Sprintf("%.*f", decimals, s.Median)
	}
	return fmt.Sprintf("%.*f ±%.0f%%", decimals, s.Median, 100*s.Spread())
}

// Count gives the runs that ended in that way, out of all.
func Count(s trial.Series, o trial.Outcome) string {
	return fmt.Sprintf("%d/%d", s.Count(o), len(s.Trials))
}

// RareOutcomes returns a note for each kind of ending that has no column.
func RareOutcomes(s trial.Series) (notes []string) {
	for _, o := range []trial.Outcome{trial.TimedOut, trial.Failed} {
		if n := s.Count(o); n > 0 {
			notes = append(notes, fmt.Sprintf("%d %s", n, o))
		}
	}
	return notes
}

// Costs returns the cells that every run has: seconds of wall and of CPU, the
// peak in MiB, collections, and the worst pressure.
func Costs(s trial.Series) []string {
	peak := s.Summarise(func(t trial.Trial) float64 { return float64(t.Peak) / (1 << 20) })
	collections := s.Summarise(func(t trial.Trial) float64 { return float64(t.Collections) })
	return []string{Figure(s.Wall(), 2), Figure(s.CPU(), 2), Figure(peak, 0), Figure(collections, 0), s.WorstPressure().String()}
}
