package unwrap

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// wrappedSample is how much of a text is looked at to tell whether a terminal has wrapped it.
const wrappedSample = 32 << 10

// wrappedWidth returns the width of the terminal that text was copied from, or 0 if its lines are whole.
// Wrapping shows as lines of many different sorts that all stop at the greatest width, most of them with a shorter
// line to follow. A table's rows are of one sort, and filled prose has as many lines that stop just short.
func wrappedWidth(sample []byte) int {
	lines, width := slices.Collect(bytes.Lines(sample)), 0
	for _, text := range lines {
		width = max(width, columnsOf(text))
	}
	if width < 60 || width > 300 {
		return 0
	}
	full, near := map[string]bool{}, map[string]bool{}
	count, followed := 0, 0
	for i, text := range lines {
		var next []byte
		if i+1 < len(lines) {
			next = lines[i+1]
		}
		text = bytes.TrimRight(text, "\r\n")
		switch columns, rest := columnsOf(text), columnsOf(next); {
		case columns == width && !bytes.HasSuffix(text, []byte("   ")):
			full[lineShape(text)] = true
			if rest == width && bytes.IndexByte(next, ' ') < 0 {
				continue // the middle of one long line, such as expvar's
			}
			if count++; rest > 0 && rest < width && !areTableRows(text, next) {
				followed++
			}
		case columns < width && columns >= width-3:
			near[lineShape(text)] = true
		}
	}
	if len(full) < 3 || len(full) <= len(near) || followed == 0 || 2*followed < count {
		return 0
	}
	return width
}

// areTableRows reports whether two lines are rows of one table: their first fields end in the same columns.
func areTableRows(a, b []byte) bool {
	const fields = 4
	ended := 0
	for i := 1; i < min(len(a), len(b)) && ended < fields; i++ {
		endsA, endsB := a[i] == ' ' && a[i-1] != ' ', b[i] == ' ' && b[i-1] != ' '
		if endsA != endsB {
			return false
		}
		if endsA {
			ended++
		}
	}
	return ended == fields
}

// lineShape is a line without its figures and its padding.
func lineShape(text []byte) string {
	return string(bytes.Map(func(r rune) rune {
		if r <= ' ' || '0' <= r && r <= '9' || 'a' <= r && r <= 'f' || r == '.' {
			return -1
		}
		return r
	}, text))
}

func columnsOf(text []byte) (columns int) {
	for _, c := range text {
		switch {
		case c == '\t':
			columns += 8 - columns%8
		case c >= ' ' && utf8.RuneStart(c):
			columns++
		}
	}
	return columns
}

// A wrappedJoiner puts back together the lines that a terminal has wrapped.
type wrappedJoiner struct {
	emit  func([]byte, evidence.Origin)
	width int
	held  []byte
	at    evidence.Origin
}

func (j *wrappedJoiner) line(text []byte, at evidence.Origin) {
	if len(j.held) == 0 {
		j.at = at
	} else if isWholeLine(j.held, text) {
		j.flush()
		j.at = at
	}
	if j.held = append(j.held, bytes.TrimSuffix(text, []byte("\r"))...); columnsOf(text) != j.width || len(j.held) > MaxLine/2 {
		j.emit(j.held, j.at)
		j.held = j.held[:0]
	}
}

// isWholeLine tells a line that only happens to fill the width, by the next one's starting as it does, or as a frame does.
func isWholeLine(held, next []byte) bool {
	const alike = 3
	return len(next) == 0 || len(next) >= alike && bytes.HasPrefix(held, next[:alike]) && next[0] != ' ' ||
		held[0] != '#' && next[0] == '\t' || bytes.HasPrefix(next, []byte("#\t")) || areTableRows(held, next)
}

func (j *wrappedJoiner) flush() {
	if len(j.held) > 0 {
		j.emit(j.held, j.at)
		j.held = j.held[:0]
	}
}
