package evidence

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/headroom/headroom/cmd/internal/ui/htmlpage"
)

const inputSniff = 512 // bytes by which content is recognised

var (
	errInputUnknown  = errors.New("it holds no known format")
	errInputNesting  = fmt.Errorf("it is packed more than %d layers deep", MaxNesting)
	errInputUnpacked = fmt.Errorf("it decompresses to more than %d GiB", MaxUnpacked>>30)
	errInputRatio    = fmt.Errorf("it decompresses to more than %d times its size", MaxRatio)
)

// An inputSize counts the bytes of a file, and all that its layers of compression make of them.
type inputSize struct{ packed, unpacked int64 }

func (s inputSize) check() error {
	switch {
	case s.unpacked > MaxUnpacked:
		return errInputUnpacked
	case s.unpacked > 16<<20 && s.unpacked/MaxRatio > s.packed:
		return errInputRatio
	}
	return nil
}

// An inputMeter counts what is read, and stops once the budget is spent or the context ends.
// It repeats an error, since a buffered reader forgets the one that a peek has met.
type inputMeter struct {
	in    *input
	r     io.Reader
	count *int64
	err   error
}

func (m *inputMeter) Read(p []byte) (n int, _ error) {
	if m.err == nil {
		m.err = m.in.halted()
	}
	if m.err == nil {
		n, m.err = m.r.Read(p)
		*m.count += int64(n)
	}
	return n, m.err
}

func (in *input) halted() error {
	if err := in.ctx.Err(); err != nil {
		return err
	}
	return in.budget.check()
}

func (in *input) unpacking(r io.Reader) io.Reader {
	return &inputMeter{in: in, r: r, count: &in.budget.unpacked}
}

// stream reads one file, pipe or response, with a budget of its own.
func (in *input) stream(name string, r io.Reader) {
	in.budget = inputSize{}
	if f, size, ok := inputZipFile(r); ok {
		if err := in.zip(name, f, size, 0); err != nil {
			in.skip(name, err)
		}
		return
	}
	in.content(name, &inputMeter{in: in, r: r, count: &in.budget.packed}, 0)
}

// inputZipFile reports whether r is a zip that can be read in place.
func inputZipFile(r io.Reader) (f *os.File, size int64, ok bool) {
	if f, ok = r.(*os.File); !ok {
		return nil, 0, false
	}
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil, 0, false
	}
	start := make([]byte, 4)
	_, err = f.ReadAt(start, 0)
	return f, info.Size(), err == nil && bundleIsZip(start)
}

// content reads r as whatever its first bytes show it to be.
func (in *input) content(name string, r io.Reader, depth int) {
	if err := in.dispatch(name, bufio.NewReader(r), depth); err != nil {
		in.skip(name, err)
	}
}

func (in *input) dispatch(name string, r *bufio.Reader, depth int) error {
	start, err := r.Peek(inputSniff)
	switch {
	case depth > MaxNesting:
		return errInputNesting
	case len(start) == 0 && err == io.EOF:
		return errors.New("it is empty")
	case len(start) == 0:
		return err
	case bytes.HasPrefix(start, []byte{0x1f, 0x8b}):
		unpacked, err := gzip.NewReader(r)
		if err != nil {
			return err
		}
		in.content(name, in.unpacking(unpacked), depth+1)
		return nil
	case bundleIsZip(start):
		return in.heldZip(name, r, depth)
	case bundleIsTar(start):
		return in.tar(name, r, depth)
	}
	if htmlpage.Matches(start) { // it quotes a verdict and its fix, which would pass for prose about the program
		return errors.New("it is a page that headroom wrote, and not evidence")
	}
	for _, format := range binaryFormats {
		var matches bool
		if inputContain(format.name, func() { matches = format.matches(start) }) == nil && matches {
			in.binary(name, format, r)
			return nil
		}
	}
	if order := utf16Order(start); order != nil {
		in.text(name, &utf16Reader{r: r, order: order})
		return nil
	}
	// A crash may leave a stray zero in a log; a binary file has many.
	if bytes.Count(start, []byte{0}) > len(start)/32 {
		return errInputUnknown
	}
	in.text(name, r)
	return nil
}

func (in *input) binary(name string, format binaryFormat, r io.Reader) {
	before := in.facts.lengths()
	var err error
	if failure := inputContain(format.name, func() { err = format.read(in.facts, name, r) }); failure != nil {
		err = failure
	}
	source := Source{Name: name}
	if err != nil {
		source.Problem = inputProblem(err)
	}
	if err == nil || in.facts.grewFrom(before) {
		source.Formats = []string{format.name}
	}
	in.facts.Sources = append(in.facts.Sources, source)
}

// inputContain turns a parser's panic into an error, so that the rest of the evidence is still used.
// The panic's value is left out, since it may quote a secret from the input.
func inputContain(format string, call func()) (err error) {
	defer func() {
		if recover() != nil {
			err = inputParserFailure(format)
		}
	}()
	call()
	return nil
}

func inputParserFailure(format string) error {
	return fmt.Errorf("the parser of %s failed on it, which is a bug in headroom", format)
}
