// Package kernelfile reads the small text files of /proc and of cgroups again and again, without allocating.
package kernelfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// MaxSize is the largest file that is read. The mount table of a busy Kubernetes node has a few MiB.
const MaxSize = 32 << 20

// A File stays open, so it can be read after the process has run out of descriptors or changed its root.
// It is not safe for concurrent use.
type File struct {
	file   *os.File
	buffer []byte
}

// Open opens the regular file at path.
func Open(path string) (*File, error) {
	// Checked first because opening a named pipe would block.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &File{file: file, buffer: make([]byte, 64)}, nil
}

// ReadOnce returns the text of the file at path.
func ReadOnce(path string) (string, error) {
	file, err := Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := file.Read()
	return string(text), err
}

// Path returns the path that the file was opened with.
func (f *File) Path() string { return f.file.Name() }

// Read returns the file's present text, without a byte order mark. The text is valid until the next Read.
func (f *File) Read() ([]byte, error) {
	size := 0
	for {
		n, err := f.file.ReadAt(f.buffer[size:], int64(size))
		size += n
		switch {
		case errors.Is(err, io.EOF):
			return bytes.TrimPrefix(f.buffer[:size], []byte("\ufeff")), nil
		case err != nil:
			return nil, err
		case size >= MaxSize:
			return nil, fmt.Errorf("%s has %d MiB or more, too much for a file of the kernel's", f.Path(), MaxSize>>20)
		}
		grown := make([]byte, min(4*size, MaxSize))
		copy(grown, f.buffer)
		f.buffer = grown
	}
}

// Number reads a file that holds one number, or "max".
func (f *File) Number() (int64, error) {
	text, err := f.Read()
	if err != nil {
		return 0, err
	}
	number, ok := ParseNumber(text)
	if !ok {
		return 0, fmt.Errorf("%s holds %.40q, where a number of bytes or \"max\" belongs", f.Path(), bytes.TrimSpace(text))
	}
	return number, nil
}

// Fields reads a file of "key value" lines into fields, as Scan does.
func (f *File) Fields(fields []Field) error {
	text, err := f.Read()
	if err != nil {
		return err
	}
	if err := Scan(text, fields); err != nil {
		return fmt.Errorf("%s: %w", f.Path(), err)
	}
	return nil
}

// Close closes the file. It does nothing for a nil File, which stands for one that this kernel lacks.
func (f *File) Close() {
	if f != nil {
		_ = f.file.Close() // nothing was written, so nothing can be lost
	}
}
