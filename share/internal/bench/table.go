package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

const mib = 1 << 20

// A table prints a row of Markdown as each figure comes.
type table struct {
	out    io.Writer
	rows   int
	missed int
	record record
}

func (t *table) row(work, target, figure, verdict string) {
	if t.rows++; t.rows == 1 {
		fmt.Fprint(t.out, "| Work | Target | Measured | |\n|---|---|---|---|\n")
	}
	fmt.Fprintf(t.out, "| %s |\n", strings.Join([]string{work, target, figure, verdict}, " | "))
}

func (t *table) judge(work, target string, met bool, format string, args ...any) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
		t.missed++
	}
	figure := fmt.Sprintf(format, args...)
	t.row(work, target, figure, verdict)
	t.record.Targets = append(t.record.Targets, recordedTarget{target, work, figure, verdict})
}

func (t *table) note(work, format string, args ...any) {
	t.row(work, "", fmt.Sprintf(format, args...), "")
}

// A sample is one figure from each run.
type sample []float64

func (s sample) median() float64 {
	if len(s) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// atMost is false for an empty sample, which shows nothing.
func (s sample) atMost(limit float64) bool { return len(s) > 0 && slices.Max(s) <= limit }

// String is the median, and the range if there is one.
func (s sample) String() string {
	switch len(s) {
	case 0:
		return "no figure"
	case 1:
		return fmt.Sprintf("%.0f", s[0])
	}
	return fmt.Sprintf("%.0f (%.0f to %.0f)", s.median(), slices.Min(s), slices.Max(s))
}

// A series is several runs of one plan.
type series struct {
	runs, kills, whole                int
	rss, litestreamRSS, wal, up, down sample // MiB and MB/s, of the whole runs
	last                              outcome
}

func (s *series) add(o outcome, bytes int64) {
	s.runs++
	if s.last = o; o.killed {
		s.kills++
	}
	if o.fault != nil {
		return
	}
	s.whole++
	s.rss = append(s.rss, float64(o.PeakRSS)/mib)
	s.litestreamRSS = append(s.litestreamRSS, float64(o.LitestreamRSS)/mib)
	s.wal = append(s.wal, float64(o.PeakWAL)/mib)
	s.up = append(s.up, float64(bytes)/1e6/o.Upload.Seconds())
	s.down = append(s.down, float64(bytes)/1e6/o.Download.Seconds())
}

func (s series) survived() bool { return s.kills == 0 && s.whole == s.runs }

func (s series) String() string {
	return fmt.Sprintf("%d kills in %d; every byte matched in %d; peak RSS %v MiB", s.kills, s.runs, s.whole, s.rss)
}
