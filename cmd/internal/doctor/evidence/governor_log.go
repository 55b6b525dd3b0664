package evidence

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/headroom/headroom/internal/bytesize"
)

func init() {
	textFormats = append(textFormats, textFormat{"the governor's lines in a log", openGovernorLog})
}

// These match the attributes of slog's text and JSON handlers, and of those that leave out the quotes.
var (
	governorLogLimit = regexp.MustCompile(`\blimit\\?"?[=:] ?\\?"?([\d.]+ ?[KMGT]iB)`)
	governorLogHost  = regexp.MustCompile(`\bsource\\?"?[=:] ?\\?"?host\b`)
	governorLogKept  = regexp.MustCompile(`GOMEMLIMIT\W+(?:off|[\d.]+ ?\w+), yours and kept`)
)

// governorLogMessage returns what follows headroom's prefix in a line.
func governorLogMessage(text []byte) (message string, ok bool) {
	_, rest, ok := bytes.Cut(text, []byte("headroom: "))
	return string(rest), ok
}

// governorLogOnlyPlans reports whether a line names settings that a trial would make, and so are not in force.
func governorLogOnlyPlans(text []byte) bool {
	message, _ := governorLogMessage(text)
	return strings.HasPrefix(message, "would set") || strings.HasPrefix(message, "observing memory") && !governorLogKept.Match(text)
}

// A governorLog follows what the governor says of itself. The last start counts.
type governorLog struct {
	facts *Facts
	found bool
}

func openGovernorLog(facts *Facts) parser { return &governorLog{facts: facts} }

func (p *governorLog) line(l *line) {
	message, ok := governorLogMessage(l.text)
	if !ok {
		return
	}
	s := &p.facts.Steering
	says := func(words string) bool { return strings.HasPrefix(message, words) }
	switch {
	case says("governing memory"):
		s.Mode, s.At = Steers, l.at
		if governorLogKept.Match(l.text) {
			s.Mode = Overridden
		}
		p.limit(l)
	case says("observing memory"):
		s.Mode, s.At = Observes, l.at
		p.limit(l)
	case says("would set"), says("would hold work back"):
		s.Mode, s.At = Observes, l.at
	case says("your GOMEMLIMIT leaves no margin"), says("other code has changed a setting") && strings.Contains(message, "GOMEMLIMIT"):
		if s.Mode != Observes {
			s.Mode, s.At = Overridden, l.at
		}
	case says("refusing work for lack of memory"), says("memory pressure is high"), says("memory pressure is critical"),
		says("memory has been critically short"), says("use is above the limit and nothing enforces it"):
		if s.Mode == Ungoverned {
			s.Mode, s.At = Runs, l.at
		}
		s.Troubled = l.at
	default:
		return
	}
	p.found = true
}

// limit is rounded in the log, so the container's own figure counts before it.
func (p *governorLog) limit(l *line) {
	m := governorLogLimit.FindSubmatch(l.text)
	if m == nil {
		return
	}
	if size, err := bytesize.Parse(string(m[1])); err == nil && size > 0 {
		kind := SaidLimit
		if governorLogHost.Match(l.text) {
			kind = HostLimit
		}
		p.facts.Limits = sysAppend(p.facts.Limits, Limit{size, kind, l.at})
	}
}

func (p *governorLog) end() bool { return p.found }
