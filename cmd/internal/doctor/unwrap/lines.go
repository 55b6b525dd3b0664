// Package unwrap turns bytes into the lines that a program wrote. It decodes the text, and takes off what logs,
// terminals and Markdown have put around each line.
package unwrap

import (
	"bufio"
	"bytes"
	"io"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/ui/files"
)

// MaxLine is the most bytes in a line.
const MaxLine = 1 << 20

// A Line is one line of text without its wrapping: no log prefix, colour, quote mark, trailing space or line end.
// Its indentation is kept, though tabs may have become spaces. It is valid only during the call that it is passed to.
type Line struct {
	Text   []byte
	At     evidence.Origin
	Time   time.Time // from the log's prefix, or zero
	Writer string    // the unit, pod or process that the prefix names, or ""
	Deep   bool      // it is far into a log, and away from anything that a person wrote
}

// Snapshot returns where and when the line was written.
func (l *Line) Snapshot() evidence.Snapshot { return evidence.Snapshot{At: l.At, Time: l.Time} }

// Lines calls emit with each line of r, and returns how many it skipped for being longer than MaxLine.
// A line that tells no time is given taken. A binary file has no lines.
func Lines(name string, r io.Reader, taken time.Time, emit func(*Line)) (long int, _ error) {
	text := bufio.NewReaderSize(files.Text(r), wrappedSample)
	sample, _ := text.Peek(wrappedSample) // files.Text repeats any error
	if isBinary(sample[:min(len(sample), 512)]) {
		return 0, nil
	}
	wrapping := unwrapper{emit: emit, taken: taken}
	each, joiner := wrapping.line, wrappedJoiner{emit: wrapping.line, width: wrappedWidth(sample)}
	if joiner.width > 0 {
		each = joiner.line
	}
	scanner := bufio.NewScanner(text)
	split := splitter{failed: func() bool { return scanner.Err() != nil }}
	scanner.Buffer(nil, MaxLine+2) // and a line's end
	scanner.Split(split.next)
	for scanner.Scan() {
		each(scanner.Bytes(), evidence.Origin{Source: name, Line: split.number})
	}
	joiner.flush()
	wrapping.flush()
	return split.long + wrapping.long, scanner.Err()
}

// isBinary reports whether start has many control characters that no terminal or log would write.
func isBinary(start []byte) bool {
	controls := 0
	for _, c := range start {
		if 0 < c && c < '\a' || '\r' < c && c < ' ' && c != escape {
			controls++
		}
	}
	return controls > max(len(start)-bytes.Count(start, []byte{0}), 32)/32
}

// A splitter cuts lines at LF, or at CR in text that has no LF, and passes over those that are too long.
type splitter struct {
	failed   func() bool // whether the text ended in an error
	number   int
	long     int
	skipping bool
	end      byte
}

func (s *splitter) next(data []byte, atEOF bool) (advance int, text []byte, _ error) {
	if s.end == 0 {
		switch {
		case bytes.IndexByte(data, '\n') >= 0:
			s.end = '\n'
		case !atEOF && len(data) <= MaxLine:
			return 0, nil, nil
		case bytes.IndexByte(data, '\r') >= 0:
			s.end = '\r'
		default:
			s.end = '\n'
		}
	}
	i := bytes.IndexByte(data, s.end)
	switch {
	case i >= 0 && s.skipping:
		s.number, s.skipping = s.number+1, false
		return i + 1, data[:0], nil
	case i >= 0:
		s.number++
		return i + 1, data[:i], nil
	case s.skipping:
		return len(data), nil, nil
	case len(data) > MaxLine+1:
		s.long, s.skipping = s.long+1, true
		return len(data), nil, nil
	case atEOF && len(data) > 0 && !s.failed(): // a line that was cut off may end in half a number
		s.number++
		return len(data), data, nil
	}
	return 0, nil, nil
}
