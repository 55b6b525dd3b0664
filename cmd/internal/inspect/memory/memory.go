// Package memory reads another process's memory, and can pause the process meanwhile. It never writes.
package memory

import (
	"encoding/binary"
	"io"
	"math"
	"os"
)

// A Reader is an address space of a 64-bit little-endian machine.
type Reader interface {
	// Read copies from addr into p, and returns how many bytes were there to copy.
	Read(addr uint64, p []byte) int
}

// A File is an open /proc/PID/mem. The kernel binds it to one address space, so it never reads a later owner of the PID.
type File struct {
	file *os.File
	gone bool

	allow   func(bytes int64) bool // see Ration
	unasked int                    // roughly the bytes read since it was asked
	refused bool
}

// Open opens the mem file at path.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &File{file: file}, nil
}

// From takes over a mem file that is open already.
func From(file *os.File) *File { return &File{file: file} }

// Read implements [Reader].
func (f *File) Read(addr uint64, p []byte) int {
	if !f.mayRead(len(p)) || addr > math.MaxInt64/2 {
		return 0
	}
	n, err := f.file.ReadAt(p, int64(addr))
	f.gone = f.gone || err == io.EOF // an address that is not mapped gives EIO
	return n
}

func (f *File) mayRead(bytes int) bool {
	if f.unasked += bytes + 1024; f.unasked > 128<<10 {
		f.Ask(0)
	}
	return !f.refused
}

// ShareRation puts the reads of another file, such as the executable, under the same ration.
func (f *File) ShareRation(other io.ReaderAt) io.ReaderAt { return rationed{f, other} }

type rationed struct {
	by   *File
	file io.ReaderAt
}

func (r rationed) ReadAt(p []byte, offset int64) (int, error) {
	if !r.by.mayRead(len(p)) {
		return 0, io.ErrUnexpectedEOF
	}
	return r.file.ReadAt(p, offset)
}

// Ration has reads ask allow now and then. What a reader allocates follows from what it reads, so once allow has refused,
// they find nothing.
func (f *File) Ration(allow func(bytes int64) bool) { f.allow, f.refused = allow, false }

// Ask reports whether the ration lets the reader allocate so much at once.
func (f *File) Ask(bytes int64) bool {
	f.unasked, f.refused = 0, f.refused || f.allow != nil && !f.allow(bytes)
	return !f.refused
}

// MayTake is [File.Ask] for any reader.
func MayTake(r Reader, bytes int) bool {
	f, ok := r.(*File)
	return !ok || f.Ask(int64(bytes))
}

// Refused reports whether the ration has run out.
func (f *File) Refused() bool { return f.refused }

// Gone reports whether a read has found that the process exited or called exec.
func (f *File) Gone() bool { return f.gone }

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// Bytes is memory that was read.
type Bytes []byte

// Uint returns the integer of 1, 2, 4 or 8 bytes at an offset, or 0 if that is out of range.
func (b Bytes) Uint(offset, size uint64) uint64 {
	if offset >= uint64(len(b)) || size > uint64(len(b))-offset {
		return 0
	}
	switch size {
	case 1:
		return uint64(b[offset])
	case 2:
		return uint64(binary.LittleEndian.Uint16(b[offset:]))
	case 4:
		return uint64(binary.LittleEndian.Uint32(b[offset:]))
	case 8:
		return binary.LittleEndian.Uint64(b[offset:])
	}
	return 0
}

// Word returns the i'th word, or 0 if that is out of range.
func (b Bytes) Word(i int) uint64 { return b.Uint(uint64(i)*8, 8) }

// Fill reads all of p, with zeros for what is not there, and reports whether all was.
func Fill(r Reader, addr uint64, p []byte) bool {
	n := r.Read(addr, p)
	clear(p[n:])
	return n == len(p)
}

// Copy returns size bytes, or as many as are there. It allocates in step with what it finds, so size need not be trusted.
func Copy(r Reader, addr, size uint64) Bytes {
	var all []byte
	for uint64(len(all)) < size {
		have := len(all)
		all = append(all, make([]byte, min(size-uint64(have), uint64(max(have, 1<<20))))...)
		if n := r.Read(addr+uint64(have), all[have:]); have+n < len(all) {
			return all[:have+n]
		}
	}
	return all
}
