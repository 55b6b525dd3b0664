package formats

import (
	"bytes"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
)

// A goroutineTextParser reads debug=1 goroutine and goroutineleak profiles, with or without their header.
type goroutineTextParser struct {
	facts  *evidence.Facts
	series profileSeries[evidence.GoroutineDump]

	dump    evidence.GoroutineDump
	group   evidence.GoroutineGroup // whose stack is being read
	stack   profileStack
	sum     int // of the records so far
	last    int // the count of the latest record
	leaked  bool
	foreign bool // the records are those of another sort of profile, which look the same
}

func openGoroutineText(facts *evidence.Facts) parser { return &goroutineTextParser{facts: facts} }

func (p *goroutineTextParser) line(l *unwrap.Line) {
	text := trim(l.Text)
	if len(text) == 0 {
		return
	}
	switch first := text[0]; {
	case first == '#' || first == '0' && len(text) > 1 && text[1] == 'x':
		p.stack.add(text)
	case first-'0' <= 9:
		count, rest := cutNumber(text)
		if bytes.HasPrefix(rest, []byte(" @ 0x")) {
			p.record(l, count)
		} else if p.stack.open && bytes.Contains(rest, []byte(" @ 0x")) {
			p.endRecord() // a record of a heap, block or mutex profile
		}
	case first == 'g' || first == 't':
		if len(text) > 50 {
			return
		}
		if name, total, ok := bytes.Cut(text, []byte(" profile: total ")); ok {
			p.endDump()
			p.leaked = string(name) == "goroutineleak"
			if p.foreign = !p.leaked && string(name) != "goroutine"; !p.foreign {
				p.dump.Snapshot = l.Snapshot()
				p.dump.Total, _ = cutNumber(total)
			}
		}
	}
}

func (p *goroutineTextParser) record(l *unwrap.Line, count int) {
	if p.endRecord(); p.foreign || count == 0 {
		return
	}
	// Records come largest first, so a rise is another profile whose header was left off.
	if p.sum > 0 && count > p.last && (p.dump.Total == 0 || p.sum+count > p.dump.Total) {
		p.endDump()
	}
	if p.sum == 0 && p.dump.Total == 0 {
		p.dump.Snapshot = l.Snapshot()
	}
	p.sum, p.last = int(min(int64(p.sum)+int64(count), 1<<30)), count
	p.group, p.stack.open = evidence.GoroutineGroup{At: l.At, Count: count, Leaked: p.leaked}, true
}

func (p *goroutineTextParser) endRecord() {
	var open bool
	if p.group.Stack, open = p.stack.take(); open {
		p.stack.addGroup(&p.dump, p.group)
	}
}

func (p *goroutineTextParser) endDump() {
	p.endRecord()
	if p.dump.Total = max(p.dump.Total, p.sum); p.dump.Total > 0 {
		p.series.add(p.dump, p.stack.cost)
	}
	p.dump, p.stack, p.sum = evidence.GoroutineDump{}, profileStack{}, 0
}

func (p *goroutineTextParser) end() bool {
	p.endDump()
	return p.series.addTo(&p.facts.Goroutines)
}
