package unwrap

import (
	"bytes"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const (
	maxLayers  = 12 // of prefixes on one line
	maxPending = 8  // streams with a partial line at once
	maxWriters = 1024
)

// People write at the top of a paste, and searching all of a long log for what has no header would be slow.
const (
	// Opening is how many lines at the start of a source are never Deep.
	Opening = 600
	// Further on, neither are the asideLines after a sentence, a fence or a prompt, up to maxAsides times.
	asideLines, maxAsides = 40, 200
)

// An unwrapper takes off what logs, terminals and Markdown put around lines, in any order and nesting.
// It edits the text in place, and allocates nothing for an ordinary line.
type unwrapper struct {
	emit  func(*Line)
	taken time.Time // of lines that tell none
	long  int       // lines that were dropped, since their parts came to more than MaxLine

	current          Line
	syslog           bool // whether the current Line came through syslog
	pending          []partialLine
	writers          map[string]string
	stern            []byte // the last prefix of stern's
	asideEnd, asides int
	year             int // of stamps that lack one
}

// A partialLine is the start of a line that a container runtime has split.
type partialLine struct {
	Line
	stderr  bool
	tooLong bool
}

func (u *unwrapper) line(text []byte, at evidence.Origin) {
	u.current, u.syslog = Line{At: at}, false
	u.peel(clean(text))
}

// peel takes off every prefix, and emits what is left.
func (u *unwrapper) peel(text []byte) {
	for range maxLayers {
		indented := skipSpaces(text)
		if len(indented) == 0 {
			break
		}
		if part, ok := u.containerPart(indented); ok {
			if text, ok = u.join(part); !ok {
				return
			}
			text = clean(text)
			continue
		}
		rest, ok := u.prefix(indented)
		if !ok {
			break
		}
		text = rest
	}
	if u.current.Time.IsZero() {
		u.current.Time = u.taken
	}
	for len(text) > 0 && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
		text = text[:len(text)-1]
	}
	written := len(text)
	text = trimMarkdown(text)
	u.current.Deep = u.isDeep(text, len(text) != written)
	for more := true; more; {
		u.current.Text, more = text, false
		if u.syslog {
			u.current.Text, text, more = bytes.Cut(text, []byte("#012"))
		}
		u.emit(&u.current)
	}
}

// isDeep reports whether the current Line is one that only a program can have written.
func (u *unwrapper) isDeep(text []byte, fenced bool) bool {
	number := u.current.At.Line
	if number >= Opening && u.asides < maxAsides && (fenced || IsSentence(text) || bytes.HasPrefix(text, []byte("$ "))) {
		u.asideEnd, u.asides = number+asideLines, u.asides+1
	}
	return number >= max(Opening, u.asideEnd)
}

// join adds a part to its stream's line, and returns the line once it is whole.
func (u *unwrapper) join(part logRecord) (text []byte, whole bool) {
	i := 0
	for i < len(u.pending) && (u.pending[i].stderr != part.stderr || u.pending[i].Writer != u.current.Writer) {
		i++
	}
	if i == len(u.pending) {
		if !part.partial || i == maxPending {
			return part.text, true
		}
		u.pending = append(u.pending, partialLine{Line: u.current, stderr: part.stderr})
		u.pending[i].Text = nil
	}
	p := &u.pending[i]
	if p.tooLong = p.tooLong || len(p.Text)+len(part.text) > MaxLine; !p.tooLong {
		p.Text = append(p.Text, part.text...)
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
	u.current = p.Line
	return p.Text, !p.tooLong
}

// flush emits the lines whose last part never came, as when their writer was killed.
func (u *unwrapper) flush() {
	for len(u.pending) > 0 {
		if text, ok := u.take(0); ok {
			u.peel(clean(text))
		}
	}
}

// setWriter keeps the innermost name, which is the nearest to the program.
func (u *unwrapper) setWriter(name []byte) {
	writer, ok := u.writers[string(name)]
	if !ok {
		if u.writers == nil || len(u.writers) == maxWriters {
			u.writers = make(map[string]string)
		}
		writer = string(name)
		u.writers[writer] = writer
	}
	u.current.Writer = writer
}

func skipSpaces(text []byte) []byte {
	for len(text) > 0 && text[0] == ' ' {
		text = text[1:]
	}
	return text
}

// cutGap takes off the one space that ends a prefix, so that indentation is kept. An editor may have trimmed it.
func cutGap(text []byte) (rest []byte, ok bool) {
	if len(text) == 0 {
		return text, true
	}
	return text[1:], text[0] == ' '
}

// trimMarkdown blanks a Markdown fence, and takes the backticks from around a line.
func trimMarkdown(text []byte) []byte {
	inner := skipSpaces(text)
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

// IsSentence reports whether a line starts and ends as a sentence does.
func IsSentence(text []byte) bool {
	if len(text) < 16 || text[0]-'A' >= 26 || text[1]-'a' >= 26 && text[1] != ' ' && text[1] != '\'' {
		return false
	}
	last := text[len(text)-1]
	return last == '.' || last == '?' || last == ':' || last == '!'
}
