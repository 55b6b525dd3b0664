// Package gctrace parses the lines of GODEBUG=gctrace=1, as Go has printed them since 1.5.
package gctrace

import (
	"bytes"
	"time"
)

// A Cycle is one collection. The sizes of gctrace are rounded down to a MiB.
type Cycle struct {
	Number                 int
	Since                  time.Duration // the program's start
	Start, End, Live, Goal int64         // of the heap; Goal is this cycle's, set by the one before
	Stacks, Globals        int64
	Forced                 bool
	Clock                  time.Duration // from its start to its end
	CPU, Assist            time.Duration // CPU is with Assist, and without the marking done on idle processors
	IdleCPU                time.Duration // that marking
	Procs                  int
}

// Index returns where "gc N @" begins, or -1.
func Index(text []byte) int {
	for from := 0; ; {
		at := bytes.IndexByte(text[from:], '@')
		if at < 0 {
			return -1
		}
		at += from
		if at >= 5 && text[at-1] == ' ' {
			if i := digitsBefore(text, at-1); i < at-1 && bytes.HasSuffix(text[:i], []byte("gc ")) {
				return i - 3
			}
		}
		from = at + 1
	}
}

func digitsBefore(text []byte, i int) int {
	for i > 0 && text[i-1]-'0' <= 9 {
		i--
	}
	return i
}

// HasEnd reports whether text ends as a whole line does.
func HasEnd(text []byte) bool {
	return bytes.HasSuffix(text, []byte(" P")) || bytes.HasSuffix(text, []byte("(forced)"))
}

// Parse reads text that starts with "gc N @". It needs the head and the heap's sizes, and takes the rest if it is whole.
func Parse(text []byte) (cycle Cycle, ok bool) {
	if escaped := []byte(`\u003e`); bytes.Contains(text, escaped) { // inside a log shipper's JSON
		text = bytes.ReplaceAll(text, escaped, []byte(">"))
	}
	s := scanner{text: text}
	cycle.Number = int(s.word("gc").number() / unit % (1 << 31))
	cycle.Since = time.Duration(s.word("@").number()) * (time.Second / unit)
	if s.word("s").bad {
		return cycle, false
	}
	rest := s.text
	if _, times, found := bytes.Cut(rest, []byte(":")); found {
		parseTimes(times, &cycle)
	}
	for {
		arrow := bytes.Index(rest, []byte("->"))
		if arrow < 0 {
			return cycle, false
		}
		s = scanner{text: rest[digitsBefore(rest, arrow):]}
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
	if globals := s.word(",").size(); !s.word("MB").word("globals").bad {
		cycle.Globals = globals
	}
	if i := bytes.LastIndex(rest, []byte(" P")); i > 0 {
		s = scanner{text: rest[digitsBefore(rest, i):]}
		cycle.Procs = int(min(s.number()/unit, 1<<16))
	}
	cycle.Forced = bytes.Contains(rest, []byte("(forced)"))
	// Live cannot exceed End, unless another writer's digits ran into it.
	return cycle, cycle.Live <= cycle.End+cycle.End/2+1<<20
}

// parseTimes reads the phases, of which Go 1.5 had five and later versions have three.
func parseTimes(text []byte, cycle *Cycle) {
	s := scanner{text: text}
	clock := s.number()
	for s.skip('+') {
		clock += s.number()
	}
	if s.word("ms").word("clock,").bad {
		return
	}
	cycle.Clock = time.Duration(clock)
	var cpu, assist, idle int64
	for more := true; more; more = s.skip('+') {
		phase := s.number()
		if s.skip('/') {
			assist = phase
			phase += s.number()
			idle = s.word("/").number()
		}
		cpu += phase
	}
	if !s.word("ms").bad {
		cycle.CPU, cycle.Assist, cycle.IdleCPU = time.Duration(cpu), time.Duration(assist), time.Duration(idle)
	}
}

// unit is the scale of numbers read, which makes nanoseconds of milliseconds.
const unit = 1_000_000

// A scanner ignores spaces, since a terminal drops those at which it wraps.
type scanner struct {
	text []byte
	bad  bool
}

func (s *scanner) skip(c byte) bool {
	for len(s.text) > 0 && s.text[0] == ' ' {
		s.text = s.text[1:]
	}
	if len(s.text) == 0 || s.text[0] != c {
		return false
	}
	s.text = s.text[1:]
	return true
}

func (s *scanner) word(word string) *scanner {
	for i := 0; i < len(word) && !s.bad; i++ {
		s.bad = !s.skip(word[i])
	}
	return s
}

func (s *scanner) number() int64 {
	s.skip(' ')
	text, i, n := s.text, 0, int64(0)
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		n = n*10 + int64(text[i]-'0')
	}
	if i == 0 || i > 9 {
		s.bad = true
		return 0
	}
	n *= unit
	if i < len(text) && text[i] == '.' {
		i++
		for scale := int64(unit / 10); i < len(text) && text[i]-'0' <= 9; i, scale = i+1, scale/10 {
			n += int64(text[i]-'0') * scale
		}
	}
	s.text = text[i:]
	return n
}

// size reads a count of MiB. It is capped, since the goal is absurd under GOGC=off.
func (s *scanner) size() int64 {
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
