package evidence

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

func init() { textFormats = append(textFormats, textFormat{"Go's settings", openSettings}) }

var (
	settingNames = []string{
		"GOMEMLIMIT", "GOGC", "GODEBUG", "GOMAXPROCS", "GOARCH", "HEADROOM", "HEADROOM_LIMIT", "HEADROOM_RESERVE",
		"HEADROOM_TARGET", "HEADROOM_WHEN_STUCK", "HEADROOM_LOG",
	}
	settingSaid   = regexp.MustCompile(`\b(` + strings.Join(settingNames, "|") + ")(=|`? (?:is set to|set to|is|to|of|at|=) )[\"'`]?([\\w.,=%-]*[\\w%](?: [KMG]iB)?)")
	settingNumber = regexp.MustCompile(`^(?:off|-?\d[\d.]*(?:[kKMGT]i?)?B?)$`)
	settingWord   = regexp.MustCompile(`^[\w.,=%-]{1,200}$`)
)

// settingValid reports whether a variable is one that may be kept, with a value that it could have.
func settingValid(name, value string) bool {
	switch name {
	case "GOMEMLIMIT", "GOGC", "GOMAXPROCS":
		return settingNumber.MatchString(value)
	case "GODEBUG":
		return strings.Contains(value, "=") && settingWord.MatchString(value)
	}
	return slices.Contains(settingNames, name) && settingWord.MatchString(value)
}

// settings reads NAME=value wherever it stands, and the same in words.
type settings struct {
	facts *Facts
	found bool
}

func openSettings(facts *Facts) parser { return &settings{facts: facts} }

func (p *settings) line(l *line) {
	if !bytes.Contains(l.text, []byte("GO")) && !bytes.Contains(l.text, []byte("HEADROOM")) || governorLogOnlyPlans(l.text) {
		return
	}
	for _, m := range settingSaid.FindAllStringSubmatch(string(l.text), 16) {
		name, value := m[1], strings.ReplaceAll(m[3], " ", "")
		if settingValid(name, value) && (m[2] == "=" || settingNumber.MatchString(value)) {
			p.facts.Settings = sysAppend(p.facts.Settings, Setting{strings.Clone(name), strings.Clone(value), l.at})
			p.found = true
		}
	}
}

func (p *settings) end() bool { return p.found }
