package formats

import (
	"bytes"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
	"github.com/headroom/headroom/internal/bytesize"
)

var (
	containerStatsRow = lazyregexp.New(`^(?:[0-9a-f]{12}\s+)?([a-zA-Z0-9][\w.-]*\s)?.*?\b([\d.]+ ?[KMGT]iB) / ([\d.]+ ?[KMGT]iB)`)
	containerTopRow   = lazyregexp.New(`(\S+)\s+\d+m\s+(\d+[KMG]i)\s*$`)
)

// containerStats reads the tables of docker stats and kubectl top pod.
type containerStats struct {
	sink
	inTable bool
	fullest evidence.Container
}

func openContainerStats(facts *evidence.Facts) parser {
	return &containerStats{sink: sink{facts: facts}}
}

func (p *containerStats) line(l *unwrap.Line) {
	text := trim(l.Text)
	if len(text) < 8 || len(text) > 512 {
		return
	}
	if text[1] >= 'A' && text[1] <= 'Z' && (bytes.Contains(text, []byte("MEM USAGE")) || bytes.Contains(text, []byte("MEMORY(bytes)"))) {
		p.inTable = true
		return
	}
	if !p.inTable && l.Deep {
		return
	}
	c := evidence.Container{Snapshot: l.Snapshot()}
	size := func(text []byte) evidence.Figure {
		return parseSize(strings.ReplaceAll(string(text), " ", ""), 1, l.At)
	}
	if bytes.Contains(text, []byte("iB / ")) && (p.inTable || bytes.Contains(text, []byte("%"))) {
		if m := containerStatsRow().FindSubmatch(text); m != nil {
			c.Name, c.Use, c.Limit = string(bytes.TrimSpace(m[1])), size(m[2]), size(m[3])
		}
	} else if bytes.HasSuffix(bytes.TrimSpace(text), []byte("i")) {
		if m := containerTopRow().FindSubmatch(text); m != nil {
			c.Name, c.Use = string(m[1]), size(m[2])
		}
	}
	if p.inTable = c.Use.Known; !c.Use.Known {
		return
	}
	add(&p.sink, &p.facts.Containers, c)
	if c.Limit.Value > 0 && float64(c.Use.Value)*float64(p.fullest.Limit.Value) >= float64(p.fullest.Use.Value)*float64(c.Limit.Value) {
		p.fullest = c
	}
}

func (p *containerStats) end() bool {
	// With no limit set, Docker shows the machine's RAM, which is never a round number.
	kind := evidence.ContainerLimit
	if limit := p.fullest.Limit.Value; limit > bytesize.GiB && limit%(128*bytesize.MiB) != 0 {
		kind = evidence.HostLimit
	}
	addLimit(p.facts, p.fullest.Limit, kind)
	return p.found
}
