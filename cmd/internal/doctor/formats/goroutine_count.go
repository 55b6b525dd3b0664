package formats

import (
	"bytes"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

// goroutineCountLine matches gops stats, a program's own log line, and the index of net/http/pprof.
var goroutineCountLine = lazyregexp.New(`(?i)(?:^|\s)(?:num_?)?goroutines?(?: count)? ?[:=] ?(\d+)(?:$|[\s,])|^(\d+)\s+goroutine$`)

// goroutineCount reads counts wherever they stand.
type goroutineCount struct {
	facts *evidence.Facts
	all   []evidence.RuntimeStats
}

func openGoroutineCount(facts *evidence.Facts) parser { return &goroutineCount{facts: facts} }

func (p *goroutineCount) line(l *unwrap.Line) {
	text := trim(l.Text)
	if len(text) > 256 || len(text) > 0 && text[len(text)-1] == ':' || !mentions(text, "oro", "utine") || bytes.HasPrefix(text, []byte("created by")) {
		return
	}
	if m := goroutineCountLine().FindSubmatch(text); m != nil {
		if count := parseCount(string(m[1])+string(m[2]), 1, l.At); count.Value > 0 {
			p.all = appendThinned(p.all, evidence.RuntimeStats{Snapshot: l.Snapshot(), Goroutines: count})
		}
	}
}

func (p *goroutineCount) end() bool {
	p.facts.Counts = append(p.facts.Counts, p.all...)
	return len(p.all) > 0
}
