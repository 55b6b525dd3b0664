package input

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/headroom/headroom/cmd/internal/doctor/formats"
	"github.com/headroom/headroom/cmd/internal/ui/htmlpage"
)

var (
	errNesting  = fmt.Errorf("it is packed more than %d layers deep", MaxNesting)
	errUnpacked = fmt.Errorf("it decompresses to more than %d GiB", MaxUnpacked>>30)
	errRatio    = fmt.Errorf("it decompresses to more than %d times its size", MaxRatio)
)

// A sizeBudget counts the bytes of a file, and all that its layers of compression make of them.
type sizeBudget struct{ packed, unpacked int64 }

func (s sizeBudget) check() error {
	switch {
	case s.unpacked > MaxUnpacked:
		return errUnpacked
	case s.unpacked > 16<<20 && s.unpacked/MaxRatio > s.packed:
		return errRatio
	}
	return nil
}

// A meter counts what is read, and stops once the budget is spent or the context ends.
// It repeats an error, since a buffered reader forgets the one that a peek has met.
type meter struct {
	in    *reader
	r     io.Reader
	count *int64
	err   error
}

func (m *meter) Read(p []byte) (n int, _ error) {
	if m.err == nil {
		m.err = m.in.halted()
	}
	if m.err == nil {
		n, m.err = m.r.Read(p)
		*m.count += int64(n)
	}
	return n, m.err
}

func (in *reader) halted() error {
	if err := in.ctx.Err(); err != nil {
		return err
	}
	return in.budget.check()
}

func (in *reader) unpacking(r io.Reader) io.Reader {
	return &meter{in: in, r: r, count: &in.budget.unpacked}
}

// stream reads one file, pipe or response, with a budget of its own.
func (in *reader) stream(name string, r io.Reader) {
	in.budget = sizeBudget{}
	if f, size, ok := seekableZip(r); ok {
		if err := in.zip(name, f, size, 0); err != nil {
			in.skip(name, err)
		}
		return
	}
	in.content(name, &meter{in: in, r: r, count: &in.budget.packed}, 0)
}

// seekableZip reports whether r is a zip that can be read in place.
func seekableZip(r io.Reader) (f *os.File, size int64, ok bool) {
	if f, ok = r.(*os.File); !ok {
		return nil, 0, false
	}
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil, 0, false
	}
	start := make([]byte, 4)
	_, err = f.ReadAt(start, 0)
	return f, info.Size(), err == nil && isZip(start)
}

// content reads r as whatever its first bytes show it to be.
func (in *reader) content(name string, r io.Reader, depth int) {
	if err := in.dispatch(name, bufio.NewReader(r), depth); err != nil {
		in.skip(name, err)
	}
}

func (in *reader) dispatch(name string, r *bufio.Reader, depth int) error {
	start, err := r.Peek(formats.SniffLen)
	switch {
	case depth > MaxNesting:
		return errNesting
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
	case isZip(start):
		return in.heldZip(name, r, depth)
	case isTar(start):
		return in.tar(name, r, depth)
	}
	if htmlpage.Matches(start) { // it quotes a verdict and its fix, which would pass for prose about the program
		return errors.New("it is a page that headroom wrote, and not evidence")
	}
	formats.Read(in.facts, name, r, in.taken)
	return nil
}
