package recording

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

// The words that begin each line of a summary. Its lines hold all that they say in plain words, without quotes or
// attributes, so that they read the same through any log handler.
const (
	SnapshotPrefix = "headroom: snapshot: "
	LastRunPrefix  = "headroom: last run: "
)

const (
	diedWords    = "it was killed for lack of memory"
	abruptWords  = "it ended without a word while memory was short"
	shortWords   = "memory is short"
	calmWords    = "memory was not short"
	callerJoiner = " from "

	summaryMoments = 5
	maxPerMoment   = 64 // sites or processes; a writer notes far fewer
)

// A figure is one of a sample's, by its name in a summary.
type figure struct {
	name   string
	value  *int64
	isSize bool
}

func (s *Sample) figures() []figure {
	return []figure{
		{"limit", &s.Limit, true}, {"Go", &s.Go, true}, {"cgo and mmap", &s.Native, true}, {"process", &s.Unsplit, true},
		{"other processes", &s.Others, true}, {"tmpfs", &s.Tmpfs, true}, {"kernel", &s.Kernel, true}, {"kernel cache", &s.KernelCache, true},
		{"live heap", &s.Live, true}, {"heap", &s.Heap, true}, {"stacks", &s.Stacks, true}, {"GOMEMLIMIT", &s.MemoryLimit, true},
		{"goroutines", &s.Goroutines, false}, {"collections", &s.Cycles, false},
	}
}

// Summary returns a few lines for a log, from which [SummaryReader] gets back what a verdict needs.
// They are a snapshot if the run goes on. A run that ended calmly gets one line.
func (t *Timeline) Summary() []string {
	focus := t.Focus()
	if focus < 0 {
		return nil
	}
	prefix, outcome := LastRunPrefix, calmWords
	switch {
	case t.Running:
		prefix, outcome, focus = SnapshotPrefix, shortWords, len(t.Samples)-1
	case t.End != nil && t.End.OOMKilled:
		outcome = diedWords
	case t.Died(), t.End == nil && t.Samples[len(t.Samples)-1].Short():
		outcome = abruptWords
	}
	at := t.Samples[focus]
	if outcome == calmWords {
		at = t.Samples[len(t.Samples)-1]
	}
	lines := []string{fmt.Sprintf("%s; %s in use %s after the start at %s",
		outcome, bytesize.Format(at.Use()), Clock(at.Time), t.Started.UTC().Format(time.RFC3339))}
	if outcome != calmWords {
		for _, s := range Spread(t.Samples[:focus+1], summaryMoments) {
			lines = append(lines, momentLine(s))
		}
		lines = append(lines, t.topLines(at)...)
	}
	for i, line := range lines {
		lines[i] = prefix + strings.Map(plain, line)
	}
	return lines
}

// plain drops what a log handler would escape, or a terminal act on.
func plain(r rune) rune {
	if !strconv.IsPrint(r) || strings.ContainsRune(`"\<>&`, r) {
		return '?'
	}
	return r
}

// Spread picks up to n samples at even times, the last among them.
func Spread(samples []Sample, n int) []Sample {
	var picked []Sample
	last := samples[len(samples)-1]
	for i, s := range samples[:len(samples)-1] {
		if due := last.Time / time.Duration(n) * time.Duration(len(picked)+1); len(picked) < n-1 && samples[i+1].Time > due {
			picked = append(picked, s)
		}
	}
	return append(picked, last)
}

func momentLine(s Sample) string {
	var parts []string
	for _, f := range s.figures() {
		switch {
		case f.isSize && *f.value >= bytesize.MiB:
			parts = append(parts, f.name+" "+bytesize.Format(*f.value))
		case !f.isSize && *f.value > 0:
			parts = append(parts, f.name+" "+strconv.FormatInt(*f.value, 10))
		}
	}
	return "at " + Clock(s.Time) + ": " + strings.Join(parts, ", ") + ";"
}

// topLines names the largest sites and processes as they were last seen by the time of at.
func (t *Timeline) topLines(at Sample) (lines []string) {
	until := at.Time + 2*time.Second // a profile follows the sample that asked for it
	for _, site := range t.LatestSites(HeapFile, until) {
		if site.Amount >= at.Live/50 {
			lines = append(lines, fmt.Sprintf("heap %s (baseline %s) in %s;", bytesize.Format(site.Amount), bytesize.Format(site.Before), site.Stack))
		}
	}
	for _, site := range t.LatestSites(GoroutineFile, until) {
		if site.Amount >= 10 {
			lines = append(lines, fmt.Sprintf("goroutines %d (baseline %d) in %s;", site.Amount, site.Before, site.Stack))
		}
	}
	for _, p := range t.LatestProcesses(until) {
		if p.Resident >= at.Use()/20 {
			lines = append(lines, fmt.Sprintf("process %d has %s: %s;", p.PID, bytesize.Format(p.Resident), p.Name))
		}
	}
	return lines
}

// LatestSites returns those of the last profile of a kind up to until.
func (t *Timeline) LatestSites(kind string, until time.Duration) []Site {
	sites := slices.DeleteFunc(slices.Clone(t.Sites), func(s Site) bool { return s.Kind != kind || s.Time > until })
	if len(sites) == 0 {
		return nil
	}
	latest := sites[len(sites)-1].Time
	sites = slices.DeleteFunc(sites, func(s Site) bool { return s.Time != latest })
	return sites[:min(len(sites), maxPerMoment)]
}

// LatestProcesses returns the processes of the last moment up to until.
func (t *Timeline) LatestProcesses(until time.Duration) []Process {
	end := len(t.Processes)
	for end > 0 && t.Processes[end-1].Time > until {
		end--
	}
	start := end
	for start > 0 && t.Processes[start-1].Time == t.Processes[end-1].Time {
		start--
	}
	return t.Processes[start:min(end, start+maxPerMoment)]
}
