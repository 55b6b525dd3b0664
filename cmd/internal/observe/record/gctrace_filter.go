package record

import (
	"bytes"
	"slices"
)

// A gctraceFilter takes gctrace out of a program's standard error, given write by write.
//
// The runtime prints each word and number of a line in a write of its own, and the program's other threads may write in
// between. So from the first word on, everything is buffered until the line is complete, and then all but the line is
// passed on, in order. If a write could be either's, the line is passed on too: the program's own output is never cut.
type gctraceFilter struct {
	pass func(text []byte)
	line func(text string)

	open      []traceLine // more than one if several programs print at once
	whole     []byte      // all that is held
	others    []byte      // the part of it that is in no line
	ambiguous bool
	mixed     bool // lines have overlapped, so their numbers may have changed places
}

type traceLine struct {
	text  []byte
	words int
	last  string // the last word, or "" for a number
}

// maxHeld bounds what waits for the end of a line.
const maxHeld = 256 << 10

// The words of a line that follow a number, in any version of Go.
var traceWords = []string{" @", "s ", "%", "%: ", "+", "/", "->", " ms clock, ", " ms cpu, ", " MB, ", " MB goal, ",
	" MB stacks, ", " MB globals, ", " P"}

// The words that another word follows. After any other comes a number.
var traceFollowers = map[string][]string{
	"%":                               {": ", " (checking for goroutine leaks)"},
	" (checking for goroutine leaks)": {": "},
	" P":                              {"\n", " (forced)"},
	" (forced)":                       {"\n"},
}

// forcedLine is all that the runtime prints, besides, when two minutes pass with no collection.
const forcedLine = "GC forced\n"

func isTraceNumber(write []byte) bool {
	return len(write) > 0 && len(write) <= 24 && write[0] != '.' && len(bytes.Trim(write, "0123456789.")) == 0
}

// take adds write to the line if that is what the line needs next.
func (l *traceLine) take(write []byte) bool {
	followers, wantsWord := traceFollowers[l.last]
	if l.last == "" {
		followers, wantsWord = traceWords, true
		if l.words == 2 {
			followers = traceWords[:1]
		}
	}
	if i := slices.IndexFunc(followers, func(word string) bool { return word == string(write) }); i >= 0 {
		l.last = followers[i]
	} else if !wantsWord && isTraceNumber(write) {
		l.last = ""
	} else {
		return false
	}
	l.text, l.words = append(l.text, write...), l.words+1
	return true
}

func (s *gctraceFilter) holding() bool { return len(s.open) > 0 }

func (s *gctraceFilter) write(write []byte) {
	switch {
	case string(write) == forcedLine:
		return
	case string(write) == "gc ":
		s.mixed = s.mixed || s.holding()
		// In front, since a program mostly prints several words in a row.
		s.open = slices.Insert(s.open, 0, traceLine{text: []byte("gc "), words: 1, last: "gc "})
	case !s.holding():
		s.pass(write)
		return
	default:
		s.classify(write)
	}
	if s.whole = append(s.whole, write...); !s.holding() || len(s.whole) > maxHeld || len(s.open) > 64 {
		s.release()
	}
}

func (s *gctraceFilter) classify(write []byte) {
	for i := range s.open {
		if line := &s.open[i]; line.take(write) {
			if line.last == "\n" {
				if !s.mixed && !s.ambiguous {
					s.line(string(line.text))
				}
				s.open = slices.Delete(s.open, i, i+1)
			}
			return
		}
	}
	// This may be the runtime's, after one of the program's was taken for it.
	s.ambiguous = s.ambiguous || len(write) <= 24 && (isTraceNumber(write) || slices.Contains(traceWords, string(write)))
	s.others = append(s.others, write...)
}

// end is release for a program that may have been killed within a line.
func (s *gctraceFilter) end() {
	const minTraceWords = 5 // words: "gc ", 1, " @", 0.1, "s "
	s.open = slices.DeleteFunc(s.open, func(l traceLine) bool { return l.words >= minTraceWords })
	s.release()
}

// release lets go of what is held. With a line still open, that is everything.
func (s *gctraceFilter) release() {
	out := s.others
	if s.holding() || s.ambiguous {
		out = s.whole
	}
	if len(out) > 0 {
		s.pass(out)
	}
	s.open, s.whole, s.others, s.ambiguous, s.mixed = s.open[:0], s.whole[:0], s.others[:0], false, false
}
