package formats

import (
	"bytes"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

var settingSaid = lazyregexp.New(`\b(` + strings.Join(evidence.SettingNames, "|") + ")(=|`? (?:is set to|set to|is|to|of|at|=) )[\"'`]?([\\w.,=%-]*[\\w%](?: [KMG]iB)?)")

// settings reads NAME=value wherever it stands, and the same in words.
type settings struct {
	sink
}

func openSettings(facts *evidence.Facts) parser { return &settings{sink: sink{facts: facts}} }

func (p *settings) line(l *unwrap.Line) {
	if !bytes.Contains(l.Text, []byte("GO")) && !bytes.Contains(l.Text, []byte("HEADROOM")) || governorLogOnlyPlans(l.Text) {
		return
	}
	for _, m := range settingSaid().FindAllStringSubmatch(string(l.Text), 16) {
		name, value := m[1], strings.ReplaceAll(m[3], " ", "")
		if evidence.ValidSetting(name, value) && (m[2] == "=" || evidence.IsNumeric(value)) {
			p.facts.Settings = appendBounded(p.facts.Settings, evidence.Setting{Name: strings.Clone(name), Value: strings.Clone(value), At: l.At})
			p.found = true
		}
	}
}
