package formats

import (
	"bytes"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

var (
	pprofTracesFirst = lazyregexp.New(`^(-?[\d.]+)([kKMGT]?B|)\s+(\S.*)$`)
	pprofListTotal   = lazyregexp.New(`^Total: ([\d.]+)([kKMGT]?B)$`)
	pprofListRoutine = lazyregexp.New(`^ROUTINE =+ (\S+)(?: in (\S+))?`)
	pprofListRow     = lazyregexp.New(`^\S+\s+([\d.]+)([kKMGT]?B)\s+(?:(\d+):|\(flat, cum\))`)
)

// A pprofTracesParser reads pprof's stacks, and its annotated source. It takes the first profile of a source.
type pprofTracesParser struct {
	facts  *evidence.Facts
	sample string
	sites  []evidence.HeapSite // InUse holds the value, whatever it counts
	frames int

	inTrace, begun bool
	routine        int   // the number of the site that is being listed, from 1
	heaviest       int64 // of its lines
	total          evidence.Figure
	done           bool
}

func openPprofTraces(facts *evidence.Facts) parser { return &pprofTracesParser{facts: facts} }

func (p *pprofTracesParser) line(l *unwrap.Line) {
	text := trim(l.Text)
	switch {
	case len(text) == 0 || len(text) > tracebackMaxName || p.done:
		p.inTrace = false
	case text[0] == 'T':
		p.header(text, l)
	case text[0] == '-' && bytes.HasPrefix(text, []byte("-----------+---")):
		p.inTrace, p.begun = true, false
	case p.frames > profileMaxText/(tracebackMaxName/4):
	case p.inTrace:
		p.trace(text, l)
	case text[0] == 'R' && bytes.HasPrefix(text, []byte("ROUTINE =")):
		if m := pprofListRoutine().FindSubmatch(text); m != nil {
			p.sites = append(p.sites, evidence.HeapSite{At: l.At, Stack: evidence.Stack{{Function: string(m[1]), File: string(m[2])}}})
			p.routine, p.heaviest, p.frames = len(p.sites), 0, p.frames+1
		}
	case p.routine > 0 && l.At.Line < p.sites[p.routine-1].At.Line+1000:
		p.listed(text)
	}
}

func (p *pprofTracesParser) header(text []byte, l *unwrap.Line) {
	if sample, ok := bytes.CutPrefix(text, []byte("Type: ")); ok {
		if p.done = len(p.sites) > 0; !p.done {
			p.sample = string(sample)
		}
	} else if bytes.HasPrefix(text, []byte("Total: ")) {
		if m := pprofListTotal().FindSubmatch(text); m != nil {
			total, ok := pprofTopValue(m[1], m[2])
			p.total = evidence.Figure{Value: total, Known: ok, At: l.At}
		}
	}
}

// trace reads a sample: its labels, then its value beside the innermost call, then the callers.
func (p *pprofTracesParser) trace(text []byte, l *unwrap.Line) {
	if !p.begun {
		m := pprofTracesFirst().FindSubmatch(text)
		if m == nil {
			return
		}
		value, ok := pprofTopValue(m[1], m[2])
		if p.inTrace = ok && value > 0; !p.inTrace {
			return
		}
		p.sites, p.begun, text = append(p.sites, evidence.HeapSite{At: l.At, InUse: value}), true, m[3]
	}
	name, place, _ := bytes.Cut(bytes.TrimSuffix(text, []byte(" (inline)")), []byte(" "))
	if site := &p.sites[len(p.sites)-1]; len(site.Stack) < tracebackMaxFrames {
		site.Stack, p.frames = append(site.Stack, tracebackFrame(name, place)), p.frames+1
	}
}

func (p *pprofTracesParser) listed(text []byte) {
	m := pprofListRow().FindSubmatch(text)
	if m == nil {
		return
	}
	site := &p.sites[p.routine-1]
	if value, _ := pprofTopValue(m[1], m[2]); m[3] == nil {
		site.InUse = value
	} else if value > p.heaviest {
		site.Stack[0].Line, _ = cutNumber(m[3])
		p.heaviest = value
	}
}

func (p *pprofTracesParser) end() bool {
	sites := slices.DeleteFunc(p.sites, func(s evidence.HeapSite) bool { return s.InUse == 0 })
	if len(sites) == 0 || strings.HasSuffix(p.sample, "_objects") {
		return false
	}
	taken, total := evidence.Snapshot{At: sites[0].At}, p.total
	if !total.Known {
		for _, site := range sites {
			total = sumOf(total, evidence.Known(site.InUse, taken.At))
		}
	}
	heap := evidence.HeapProfile{Snapshot: taken, Sites: sites, Listing: true, InUse: total}
	switch {
	case p.sample == "goroutine":
		dump := evidence.GoroutineDump{Snapshot: taken, Total: int(min(total.Value, 1<<30))}
		for _, site := range sites {
			dump.Groups = append(dump.Groups, evidence.GoroutineGroup{At: site.At, Count: int(min(site.InUse, 1<<30)), Stack: site.Stack})
		}
		p.facts.Goroutines = append(p.facts.Goroutines, dump)
		return true
	case p.sample == "alloc_space":
		heap.InUse, heap.Allocated = evidence.Figure{}, total
		for i := range sites {
			sites[i].InUse, sites[i].Allocated = 0, sites[i].InUse
		}
	case p.sample != "inuse_space" && p.sample != "":
		return false
	}
	// A session's top shows the whole heap, and its list only one function.
	if !slices.ContainsFunc(p.facts.Heaps, func(h evidence.HeapProfile) bool { return h.Listing && h.At.Source == taken.At.Source }) {
		p.facts.Heaps = append(p.facts.Heaps, heap)
	}
	return true
}
