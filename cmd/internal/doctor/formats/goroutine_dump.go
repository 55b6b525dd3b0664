package formats

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
)

// Other writers' lines may fall inside a dump. After this many in a row the goroutine, then the dump, has ended.
const (
	dumpGoroutineGap = 8
	dumpGap          = 500
)

// A dumpParser reads debug=2 profiles and what SIGQUIT or a crash prints. It groups goroutines as it goes.
type dumpParser struct {
	facts  *evidence.Facts
	series profileSeries[evidence.GoroutineDump]

	dump    evidence.GoroutineDump
	groups  map[string]int // by state and frames, the index in dump.Groups
	sites   map[string]int // the same, by state and waitSite
	cost    int
	firstID int
	sawMain bool
	foreign int // lines since the last of the dump's

	open   bool
	at     evidence.Origin
	head   tracebackHead
	key    []byte // starts with the state
	frames traceback
}

func openGoroutineDump(facts *evidence.Facts) parser {
	return &dumpParser{facts: facts, groups: make(map[string]int), sites: make(map[string]int)}
}

func (p *dumpParser) line(l *unwrap.Line) {
	if head, ok := tracebackHeader(l.Text); ok {
		p.begin(l, head)
		return
	}
	switch {
	case !p.open && p.dump.Total == 0:
	case p.open && p.frames.add(l.Text):
		p.foreign = 0
	case len(l.Text) == 0:
		// Some pastes are double-spaced, so a blank line ends nothing.
	case bytes.HasPrefix(l.Text, []byte("SIGQUIT")), bytes.HasPrefix(l.Text, []byte("fatal error: ")),
		bytes.HasPrefix(l.Text, []byte("panic: ")), p.foreign > dumpGap:
		p.endDump()
	default:
		if p.foreign++; p.foreign > dumpGoroutineGap || bytes.HasPrefix(l.Text, []byte("runtime stack:")) {
			p.endGoroutine()
		}
	}
}

func (p *dumpParser) begin(l *unwrap.Line, head tracebackHead) {
	p.endGoroutine()
	if head.id == 0 { // a thread's own stack
		return
	}
	if head.id == p.firstID || head.id == 1 && p.sawMain {
		p.endDump()
	}
	if p.dump.Total == 0 {
		p.dump.Snapshot, p.firstID = l.Snapshot(), head.id
	}
	p.sawMain = p.sawMain || head.id == 1
	p.key = append(p.key[:0], head.state...)
	p.open, p.at, p.head, p.foreign = true, l.At, head, 0
	p.frames.reset()
}

func (p *dumpParser) endGoroutine() {
	if !p.open {
		return
	}
	p.open = false
	// A recovered panic logs one stack, and a log full of those is no dump.
	if p.frames.frames == 0 || bytes.HasPrefix(p.frames.text, []byte("\nruntime/debug.Stack")) ||
		bytes.HasPrefix(p.frames.text, []byte("\nnet/http.(*conn).serve.func1")) {
		return
	}
	p.dump.Total++
	state := len(p.key)
	p.key = append(p.key, p.frames.text...)
	i, ok := p.groups[string(p.key)]
	// Past the bound, a new stack is counted with one that waits in the same place.
	site := p.key[:state+p.frames.waitSite()]
	if !ok && p.cost > profileMaxText {
		if i, ok = p.sites[string(site)]; !ok && p.cost > 2*profileMaxText {
			return
		}
	}
	if !ok {
		p.sites[string(site)] = len(p.dump.Groups)
		p.cost += 2*len(p.key) + profileFrameCost*(p.frames.frames+5)
		group := evidence.GoroutineGroup{At: p.at, State: string(p.key[:state]), MinMinutes: p.head.minutes, Parent: p.frames.parent}
		group.Stack, group.CreatedBy = p.frames.stack()
		i = len(p.dump.Groups)
		p.groups[string(p.key)], p.dump.Groups = i, append(p.dump.Groups, group)
	}
	group := &p.dump.Groups[i]
	group.Count++
	group.Waited += min(p.head.minutes, 1)
	group.Minutes, group.MinMinutes = max(group.Minutes, p.head.minutes), min(group.MinMinutes, p.head.minutes)
	group.ManyParents = group.ManyParents || group.Parent != p.frames.parent
	group.Leaked = group.Leaked || p.head.leaked
}

func (p *dumpParser) endDump() {
	p.endGoroutine()
	if p.dump.Total > 0 {
		slices.SortStableFunc(p.dump.Groups, func(a, b evidence.GoroutineGroup) int { return cmp.Compare(b.Count, a.Count) })
		p.series.add(p.dump, p.cost)
	}
	clear(p.groups)
	clear(p.sites)
	p.dump, p.cost, p.firstID, p.sawMain = evidence.GoroutineDump{}, 0, 0, false
}

func (p *dumpParser) end() bool {
	p.endDump()
	return p.series.addTo(&p.facts.Goroutines)
}
