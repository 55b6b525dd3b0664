package load

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
)

type summaryTable struct{ tty.Table }

func (s *summaryTable) row(title, format string, args ...any) {
	s.Row(title, fmt.Sprintf(format, args...))
}

// WriteText writes the result for a person.
func (r Result) WriteText(w io.Writer) error {
	s := summaryTable{tty.Table{Columns: []tty.Column{{Width: len("Collections")}}}}
	s.row("Requests", "%d in %s: %s a second, of %s asked", r.Requests, formatTime(r.Duration), formatRate(r.Rate), formatRate(r.RateAsked))
	if l := r.Latency; r.Requests > 0 {
		s.row("Latency", "p50 %s, p90 %s, p95 %s, p99 %s, max %s", formatTime(l.P50), formatTime(l.P90), formatTime(l.P95), formatTime(l.P99), formatTime(l.Max))
	}
	var statuses []string
	for _, code := range slices.Sorted(maps.Keys(r.Statuses)) {
		statuses = append(statuses, fmt.Sprintf("%d (%d)", code, r.Statuses[code]))
	}
	if len(statuses) > 0 {
		s.row("Statuses", "%s", strings.Join(statuses, ", "))
	}
	if r.Failed == 0 {
		s.row("Errors", "none")
	} else {
		s.row("Errors", "%d, or %.3g%%", r.Failed, r.ErrorShare()*100)
	}
	for _, e := range r.Errors {
		s.row("", "%s (%d)", e.Cause, e.Count)
	}
	s.row("Bodies", "%s sent, %s received", bytesize.Format(r.BytesSent), bytesize.Format(r.BytesReceived))
	r.writeMemory(&s)
	if p := r.Profiles; p != nil {
		s.row("Profiles", "%s: %s", p.Dir, strings.Join(p.Files, " "))
	}
	for _, warning := range r.Warnings() {
		s.row("Warning", "%s", warning)
	}
	_, err := io.WriteString(w, s.String())
	return err
}

func (r Result) writeMemory(s *summaryTable) {
	m := r.Memory
	if m.Source == "" {
		s.row("Server", "memory not measured: give its pprof or metrics URL with --server, or --pid")
		return
	}
	s.row("Server", "%s", m.Source)
	if m.Peak != nil {
		basis := "resident"
		if m.PeakBasis == GoRuntime {
			basis = "held by Go's runtime"
		}
		s.row("Memory", "peak %s %s; %s at the start, %s at the end", bytesize.Format(*m.Peak), basis, bytesize.Format(*m.Start), bytesize.Format(*m.End))
	}
	if m.PeakHeap != nil {
		s.row("Heap", "peak %s", bytesize.Format(*m.PeakHeap))
	}
	if m.Collections != nil {
		s.row("Collections", "%d, or %s a second", *m.Collections, formatRate(float64(*m.Collections)/r.Duration.Seconds()))
	}
	if m.AllocPerRequest != nil {
		s.row("Allocated", "%s a request, %s in all", bytesize.Format(*m.AllocPerRequest), bytesize.Format(*m.Allocated))
	}
}

// Warnings returns what makes the figures less than they seem.
func (r Result) Warnings() []string {
	warnings := []string{}
	warn := func(applies bool, text string) {
		if applies {
			warnings = append(warnings, text)
		}
	}
	var redirects bool
	for code := range r.Statuses {
		redirects = redirects || code/100 == 3 && code != 304
	}
	behind := !r.Interrupted && !r.ReachedRate()
	warn(r.Interrupted, "interrupted: these are the figures so far")
	warn(r.Saturated && (behind || r.Lag > r.Latency.P50/2), "requests were held back by --max-in-flight, for up to "+formatTime(r.Lag)+", which the latency includes")
	warn(behind && !r.Saturated, "the rate was not reached: this machine could not send that fast")
	warn(redirects, "redirects were not followed, so the pages behind them got no load")
	if r.Profiles != nil {
		warnings = append(warnings, "the figures include the cost of profiling")
		warnings = append(warnings, r.Profiles.Problems...)
	}
	return append(warnings, r.Memory.Problems...)
}

// formatTime keeps three digits.
func formatTime(d time.Duration) string {
	unit := time.Duration(1)
	for d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit).String()
}
