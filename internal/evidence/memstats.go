package evidence

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"time"
)

func init() { textFormats = append(textFormats, textFormat{"expvar and MemStats", openMemStats}) }

// readingsMaxKept bounds the readings kept of one source.
const readingsMaxKept = 1024

// A memStatsParser reads runtime.MemStats as JSON, as %+v, as a log's key=value pairs, and at the end of a heap profile.
type memStatsParser struct {
	facts    *Facts
	all      []RuntimeStats
	current  RuntimeStats
	alloc    Figure // the same as HeapAlloc, which a log line may leave out
	lastLine int
	pauses   []float64 // the ends of collections
	inPauses bool
}

func openMemStats(facts *Facts) parser { return &memStatsParser{facts: facts} }

func (p *memStatsParser) field(name []byte) *Figure {
	r := &p.current
	switch string(name) {
	case "Alloc":
		return &p.alloc
	case "Sys":
		return &r.Sys
	case "HeapAlloc":
		return &r.HeapAlloc
	case "HeapInuse":
		return &r.HeapInuse
	case "HeapIdle":
		return &r.HeapIdle
	case "HeapReleased":
		return &r.HeapReleased
	case "HeapSys":
		return &r.HeapSys
	case "Stack", "StackInuse":
		return &r.Stacks
	case "NextGC":
		return &r.NextGC
	case "TotalAlloc":
		return &r.TotalAlloc
	case "NumGC":
		return &r.Cycles
	case "NumForcedGC":
		return &r.ForcedCycles
	case "GCCPUFraction":
		return &r.GCShare
	case "MaxRSS":
		return &r.PeakResident
	case "NumGoroutine", "Goroutines", "goroutines":
		return &r.Goroutines
	}
	return nil
}

func (p *memStatsParser) line(l *line) {
	text := l.text
	// Every layout has TotalAlloc or HeapAlloc at or near its start.
	if !p.inPauses && (p.lastLine == 0 || l.at.Line > p.lastLine+600) && !bytes.Contains(text, []byte("Alloc")) {
		return
	}
	if p.inPauses {
		p.readPauses(text)
	}
	for {
		i := bytes.IndexAny(text, ":=")
		if i < 0 {
			return
		}
		name := bytes.TrimRight(text[:i], `"\ `)
		start := len(name)
		for start > 0 && (name[start-1]|0x20)-'a' < 26 {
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

func (p *memStatsParser) set(name, text []byte, l *line) {
	field := p.field(name)
	if field == nil {
		return
	}
	value, ok := memStatsNumber(text)
	if !ok {
		return
	}
	if field.Known {
		p.flush()
	}
	if field == &p.current.GCShare {
		value *= 1e6
	}
	if p.current.At == (Origin{}) {
		p.current.Snapshot = Snapshot{l.at, l.time}
	}
	*field, p.lastLine = readingFigure(value, l.at), l.at.Line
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
	if r.Sys.Value >= 1<<20 && (r.HeapAlloc.Known || r.TotalAlloc.Known) || r.HeapAlloc.Value >= 1<<16 && r.HeapInuse.Known {
		p.all = readingsAppend(p.all, r)
	}
	p.current, p.alloc, p.pauses = RuntimeStats{}, Figure{}, p.pauses[:0]
}

func (p *memStatsParser) end() bool {
	p.flush()
	p.facts.Runtime = append(p.facts.Runtime, p.all...)
	return len(p.all) > 0
}

// readingsAppend drops every other reading when there are too many.
func readingsAppend[T any](all []T, reading T) []T {
	if len(all) == readingsMaxKept {
		for i := range readingsMaxKept / 2 {
			all[i] = all[2*i]
		}
		all = all[:readingsMaxKept/2]
	}
	return append(all, reading)
}

// readingFigure gives no figure for what is negative, not a number, or so large that sums of it could overflow.
func readingFigure(value float64, at Origin) Figure {
	if !(value >= 0 && value < 1<<58) {
		return Figure{}
	}
	return Figure{int64(value), true, at}
}
