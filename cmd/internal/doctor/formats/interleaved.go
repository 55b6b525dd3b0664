package formats

import (
	"bytes"

	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

const (
	interleaveReach = 20 // lines of other output, after which a traceback is taken to be over
	maxRejoined     = 4 * tracebackMaxName
)

// The runtime writes a line in many pieces, so a logger's record can land between any two of them.
var (
	tracebackOpenings = [][]byte{[]byte("goroutine "), []byte("runtime: "), []byte("runtime/cgo: "), []byte("fatal error: "), []byte("created by ")}
	logRecordStart    = lazyregexp.New(`\{"|(?:(?:time|ts)="?)?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d|[IWEF]\d{4} \d\d:\d\d:\d\d`)
	partialFrame      = lazyregexp.New(`^(?:\s+[\w/.@+~!-]*(?::\d*(?: \+.*| fp=.*)?)?|[a-z](?:[\w/.-]|\[\.\.\.\])*(?:\(.*)?)$`)
)

// A deinterleaver puts together the lines of a traceback or a fatal error in which another writer's record has landed.
// The reader of gctrace rejoins its own, whose form tells it what is missing.
type deinterleaver struct {
	emit  func(*unwrap.Line)
	reach int         // lines for which a traceback may still go on
	head  unwrap.Line // waits for its rest, if it has any text
}

func (m *deinterleaver) line(l *unwrap.Line) {
	if len(m.head.Text) > 0 && l.Writer == m.head.Writer {
		joined := m.head
		if joined.Text = append(joined.Text, l.Text...); !opensTraceback(l.Text) && isRejoined(joined.Text) {
			l = &joined
		} else {
			m.flush()
		}
		m.head.Text = nil
	}
	opens := opensTraceback(l.Text)
	if opens {
		m.reach = interleaveReach
	}
	if m.reach == 0 || len(l.Text) > maxRejoined {
		m.emit(l)
		return
	}
	if cut := logRecordAt(l.Text); cut > 0 && len(m.head.Text) == 0 && (opensTraceback(l.Text[:cut]) || partialFrame().Match(l.Text[:cut])) {
		m.head = *l
		m.head.Text, l.Text = bytes.Clone(l.Text[:cut]), l.Text[cut:]
	} else if m.reach--; len(l.Text) > 0 && l.Text[len(l.Text)-1] == ')' {
		m.reach = interleaveReach // another call
	}
	m.emit(l)
}

// flush emits a line whose rest never came.
func (m *deinterleaver) flush() {
	if len(m.head.Text) > 0 {
		m.emit(&m.head)
	}
}

// isRejoined reports whether a line that was put together is one of the runtime's, or is torn once more.
func isRejoined(text []byte) bool {
	inner := trim(text)
	if len(inner) == 0 || len(text) > maxRejoined {
		return false
	}
	_, call := tracebackCall(inner)
	_, place := tracebackPlace(inner)
	indented := inner[0] != text[0]
	return call && !indented || place || opensTraceback(text) || logRecordAt(text) > 0
}

func opensTraceback(text []byte) bool {
	for _, opening := range tracebackOpenings {
		if len(text) > 0 && text[0] == opening[0] && bytes.HasPrefix(text, opening) {
			return true
		}
	}
	return false
}

// logRecordAt returns where a logger's record begins in text, or -1.
func logRecordAt(text []byte) int {
	// A traceback's own line has one colon at most, and the pattern is too slow for them all.
	if bytes.Count(text, []byte(":")) < 2 || bytes.Contains(text, []byte(" labels:")) {
		return -1
	}
	if place, ok := tracebackPlace(trim(text)); ok && bytes.IndexByte(place, ' ') < 0 {
		return -1 // a folder is named by the time of its build
	}
	if match := logRecordStart().FindIndex(text); match != nil {
		return match[0]
	}
	return -1
}
