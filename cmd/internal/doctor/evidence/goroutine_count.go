package evidence

import (
	"bytes"
	"regexp"
)

func init() {
	textFormats = append(textFormats, textFormat{"a count of goroutines", openGoroutineCount})
}

// goroutineCountLine matches gops stats, a program's own log line, and the index of net/http/pprof.
var goroutineCountLine = regexp.MustCompile(`(?i)(?:^|\s)(?:num_?)?goroutines?(?: count)? ?[:=] ?(\d+)(?:$|[\s,])|^(\d+)\s+goroutine$`)

// goroutineCount reads counts wherever they stand.
type goroutineCount struct {
	facts *Facts
	all   []RuntimeStats
}

func openGoroutineCount(facts *Facts) parser { return &goroutineCount{facts: facts} }

func (p *goroutineCount) line(l *line) {
	text := sysTrim(l.text)
	if len(text) > 256 || len(text) > 0 && text[len(text)-1] == ':' || !bytes.Contains(text, []byte("oroutine")) || bytes.HasPrefix(text, []byte("created by")) {
		return
	}
	if m := goroutineCountLine.FindSubmatch(text); m != nil {
		if count := sysCount(string(m[1])+string(m[2]), 1, l.at); count.Value > 0 {
			p.all = readingsAppend(p.all, RuntimeStats{Snapshot: Snapshot{l.at, l.time}, Goroutines: count})
		}
	}
}

func (p *goroutineCount) end() bool {
	p.facts.Counts = append(p.facts.Counts, p.all...)
	return len(p.all) > 0
}
