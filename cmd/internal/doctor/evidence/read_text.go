package evidence

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
)

// text shows every line of r, unwrapped, to a parser of each format.
func (in *input) text(name string, r io.Reader) {
	var all inputParsers
	for _, format := range textFormats {
		all.open(format, in.facts)
	}
	mender := tornMender{emit: all.line}
	wrapping := unwrapper{emit: mender.line, taken: in.taken}
	if in.lines == nil {
		in.lines = make([]byte, 64<<10)
	}
	watched := &inputMeter{in: in, r: r, count: new(int64)}
	split := inputSplitter{failed: func() bool { return watched.err != io.EOF }}
	buffered := bufio.NewReaderSize(watched, wrappedSample)
	sample, _ := buffered.Peek(wrappedSample) // watched repeats any error
	each, joiner := wrapping.line, wrappedJoiner{emit: wrapping.line, width: wrappedWidth(sample)}
	if joiner.width > 0 {
		each = joiner.line
	}
	scanner := bufio.NewScanner(buffered)
	scanner.Buffer(in.lines, MaxLine+2) // and a line's end
	scanner.Split(split.next)
	for scanner.Scan() {
		each(scanner.Bytes(), Origin{name, split.number})
	}
	joiner.flush()
	wrapping.flush()
	mender.flush()

	source := Source{Name: name, Formats: all.end()}
	problems := all.problems
	if err := scanner.Err(); err != nil {
		problems = append(problems, inputProblem(err))
	}
	if split.long+wrapping.long > 0 {
		problems = append(problems, fmt.Sprintf("it has lines of more than %d MiB", MaxLine>>20))
	}
	if len(problems) == 0 && len(source.Formats) == 0 {
		problems = append(problems, errInputUnknown.Error())
	}
	source.Problem = strings.Join(problems, "; ")
	in.facts.Sources = append(in.facts.Sources, source)
}

// An inputSplitter cuts lines at LF, or at CR in text that has no LF, and passes over those that are too long.
type inputSplitter struct {
	failed   func() bool // whether the text ended in an error
	number   int
	long     int
	skipping bool
	end      byte
}

func (s *inputSplitter) next(data []byte, atEOF bool) (advance int, text []byte, _ error) {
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

// inputParsers are the parsers of one source. One that panics is dropped, and the others go on.
type inputParsers struct {
	parsers  []parser
	names    []string
	problems []string
	blanks   int // in a row
}

func (all *inputParsers) open(format textFormat, facts *Facts) {
	all.contain(format.name, func() {
		all.parsers = append(all.parsers, format.open(facts))
		all.names = append(all.names, format.name)
	})
}

func (all *inputParsers) contain(name string, call func()) {
	if err := inputContain(name, call); err != nil {
		all.problems = append(all.problems, err.Error())
	}
}

func (all *inputParsers) line(l *line) {
	// No format counts blank lines this far, and a flood of them would be slow for its size.
	if len(l.text) > 0 {
		all.blanks = 0
	} else if all.blanks++; all.blanks > 16 {
		return
	}
	for next := 0; next < len(all.parsers); {
		next = all.lineFrom(next, l)
	}
}

// lineFrom shows l to the parsers from next on, under one deferred call, and returns where to resume.
func (all *inputParsers) lineFrom(from int, l *line) (next int) {
	defer func() {
		if next < len(all.parsers) && recover() != nil {
			all.problems = append(all.problems, inputParserFailure(all.names[next]).Error())
			all.parsers = slices.Delete(all.parsers, next, next+1)
			all.names = slices.Delete(all.names, next, next+1)
		}
	}()
	for next = from; next < len(all.parsers); next++ {
		all.parsers[next].line(l)
	}
	return next
}

func (all *inputParsers) end() (found []string) {
	for i, p := range all.parsers {
		all.contain(all.names[i], func() {
			if p.end() && !slices.Contains(found, all.names[i]) {
				found = append(found, all.names[i])
			}
		})
	}
	return found
}
