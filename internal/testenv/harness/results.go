package harness

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/headroom/headroom/internal/testenv/meter"
)

// Results are all that a benchmark prints.
type Results struct {
	Host    string    `json:"host"`
	Notes   []string  `json:"notes,omitempty"`
	Series  []Series  `json:"series,omitempty"`
	Tables  []Table   `json:"tables,omitempty"` // for what is not a series
	Targets []Verdict `json:"targets"`

	// Dir is a folder that is removed at the end.
	Dir      string    `json:"-"`
	Progress io.Writer `json:"-"`
}

// Logf writes a line of progress.
func (r *Results) Logf(format string, args ...any) { fmt.Fprintf(r.Progress, format+"\n", args...) }

// Add records verdicts on a workload.
func (r *Results) Add(workload string, verdicts ...Verdict) {
	for _, v := range verdicts {
		v.Workload = workload
		r.Targets = append(r.Targets, v)
	}
}

// A Column is a figure to print, and says which way is better.
type Column struct {
	Name   string
	better int // the sign of an improvement
}

// Less is a column in which less is better.
func Less(name string) Column { return Column{name, -1} }

// More is a column in which more is better.
func More(name string) Column { return Column{name, +1} }

// Plain is a column that explains a result, and is not one.
func Plain(name string) Column { return Column{Name: name} }

// Costs are the columns of every metered run.
var Costs = []Column{Less(meter.Wall), Less(meter.CPU), Less(meter.Peak), Plain(meter.Collections)}

// A Table is its header and then its rows.
type Table [][]string

// write prints Markdown that is also aligned for a terminal.
func (r *Results) write(out io.Writer) error {
	targets := Table{{"Workload", "Target", "Measured", "Status"}}
	for _, v := range r.Targets {
		targets = append(targets, []string{v.Workload, v.Target, v.Figure, string(v.Status)})
	}
	w := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	for i, t := range slices.DeleteFunc(slices.Concat(r.seriesTables(), r.Tables, []Table{r.losses(), targets}), Table.empty) {
		if i == 0 {
			fmt.Fprintln(w, strings.Join(append([]string{r.Host + "."}, r.Notes...), " "))
		}
		t.write(w)
	}
	return w.Flush()
}

func (t Table) empty() bool { return len(t) < 2 }

// write leaves out the columns that have nothing in them.
func (t Table) write(w io.Writer) {
	fmt.Fprintln(w)
	for _, row := range slices.Concat(t[:1], Table{slices.Repeat([]string{"---"}, len(t[0]))}, t[1:]) {
		for column, cell := range row {
			if slices.ContainsFunc(t[1:], func(row []string) bool { return row[column] != "" }) {
				fmt.Fprintf(w, "| %s\t", strings.ReplaceAll(cell, "|", `\|`))
			}
		}
		fmt.Fprintln(w, "|")
	}
}

// seriesTables puts neighbours with the same columns in one table.
func (r *Results) seriesTables() (tables []Table) {
	for _, s := range r.Series {
		header, row := []string{"Workload", "Limit", "Peer", "Finished"}, []string{s.Workload, limitText(s.Limit), s.Peer, s.Survival()}
		for _, c := range s.Columns {
			header, row = append(header, c.Name), append(row, s.Seen(c.Name).String())
		}
		header, row = append(header, "Worst pressure"), append(row, s.WorstPressure().String())
		if len(tables) == 0 || !slices.Equal(header, tables[len(tables)-1][0]) {
			tables = append(tables, Table{header})
		}
		if last := &tables[len(tables)-1]; len(s.Trials) > 0 {
			*last = append(*last, row)
		}
	}
	return tables
}

// tie is the least share by which a peer must be ahead, however steady the runs.
const tie = 0.05

// losses lists each peer that finishes more of its runs than ours, or is ahead in a figure by more than the noise.
func (r *Results) losses() Table {
	t := Table{{"Where a peer is ahead", "Figure", "Ours", "The peer"}}
	for _, ours := range r.Series {
		for _, theirs := range r.Series {
			if !ours.Ours || theirs.Ours || ours.Workload != theirs.Workload {
				continue
			}
			add := func(figure, o, p string) {
				t = append(t, []string{ours.Workload, figure, ours.Peer + ": " + o, theirs.Peer + ": " + p})
			}
			if theirs.Count(Finished)*len(ours.Trials) > ours.Count(Finished)*len(theirs.Trials) {
				add("Finished", ours.Survival(), theirs.Survival())
			}
			for _, c := range ours.Columns {
				o, p := ours.Figure(c.Name), theirs.Figure(c.Name)
				margin := 1 + max(tie, o.Spread(), p.Spread())
				if o.N > 0 && p.N > 0 && (c.better < 0 && o.Median > margin*p.Median || c.better > 0 && p.Median > margin*o.Median) {
					add(c.Name, o.String(), p.String())
				}
			}
		}
	}
	return t
}
