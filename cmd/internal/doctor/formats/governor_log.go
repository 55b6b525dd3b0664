package formats

import (
	"bytes"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
	"github.com/headroom/headroom/internal/bytesize"
)

// These match the attributes of slog's text and JSON handlers, and of those that leave out the quotes.
// Sizes are numbers, or words in the logs of programs built with the first release.
var (
	governorLogLimit = lazyregexp.New(`\blimit(?:_bytes)?\\?"?[=:] ?\\?"?([\d.]+ ?[KMGT]iB|\d{7,})`)
	governorLogHost  = lazyregexp.New(`\bsource\\?"?[=:] ?\\?"?host\b`)
	governorLogKept  = lazyregexp.New(`GOMEMLIMIT(?: is|\W+(?:off|[\d.]+ ?\w+),) yours and kept`)
)

// governorLogMessage returns what follows headroom's prefix in a line.
func governorLogMessage(text []byte) (message string, ok bool) {
	_, rest, ok := bytes.Cut(text, []byte("headroom: "))
	return string(rest), ok
}

// governorLogOnlyPlans reports whether a line names settings that a trial would make, and so are not in force.
func governorLogOnlyPlans(text []byte) bool {
	message, _ := governorLogMessage(text)
	return strings.HasPrefix(message, "would set") || strings.HasPrefix(message, "observing memory") && !governorLogKept().Match(text)
}

// A governorLog follows what the governor says of itself. The last start counts.
type governorLog struct {
	sink
}

func openGovernorLog(facts *evidence.Facts) parser { return &governorLog{sink: sink{facts: facts}} }

func (p *governorLog) line(l *unwrap.Line) {
	message, ok := governorLogMessage(l.Text)
	if !ok {
		return
	}
	s := &p.facts.Steering
	says := func(words string) bool { return strings.HasPrefix(message, words) }
	switch {
	case says("governing memory"):
		s.Mode, s.At = evidence.Steers, l.At
		if governorLogKept().Match(l.Text) {
			s.Mode = evidence.Overridden
		}
		p.limit(l)
	case says("observing memory"):
		s.Mode, s.At = evidence.Observes, l.At
		p.limit(l)
	case says("would set"), says("would hold work back"):
		s.Mode, s.At = evidence.Observes, l.At
	case says("your GOMEMLIMIT leaves no margin"), says("other code has changed a setting") && strings.Contains(message, "GOMEMLIMIT"):
		if s.Mode != evidence.Observes {
			s.Mode, s.At = evidence.Overridden, l.At
		}
	case says("refusing work for lack of memory"), says("memory pressure is high"), says("memory pressure is critical"),
		says("memory has been critically short"), says("use is above the limit and nothing enforces it"):
		if s.Mode == evidence.Ungoverned {
			s.Mode, s.At = evidence.Runs, l.At
		}
		s.Troubled = l.At
	default:
		return
	}
	p.found = true
}

// limit may be rounded in the log, so the container's own figure counts before it.
func (p *governorLog) limit(l *unwrap.Line) {
	m := governorLogLimit().FindSubmatch(l.Text)
	if m == nil {
		return
	}
	if size, err := bytesize.Parse(string(m[1])); err == nil && size > 0 {
		kind := evidence.SaidLimit
		if governorLogHost().Match(l.Text) {
			kind = evidence.HostLimit
		}
		p.facts.Limits = appendBounded(p.facts.Limits, evidence.Limit{Bytes: size, Kind: kind, At: l.At})
	}
}
