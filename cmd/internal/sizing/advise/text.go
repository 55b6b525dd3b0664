package advise

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
)

// WriteText writes a table of the containers, the reasons for those in trouble or in doubt, and the totals.
// Sizes are written as Kubernetes reads them.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	const minute = "2006-01-02 15:04"
	fmt.Fprintf(out, "%s, from %s to %s UTC\n\n", tty.Count(len(r.Workloads), "workload"), r.From.Format(minute), r.To.Format(minute))

	var table tty.Table
	table.Row("WORKLOAD", "CONTAINER", "PODS", "PEAK", "KILLS", "REQUEST", "LIMIT", "VERDICT")
	var reasons strings.Builder
	for _, workload := range r.Workloads {
		for _, c := range workload.Containers {
			if c.Verdict == Gone {
				continue
			}
			name, container := workload.title(), tty.Safe(c.Name)
			table.Row(name, container, strconv.Itoa(c.Replicas), peakCell(c.Peak), countCell(c.Kills),
				changeCell(c.Request, c.Advice.Request), changeCell(c.Limit, c.Advice.Limit), c.Verdict.words())
			if lines := c.reasons(); len(lines) > 0 {
				fmt.Fprintf(&reasons, "%s, %s\n  %s\n", name, container, strings.Join(lines, "\n  "))
			}
		}
	}
	out.WriteString(table.String())
	if reasons.Len() > 0 {
		fmt.Fprintf(out, "\n%s", reasons.String())
	}

	var counts []string
	for _, verdict := range verdicts {
		if n := r.Totals.Verdicts[verdict]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, verdict.words()))
		}
	}
	fmt.Fprintf(out, "\nWorkloads  %s\nRequests   %s\nLimits     %s\n", strings.Join(counts, ", "), r.Totals.Requests.words(), r.Totals.Limits.words())
	for _, problem := range r.Problems {
		fmt.Fprintf(out, "Warning    %s\n", tty.Safe(problem.Text))
	}
	fmt.Fprintf(out, "\n%s\n", strings.Replace(r.Caveat, ". ", ".\n", 1))
	return out.Flush()
}

func (w Workload) title() string {
	title := w.Namespace + "/" + strings.ToLower(w.Kind) + "/" + w.Name
	if w.Cluster != "" {
		title = w.Cluster + ":" + title
	}
	return tty.Safe(title)
}

// reasons are what the table does not show by itself.
func (c Container) reasons() (lines []string) {
	for _, finding := range c.Findings {
		if finding.Kind.rank() <= Unsure.rank() && finding.Kind != TooTight {
			lines = append(lines, finding.Text)
		}
	}
	if c.PodLimit && *c.Limit != *c.Advice.Limit {
		lines = append(lines, "the limit is the pod's: change it in the pod's spec.resources")
	}
	if soft := c.Advice.GoMemoryLimit; soft > 0 {
		lines = append(lines, fmt.Sprintf("set GOMEMLIMIT=%dMiB too", soft/bytesize.MiB))
	}
	return lines
}

func (v Verdict) words() string { return strings.ReplaceAll(string(v), "_", " ") }

func (s *Saving) words() string {
	if s == nil {
		return "unknown"
	}
	net := bytesize.Format(s.Saved) + " saved"
	if s.Saved < 0 {
		net = bytesize.Format(-s.Saved) + " more"
	}
	return fmt.Sprintf("%s: %s now, less %s where too large, plus %s where too small", net, bytesize.Format(s.Now), bytesize.Format(s.Freed), bytesize.Format(s.Added))
}

func countCell(count *int64) string {
	if count == nil {
		return "?"
	}
	return strconv.FormatInt(*count, 10)
}

func peakCell(peak *int64) string {
	if peak == nil {
		return "?"
	}
	return fmt.Sprintf("%dMi", (*peak+bytesize.MiB-1)/bytesize.MiB)
}

func changeCell(now, advised *int64) string {
	switch {
	case now == nil:
		return "?"
	case *now == *advised:
		return quantity(*now)
	}
	return quantity(*now) + " -> " + quantity(*advised)
}

func quantity(bytes int64) string {
	if bytes == 0 {
		return "none"
	}
	for _, unit := range []struct {
		bytes  int64
		suffix string
	}{{bytesize.GiB, "Gi"}, {bytesize.MiB, "Mi"}, {1e9, "G"}, {1e6, "M"}, {bytesize.KiB, "Ki"}} {
		if bytes%unit.bytes == 0 {
			return strconv.FormatInt(bytes/unit.bytes, 10) + unit.suffix
		}
	}
	return strconv.FormatInt(bytes, 10)
}
