package evidence

import (
	"bytes"
	"time"
)

const (
	unwrapMaxLayers  = 12 // of prefixes on one line
	unwrapMaxPending = 8  // streams with a partial line at once
	unwrapMaxWriters = 1024
)

// An unwrapper takes off what logs, terminals and Markdown put around lines, in any order and nesting.
// It edits the text in place, and allocates nothing for an ordinary line.
type unwrapper struct {
	emit  func(*line)
	taken time.Time // of lines that tell none
	long  int       // lines that were dropped, since their parts came to more than MaxLine

	current          line
	syslog           bool // whether the current line came through syslog
	pending          []unwrapPartial
	writers          map[string]string
	stern            []byte // the last prefix of stern's
	asideEnd, asides int
	year             int // of stamps that lack one
}

// An unwrapPartial is the start of a line that a container runtime has split.
type unwrapPartial struct {
	line
	stderr  bool
	tooLong bool
}

func (u *unwrapper) line(text []byte, at Origin) {
	u.current, u.syslog = line{at: at}, false
	u.peel(unwrapClean(text))
}

// peel takes off every prefix, and emits what is left.
func (u *unwrapper) peel(text []byte) {
	for range unwrapMaxLayers {
		indented := unwrapSpaces(text)
		if len(indented) == 0 {
			break
		}
		if part, ok := u.containerPart(indented); ok {
			if text, ok = u.join(part); !ok {
				return
			}
			text = unwrapClean(text)
			continue
		}
		rest, ok := u.prefix(indented)
		if !ok {
			break
		}
		text = rest
	}
	if u.current.time.IsZero() {
		u.current.time = u.taken
	}
	for len(text) > 0 && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
		text = text[:len(text)-1]
	}
	written := len(text)
	text = unwrapCode(text)
	u.current.deep = u.isDeep(text, len(text) != written)
	for more := true; more; {
		u.current.text, more = text, false
		if u.syslog {
			u.current.text, text, more = bytes.Cut(text, []byte("#012"))
		}
		u.emit(&u.current)
	}
}

// isDeep reports whether the current line is one that only a program can have written.
func (u *unwrapper) isDeep(text []byte, fenced bool) bool {
	number := u.current.at.Line
	if number >= sysOpening && u.asides < sysAsides && (fenced || proseIsSentence(text) || bytes.HasPrefix(text, []byte("$ "))) {
		u.asideEnd, u.asides = number+sysAside, u.asides+1
	}
	return number >= max(sysOpening, u.asideEnd)
}

// join adds a part to its stream's line, and returns the line once it is whole.
func (u *unwrapper) join(part unwrapPart) (text []byte, whole bool) {
	i := 0
	for i < len(u.pending) && (u.pending[i].stderr != part.stderr || u.pending[i].writer != u.current.writer) {
		i++
	}
	if i == len(u.pending) {
		if !part.partial || i == unwrapMaxPending {
			return part.text, true
		}
		u.pending = append(u.pending, unwrapPartial{line: u.current, stderr: part.stderr})
		u.pending[i].text = nil
	}
	p := &u.pending[i]
	if p.tooLong = p.tooLong || len(p.text)+len(part.text) > MaxLine; !p.tooLong {
		p.text = append(p.text, part.text...)
	}
	if part.partial {
		return nil, false
	}
	return u.take(i)
}

func (u *unwrapper) take(i int) (text []byte, ok bool) {
	p := u.pending[i]
	u.pending = append(u.pending[:i], u.pending[i+1:]...)
	if p.tooLong {
		u.long++
	}
	u.current = p.line
	return p.text, !p.tooLong
}

// flush emits the lines whose last part never came, as when their writer was killed.
func (u *unwrapper) flush() {
	for len(u.pending) > 0 {
		if text, ok := u.take(0); ok {
			u.peel(unwrapClean(text))
		}
	}
}

// setWriter keeps the innermost name, which is the nearest to the program.
func (u *unwrapper) setWriter(name []byte) {
	writer, ok := u.writers[string(name)]
	if !ok {
		if u.writers == nil || len(u.writers) == unwrapMaxWriters {
			u.writers = make(map[string]string)
		}
		writer = string(name)
		u.writers[writer] = writer
	}
	u.current.writer = writer
}

func unwrapSpaces(text []byte) []byte {
	for len(text) > 0 && text[0] == ' ' {
		text = text[1:]
	}
	return text
}

// unwrapGap takes off the one space that ends a prefix, so that indentation is kept. An editor may have trimmed it.
func unwrapGap(text []byte) (rest []byte, ok bool) {
	if len(text) == 0 {
		return text, true
	}
	return text[1:], text[0] == ' '
}

// unwrapCode blanks a Markdown fence, and takes the backticks from around a line.
func unwrapCode(text []byte) []byte {
	inner := unwrapSpaces(text)
	if len(inner) < 3 {
		return text
	}
	if mark := inner[0]; mark == '`' || mark == '~' {
		fence := inner[1] == mark && inner[2] == mark
		if fence || mark == '`' && inner[len(inner)-1] == mark {
			inner = bytes.Trim(inner, string(mark))
			if fence && bytes.IndexByte(inner, ' ') < 0 {
				return text[:0] // at most the name of a language
			}
			return inner
		}
	}
	return text
}
