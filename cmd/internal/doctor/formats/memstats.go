package formats

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
)

// maxReadings bounds the readings kept of one source.
const maxReadings = 1024

// A memStatsParser reads runtime.MemStats as JSON, as %+v, as a log's key=value pairs, and at the end of a heap profile.
type memStatsParser struct {
	facts    *evidence.Facts
	all      []evidence.RuntimeStats
	current  evidence.RuntimeStats
	alloc    evidence.Figure // the same as HeapAlloc, which a log line may leave out
	lastLine int
	pauses   []float64 // the ends of collections
	inPauses bool
	ownLog   bool // the line has the heap's figures too
	name     [24]byte
}

func openMemStats(facts *evidence.Facts) parser { return &memStatsParser{facts: facts} }

// field knows each figure by the names that MemStats and programs' own logs give it, in lower case and run together.
func (p *memStatsParser) field(name []byte) *evidence.Figure {
	r := &p.current
	switch string(name) {
	case "alloc", "memalloc":
		return &p.alloc
	case "sys", "memsys":
		return &r.Sys
	case "heapalloc":
		return &r.HeapAlloc
	case "heapinuse":
		return &r.HeapInuse
	case "heapidle":
		return &r.HeapIdle
	case "heapreleased":
		return &r.HeapReleased
	case "heapsys":
		return &r.HeapSys
	case "stack", "stackinuse":
		return &r.Stacks
	case "nextgc":
		return &r.NextGC
	case "totalalloc":
		return &r.TotalAlloc
	case "numgc", "gccycles", "gccount":
		return &r.Cycles
	case "numforcedgc":
		return &r.ForcedCycles
	case "gccpufraction":
		return &r.GCShare
	case "maxrss":
		return &r.PeakResident
	case "rss":
		return &r.Resident
	case "numgoroutine", "numgoroutines", "goroutines":
		return &r.Goroutines
	}
	return nil
}

// memStatsName turns "heap_alloc_mb" or "HeapAllocMB" into "heapalloc" and its unit.
func memStatsName(buffer, name []byte) (plain []byte, unit float64) {
	for _, c := range name[:min(len(name), cap(buffer))] {
		if c != '_' {
			buffer = append(buffer, c|0x20)
		}
	}
	for i, suffix := range []string{"bytes", "kb", "kib", "mb", "mib", "gb", "gib"} {
		if plain, ok := bytes.CutSuffix(buffer, []byte(suffix)); ok {
			return plain, float64(int64(1) << (10 * ((i + 1) / 2)))
		}
	}
	return buffer, 1
}

func (p *memStatsParser) line(l *unwrap.Line) {
	text := l.Text
	// Every layout has TotalAlloc or HeapAlloc at or near its start.
	named := mentions(text, "llo", "c") && (bytes.Contains(text, []byte("Alloc")) || bytes.Contains(text, []byte("alloc")))
	if !p.inPauses && (p.lastLine == 0 || l.At.Line > p.lastLine+600) && !named {
		return
	}
	if p.inPauses {
		p.readPauses(text)
	}
	p.ownLog = named
	for {
		i := bytes.IndexAny(text, ":=")
		if i < 0 {
			return
		}
		name := bytes.TrimRight(text[:i], `"\ `)
		start := len(name)
		for start > 0 && ((name[start-1]|0x20)-'a' < 26 || name[start-1] == '_') {
			start--
		}
		name, text = name[start:], bytes.TrimLeft(text[i+1:], " \t")
		switch string(name) {
		case "PauseEnd":
			p.pauses = p.pauses[:0]
			p.readPauses(text)
		case "LastGC":
			if ns, ok := memStatsNumber(text); ok && ns > 1e18 && ns < 9e18 {
				p.current.LastGC = time.Unix(0, int64(ns))
			}
		default:
			p.set(name, text, l)
		}
	}
}

func (p *memStatsParser) set(name, text []byte, l *unwrap.Line) {
	name, unit := memStatsName(p.name[:0], name)
	field := p.field(name)
	if field == nil {
		return
	}
	value, ok := memStatsNumber(bytes.TrimPrefix(text, []byte(`"`)))
	// A log line's own figure only: the kernel's report and memory.stat have such a key too.
	if value *= unit; !ok || field == &p.current.Resident && (l.At.Line != p.lastLine && !p.ownLog || value < 4<<20) {
		return
	}
	if field.Known {
		p.flush()
	}
	if field == &p.current.GCShare {
		value *= 1e6
	}
	if p.current.At == (evidence.Origin{}) {
		p.current.Snapshot = l.Snapshot()
	}
	*field, p.lastLine = floatFigure(value, l.At), l.At.Line
}

// readPauses takes a list that indented JSON spreads over many lines.
func (p *memStatsParser) readPauses(text []byte) {
	text, _, closed := bytes.Cut(text, []byte("]"))
	words := 0
	for word := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r < '0' || r > '9' }) {
		words++
		if ns, _ := strconv.ParseFloat(string(word), 64); ns > 1e18 && ns < 9e18 && len(p.pauses) < 256 {
			p.pauses = append(p.pauses, ns)
		}
	}
	p.inPauses = !closed && words <= 1 && len(text) < 40
}

// memStatsNumber reads a number, with the unit that a program's own log line may give it.
func memStatsNumber(text []byte) (float64, bool) {
	text = text[:min(len(text), 40)]
	if hex, ok := bytes.CutPrefix(text, []byte("0x")); ok { // from %#v
		n, err := strconv.ParseUint(string(hex[:len(hex)-len(bytes.TrimLeft(hex, "0123456789abcdef"))]), 16, 64)
		return float64(n), err == nil
	}
	rest := bytes.TrimLeft(text, "0123456789.e+-")
	value, err := strconv.ParseFloat(string(text[:len(text)-len(rest)]), 64)
	if rest = bytes.TrimLeft(rest, " "); bytes.HasPrefix(rest[min(1, len(rest)):], []byte("B")) ||
		bytes.HasPrefix(rest[min(1, len(rest)):], []byte("iB")) {
		value *= math.Pow(1024, float64(1+bytes.IndexByte([]byte("kmg"), rest[0]|0x20)))
	}
	return value, err == nil && value >= 0
}

func (p *memStatsParser) flush() {
	r := p.current
	if !r.HeapAlloc.Known {
		r.HeapAlloc = p.alloc
	}
	if n := len(p.pauses); n >= 10 {
		slices.Sort(p.pauses)
		recent := p.pauses[max(n-32, 0):]
		r.RecentGap = time.Duration((recent[len(recent)-1] - recent[0]) / float64(len(recent)-1))
	}
	// No Go program has less than a MiB from the system, so smaller figures are in some unit that is not given.
	if r.Sys.Value >= 1<<20 && (r.HeapAlloc.Known || r.TotalAlloc.Known) || r.HeapAlloc.Value >= 1<<16 && (r.HeapInuse.Known || r.Goroutines.Known || r.Cycles.Known) {
		p.all = appendThinned(p.all, r)
	}
	p.current, p.alloc, p.pauses = evidence.RuntimeStats{}, evidence.Figure{}, p.pauses[:0]
}

func (p *memStatsParser) end() bool {
	p.flush()
	p.facts.Runtime = append(p.facts.Runtime, p.all...)
	return len(p.all) > 0
}

// appendThinned drops every other reading when there are too many.
func appendThinned[T any](all []T, reading T) []T {
	if len(all) == maxReadings {
		for i := range maxReadings / 2 {
			all[i] = all[2*i]
		}
		all = all[:maxReadings/2]
	}
	return append(all, reading)
}

// floatFigure gives no figure for what is negative, not a number, or so large that sums of it could overflow.
func floatFigure(value float64, at evidence.Origin) evidence.Figure {
	if !(value >= 0 && value < 1<<58) {
		return evidence.Figure{}
	}
	return evidence.Known(int64(value), at)
}
