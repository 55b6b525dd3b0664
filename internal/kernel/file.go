package kernel

import (
	"bytes"
	"fmt"
	"io/fs"
	"strings"
	"sync"
)

// MaxSize is the largest file that is read. The mount table of a busy Kubernetes node has a few MiB.
const MaxSize = 32 << 20

// A File stays open, so it can be read after the process has run out of descriptors or changed its root.
// It is not safe for concurrent use.
type File struct {
	handle handle
	path   string
	buffer []byte
	paged  bool // it is a table that the kernel gives out a page at a time, so a short read is not its end
}

// Open opens the file at path.
func Open(path string) (*File, error) {
	h, err := openHandle(path)
	if err != nil {
		return nil, err
	}
	return &File{handle: h, path: path}, nil
}

// buffers serve readOnce, since a tree of processes is read many times a second by a wrapper that shares its limit.
var buffers = sync.Pool{New: func() any { return new([4 << 10]byte) }}

// readOnce hands use the text of the file at path, which is valid only during the call.
func readOnce(path string, paged bool, use func(text []byte) error) error {
	h, err := openHandle(path)
	if err != nil {
		return err
	}
	buffer := buffers.Get().(*[4 << 10]byte)
	defer buffers.Put(buffer)
	file := File{handle: h, path: path, buffer: buffer[:], paged: paged}
	defer file.Close()
	return file.parse(use)
}

// Words returns the words of a file, such as a cgroup's list of controllers. One that cannot be read has none.
func Words(path string) (words []string) {
	_ = readOnce(path, true, func(text []byte) error {
		words = strings.Fields(string(text))
		return nil
	})
	return words
}

// Path returns the path that the file was opened with.
func (f *File) Path() string { return f.path }

// Read returns the file's present text, without a byte order mark. The text is valid until the next Read.
func (f *File) Read() ([]byte, error) {
	for size := 0; ; {
		if size >= MaxSize {
			return nil, fmt.Errorf("%s has %d MiB or more, too much for a file of the kernel's", f.path, MaxSize>>20)
		}
		if size == len(f.buffer) {
			grown := make([]byte, min(max(2*size, 2048), MaxSize))
			copy(grown, f.buffer)
			f.buffer = grown
		}
		n, err := f.handle.readAt(f.buffer[size:], int64(size))
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: f.path, Err: err}
		}
		if size += n; n == 0 || !f.paged && size < len(f.buffer) {
			return tidy(f.buffer[:size]), nil
		}
	}
}

// tidy undoes what an editor may have done to a copy: a byte order mark, or lines that end in a bare CR.
func tidy(text []byte) []byte {
	if bytes.IndexByte(text, '\n') < 0 {
		for i, c := range text {
			if c == '\r' {
				text[i] = '\n'
			}
		}
	}
	return bytes.TrimPrefix(text, []byte("\ufeff"))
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

// parse hands use the file's present text, and names the file in its error.
func (f *File) parse(use func(text []byte) error) error {
	text, err := f.Read()
	if err != nil {
		return err
	}
	if err := use(text); err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	return nil
}

// fields reads a file of "key value" lines into fields, as Scan does.
func (f *File) fields(fields []Field) error {
	return f.parse(func(text []byte) error { return Scan(text, fields) })
}

// Close closes the file. It does nothing for a nil File, which stands for one that this kernel lacks.
func (f *File) Close() {
	if f != nil {
		f.handle.close()
	}
}
