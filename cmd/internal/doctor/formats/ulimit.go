package formats

import (
	"bytes"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
	"github.com/headroom/headroom/internal/bytesize"
)

var (
	ulimitInBytes = lazyregexp.New(`^(?:Max address space\s+|LimitAS=|AS\s+address space limit\s+)(\d+[KMG]?)\b`)
	ulimitInKiB   = lazyregexp.New("(?:ulimit -[SH]?v`?(?: is| says| of| prints| shows| gives|:| =)? `?|^virtual memory\\s+\\(.*-v\\)\\s+|^-v: address space \\(\\w+\\)\\s+)(\\d+)\\b")
	ulimitAsked   = lazyregexp.New(`ulimit -[SH]?v\s*$`)
)

// ulimit reads the limit on address space, however it was asked for.
type ulimit struct {
	sink
	asked bool
}

func openUlimit(facts *evidence.Facts) parser { return &ulimit{sink: sink{facts: facts}} }

func (p *ulimit) line(l *unwrap.Line) {
	text := trim(l.Text)
	if len(text) == 0 || len(text) > maxSystemLine {
		return
	}
	var limit evidence.Figure
	if p.asked {
		limit, p.asked = parseCount(string(bytes.TrimSpace(text)), bytesize.KiB, l.At), false
	}
	switch {
	case text[0] == 'M' || text[0] == 'L' || text[0] == 'A':
		if m := ulimitInBytes().FindSubmatch(text); m != nil {
			limit = parseSize(string(m[1]), 1, l.At)
			break
		}
		fallthrough
	default:
		if bytes.HasPrefix(text, []byte("virtual memory")) || bytes.HasPrefix(text, []byte("-v:")) || mentions(text, "ulimit ", "-") {
			if m := ulimitInKiB().FindSubmatch(text); m != nil {
				limit = parseCount(string(m[1]), bytesize.KiB, l.At)
			}
			p.asked = ulimitAsked().Match(text)
		}
	}
	p.found = addLimit(p.facts, limit, evidence.AddressLimit) || p.found
}
