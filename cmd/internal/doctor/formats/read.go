package formats

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
)

// SniffLen is the number of bytes by which content is recognised.
const SniffLen = 512

// ErrUnknown is the problem of a source in which no parser found anything.
var ErrUnknown = errors.New("it holds no known format")

// Read adds to facts those of one source that is not packed, and the source itself.
// taken is when it was sampled, or zero. r must repeat an error that it has returned.
func Read(facts *evidence.Facts, name string, r *bufio.Reader, taken time.Time) {
	heaps, dumps := len(facts.Heaps), len(facts.Goroutines)
	defer func() {
		if len(facts.Heaps) > heaps || len(facts.Goroutines) > dumps {
			facts.Heaps, facts.Goroutines = thinProfiles(facts.Heaps, heapCost), thinProfiles(facts.Goroutines, dumpCost)
		}
	}()
	start, _ := r.Peek(SniffLen)
	for _, format := range binaryFormats {
		var matches bool
		if recovering(format.name, func() { matches = format.matches(start) }) == nil && matches {
			facts.Sources = append(facts.Sources, readBinary(facts, name, format, r))
			return
		}
	}
	facts.Sources = append(facts.Sources, readText(facts, name, r, taken))
}

// ReadText returns the facts of text, as if it were the only file and had that name.
func ReadText(name, text string) *evidence.Facts {
	facts := new(evidence.Facts)
	Read(facts, name, bufio.NewReader(strings.NewReader(text)), time.Time{})
	facts.Reconcile()
	return facts
}

func readBinary(facts *evidence.Facts, name string, format binaryFormat, r io.Reader) evidence.Source {
	before := facts.Mark()
	var err error
	if failure := recovering(format.name, func() { err = format.read(facts, name, r) }); failure != nil {
		err = failure
	}
	source := evidence.Source{Name: name}
	if err != nil {
		source.Problem = evidence.Problem(err)
	}
	if err == nil || !slices.Equal(facts.Mark(), before) {
		source.Formats = []string{format.name}
	}
	return source
}

// readText shows every line of r, unwrapped, to a parser of each format.
func readText(facts *evidence.Facts, name string, r io.Reader, taken time.Time) evidence.Source {
	var all parserSet
	for _, format := range textFormats {
		all.open(format, facts)
	}
	rejoined := deinterleaver{emit: all.line}
	long, err := unwrap.Lines(name, r, taken, rejoined.line)
	rejoined.flush()

	source := evidence.Source{Name: name, Formats: all.end()}
	problems := all.problems
	if err != nil {
		problems = append(problems, evidence.Problem(err))
	}
	if long > 0 {
		problems = append(problems, fmt.Sprintf("it has lines of more than %d MiB", unwrap.MaxLine>>20))
	}
	if len(problems) == 0 && len(source.Formats) == 0 {
		problems = append(problems, ErrUnknown.Error())
	}
	source.Problem = strings.Join(problems, "; ")
	return source
}

// A parserSet is the parsers of one source. One that panics is dropped, and the others go on.
type parserSet struct {
	parsers  []parser
	names    []string
	problems []string
	blanks   int // in a row
}

func (all *parserSet) open(format textFormat, facts *evidence.Facts) {
	all.contain(format.name, func() {
		all.parsers = append(all.parsers, format.open(facts))
		all.names = append(all.names, format.name)
	})
}

func (all *parserSet) contain(name string, call func()) {
	if err := recovering(name, call); err != nil {
		all.problems = append(all.problems, err.Error())
	}
}

func (all *parserSet) line(l *unwrap.Line) {
	// No format counts blank lines this far, and a flood of them would be slow for its size.
	if len(l.Text) > 0 {
		all.blanks = 0
	} else if all.blanks++; all.blanks > 16 {
		return
	}
	for next := 0; next < len(all.parsers); {
		next = all.lineFrom(next, l)
	}
}

// lineFrom shows l to the parsers from next on, under one deferred call, and returns where to resume.
func (all *parserSet) lineFrom(from int, l *unwrap.Line) (next int) {
	defer func() {
		if next < len(all.parsers) && recover() != nil {
			all.problems = append(all.problems, parserFailure(all.names[next]).Error())
			all.parsers = slices.Delete(all.parsers, next, next+1)
			all.names = slices.Delete(all.names, next, next+1)
		}
	}()
	for next = from; next < len(all.parsers); next++ {
		all.parsers[next].line(l)
	}
	return next
}

func (all *parserSet) end() (found []string) {
	for i, p := range all.parsers {
		all.contain(all.names[i], func() {
			if p.end() && !slices.Contains(found, all.names[i]) {
				found = append(found, all.names[i])
			}
		})
	}
	return found
}

// recovering turns a parser's panic into an error, so that the rest of the evidence is still used.
// The panic's value is left out, since it may quote a secret from the input.
func recovering(format string, call func()) (err error) {
	defer func() {
		if recover() != nil {
			err = parserFailure(format)
		}
	}()
	call()
	return nil
}

func parserFailure(format string) error {
	return fmt.Errorf("the parser of %s failed on it, which is a bug in headroom", format)
}
