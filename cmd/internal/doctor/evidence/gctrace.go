package evidence

import (
	"bytes"
	"time"
)

func init() { textFormats = append(textFormats, textFormat{"gctrace", openGCTrace}) }

const (
	gctraceMaxWriters = 32
	gctraceMaxPieces  = 8   // lines over which one may be torn or wrapped
	gctraceMaxPiece   = 512 // bytes kept of each
)

// A gctraceParser reads the lines of GODEBUG=gctrace=1, as Go has printed them since 1.5.
type gctraceParser struct {
	facts   *Facts
	writers map[string]*gctraceWriter
	torn    int // writers with a line pending
	runs    cycleRuns
}

// A gctraceWriter holds the pieces of a line that was wrapped, or torn by other output.
type gctraceWriter struct {
	text   []byte
	pieces int
	from   Snapshot
}

func openGCTrace(facts *Facts) parser {
	return &gctraceParser{facts: facts, writers: map[string]*gctraceWriter{}}
}

func (p *gctraceParser) line(l *line) {
	start := gctraceStart(l.text)
	if p.torn > 0 {
		if w := p.writers[l.writer]; w != nil && w.pieces > 0 {
			if start < 0 {
				w.text = append(w.text, l.text[:min(len(l.text), gctraceMaxPiece)]...)
				w.pieces++
			}
			if start >= 0 || w.pieces > gctraceMaxPieces || gctraceEnds(w.text) {
				p.flush(l.writer, w)
			}
		}
	}
	if start < 0 {
		return
	}
	text, from := l.text[start:], Snapshot{l.at, l.time}
	w := p.writers[l.writer]
	if gctraceEnds(text) || w == nil && len(p.writers) == gctraceMaxWriters {
		p.add(l.writer, text, from)
		return
	}
	if w == nil {
		w = new(gctraceWriter)
		p.writers[l.writer] = w
	}
	w.text, w.pieces, w.from = append(w.text[:0], text[:min(len(text), gctraceMaxPiece)]...), 1, from
	p.torn++
}

func (p *gctraceParser) flush(name string, w *gctraceWriter) {
	p.add(name, w.text, w.from)
	w.pieces = 0
	p.torn--
}

func (p *gctraceParser) add(writer string, text []byte, from Snapshot) {
	if cycle, ok := gctraceCycle(text); ok {
		cycle.At = from.At
		p.runs.add(writer, from, cycle)
	}
}

func (p *gctraceParser) end() bool {
	for name, w := range p.writers {
		if w.pieces > 0 {
			p.flush(name, w)
		}
	}
	return p.runs.addTo(p.facts)
}

// gctraceStart returns where "gc N @" begins, or -1.
func gctraceStart(text []byte) int {
	for from := 0; ; {
		at := bytes.IndexByte(text[from:], '@')
		if at < 0 {
			return -1
		}
		at += from
		if at >= 5 && text[at-1] == ' ' {
			if i := gctraceDigitsBefore(text, at-1); i < at-1 && bytes.HasSuffix(text[:i], []byte("gc ")) {
				return i - 3
			}
		}
		from = at + 1
	}
}

func gctraceDigitsBefore(text []byte, i int) int {
	for i > 0 && text[i-1]-'0' <= 9 {
		i--
	}
	return i
}

func gctraceEnds(text []byte) bool {
	return bytes.HasSuffix(text, []byte(" P")) || bytes.HasSuffix(text, []byte("(forced)"))
}

// gctraceCycle needs the head and the heap's sizes, and takes the rest if it is whole.
func gctraceCycle(text []byte) (cycle Cycle, ok bool) {
	if escaped := []byte(`\u003e`); bytes.Contains(text, escaped) { // inside a log shipper's JSON
		text = bytes.ReplaceAll(text, escaped, []byte(">"))
	}
	s := gctraceScanner{text: text}
	cycle.Number = int(s.word("gc").number() / gctraceUnit % (1 << 31))
	cycle.Since = time.Duration(s.word("@").number()) * (time.Second / gctraceUnit)
	if s.word("s").bad {
		return cycle, false
	}
	rest := s.text
	if _, times, found := bytes.Cut(rest, []byte(":")); found {
		gctraceTimes(times, &cycle)
	}
	for {
		arrow := bytes.Index(rest, []byte("->"))
		if arrow < 0 {
			return cycle, false
		}
		s = gctraceScanner{text: rest[gctraceDigitsBefore(rest, arrow):]}
		cycle.Start, cycle.End, cycle.Live = s.size(), s.word("->").size(), s.word("->").size()
		cycle.Goal = s.word("MB,").size()
		if !s.word("MB").word("goal").bad {
			break
		}
		rest = rest[arrow+2:]
	}
	rest = s.text
	if stacks := s.word(",").size(); !s.word("MB").word("stacks").bad {
		cycle.Stacks = stacks
	}
	if i := bytes.LastIndex(rest, []byte(" P")); i > 0 {
		s = gctraceScanner{text: rest[gctraceDigitsBefore(rest, i):]}
		cycle.Procs = int(min(s.number()/gctraceUnit, 1<<16))
	}
	cycle.Forced = bytes.Contains(rest, []byte("(forced)"))
	// Live cannot exceed End, unless another writer's digits ran into it.
	return cycle, cycle.Live <= cycle.End+cycle.End/2+1<<20
}

// gctraceTimes reads the phases, of which Go 1.5 had five and later versions have three.
func gctraceTimes(text []byte, cycle *Cycle) {
	s := gctraceScanner{text: text}
	clock := s.number()
	for s.skip('+') {
		clock += s.number()
	}
	if s.word("ms").word("clock,").bad {
		return
	}
	cycle.Clock = time.Duration(clock)
	var cpu, assist int64
	for more := true; more; more = s.skip('+') {
		phase := s.number()
		if s.skip('/') {
			assist = phase
			phase += s.number()
			s.word("/").number()
		}
		cpu += phase
	}
	if !s.word("ms").bad {
		cycle.CPU, cycle.Assist = time.Duration(cpu), time.Duration(assist)
	}
}

// gctraceUnit is the scale of numbers read, which makes nanoseconds of milliseconds.
const gctraceUnit = 1_000_000

// A gctraceScanner ignores spaces, since a terminal drops those at which it wraps.
type gctraceScanner struct {
	text []byte
	bad  bool
}

func (s *gctraceScanner) skip(c byte) bool {
	for len(s.text) > 0 && s.text[0] == ' ' {
		s.text = s.text[1:]
	}
	if len(s.text) == 0 || s.text[0] != c {
		return false
	}
	s.text = s.text[1:]
	return true
}

func (s *gctraceScanner) word(word string) *gctraceScanner {
	for i := 0; i < len(word) && !s.bad; i++ {
		s.bad = !s.skip(word[i])
	}
	return s
}

func (s *gctraceScanner) number() int64 {
	s.skip(' ')
	text, i, n := s.text, 0, int64(0)
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		n = n*10 + int64(text[i]-'0')
	}
	if i == 0 || i > 9 {
		s.bad = true
		return 0
	}
	n *= gctraceUnit
	if i < len(text) && text[i] == '.' {
		i++
		for scale := int64(gctraceUnit / 10); i < len(text) && text[i]-'0' <= 9; i, scale = i+1, scale/10 {
			n += int64(text[i]-'0') * scale
		}
	}
	s.text = text[i:]
	return n
}

// size reads a count of MiB. It is capped, since the goal is absurd under GOGC=off.
func (s *gctraceScanner) size() int64 {
	const most = 1 << 28
	s.skip(' ')
	i, n := 0, int64(0)
	for ; i < len(s.text) && s.text[i]-'0' <= 9; i++ {
		n = min(n*10+int64(s.text[i]-'0'), most)
	}
	s.bad = s.bad || i == 0
	s.text = s.text[i:]
	return n << 20
}
