package recording

import (
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

// A SummaryReader gathers the lines of [Timeline.Summary] from a log. It keeps the last summary that has figures, since
// the later of two is nearer to the end. The zero SummaryReader is ready to use.
type SummaryReader struct {
	Timeline *Timeline // nil until there is one; it is Running if it comes from a snapshot
	Line     int       // where it begins

	pending     *Timeline
	pendingLine int
}

// Read takes a line of a log, whatever stands around the message.
func (r *SummaryReader) Read(text string, number int) {
	_, message, snapshot := strings.Cut(text, SnapshotPrefix)
	if !snapshot {
		var ok bool
		if _, message, ok = strings.Cut(text, LastRunPrefix); !ok {
			return
		}
	}
	message, rest, _ := strings.Cut(message, ";")
	heading := message == diedWords || message == abruptWords || message == shortWords || message == calmWords
	if heading || r.pending == nil || r.pending.Running != snapshot {
		r.pending, r.pendingLine = &Timeline{Running: snapshot}, number
	}
	t := r.pending
	const most = 64 // a log that has lost its headings must not grow without bound
	if len(t.Samples)+len(t.Sites)+len(t.Processes) >= most {
		return
	}
	switch word, details, _ := strings.Cut(message, " "); {
	case heading:
		_, stamp, _ := strings.Cut(rest, "start at ")
		t.Started, _ = time.Parse(time.RFC3339, stamp[:min(len(stamp), len("2006-01-02T15:04:05Z"))]) // it may be cut off
		if message == diedWords {
			t.End = &End{Status: killedStatus, OOMKilled: true, Gone: true}
		}
	case word == "at":
		if s, ok := readMoment(details); ok && s.Time >= t.Lasted() {
			if n := len(t.Samples); n > 0 {
				t.Samples[n-1].Pressure = 0
			}
			s.Pressure = 2 // a summary with figures ends at a moment when memory was short
			t.Samples = append(t.Samples, s)
			r.Timeline, r.Line = t, r.pendingLine
		}
	case word == "heap":
		t.readSite(HeapFile, details)
	case word == "goroutines":
		t.readSite(GoroutineFile, details)
	case word == "process":
		pid, details, _ := strings.Cut(details, " has ")
		size, name, _ := strings.Cut(details, ": ")
		p := Process{Time: t.Lasted(), Name: name}
		if readAmount(pid, false, &p.PID) && readAmount(size, true, &p.Resident) {
			t.Processes = append(t.Processes, p)
		}
	}
}

func readMoment(text string) (s Sample, ok bool) {
	clock, figures, _ := strings.Cut(text, ": ")
	var err error
	if s.Time, err = time.ParseDuration(clock); err != nil {
		return s, false
	}
	for part := range strings.SplitSeq(figures, ", ") {
		for _, f := range s.figures() {
			if value, named := strings.CutPrefix(part, f.name+" "); named {
				readAmount(value, f.isSize, f.value)
			}
		}
	}
	s.Mapped = s.Go
	return s, s.Use() > 0
}

func (t *Timeline) readSite(kind, text string) {
	amount, rest, _ := strings.Cut(text, " (baseline ")
	before, stack, _ := strings.Cut(rest, ") in ")
	site := Site{Time: t.Lasted(), Kind: kind, Stack: stack}
	if readAmount(amount, kind == HeapFile, &site.Amount) && readAmount(before, kind == HeapFile, &site.Before) {
		t.Sites = append(t.Sites, site)
	}
}

func readAmount(text string, isSize bool, into *int64) bool {
	n, err := strconv.ParseInt(text, 10, 32)
	if isSize {
		n, err = bytesize.Parse(text)
	}
	if err != nil || n < 0 {
		return false
	}
	*into = n
	return true
}
