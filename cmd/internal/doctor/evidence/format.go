package evidence

import (
	"io"
	"time"
)

// A line is one line of text without its wrapping: no log prefix, colour, quote mark, trailing space or line end.
// Its indentation is kept, though tabs may have become spaces. It is valid only during the call that it is passed to.
type line struct {
	text   []byte
	at     Origin
	time   time.Time // from the log's prefix, or zero
	writer string    // the unit, pod or process that the prefix names, or ""
	deep   bool      // it is far into a log, and away from anything that a person wrote
}

// A parser is shown every line of one source, most of which are not its own. It must dismiss those in some tens of
// nanoseconds, and hold a bounded amount of memory however many there are.
type parser interface {
	line(*line)
	// end adds what is still pending to the facts, and reports whether the source had any of the format.
	end() (found bool)
}

// A textFormat is one that may be mixed with others, and with prose.
type textFormat struct {
	name string // as a person would ask for it
	open func(*Facts) parser
}

// A binaryFormat is one that fills its file.
type binaryFormat struct {
	name string
	// matches is given the first 512 bytes, after any gzip has been undone.
	matches func(start []byte) bool
	read    func(facts *Facts, source string, r io.Reader) error
}

// Each format adds itself, in its own file.
var (
	textFormats   []textFormat
	binaryFormats []binaryFormat
)
