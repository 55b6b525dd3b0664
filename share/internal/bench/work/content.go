package work

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
)

// period is prime, so that no chunk or page in the wrong place can look right.
const period = 1_000_003

var pattern = sync.OnceValue(func() []byte {
	data := make([]byte, period)
	rand.NewChaCha8([32]byte{}).Read(data)
	return data
})

// A File is content that no page-sized compressor can shrink, and that costs the client only a copy to make or check.
type File struct {
	Seed, Size int64
	ID         string // once it is uploaded
}

// Name tells the content, so that any file found on a server can be checked.
func (f File) Name() string { return fmt.Sprintf("%d-%d.bin", f.Seed, f.Size) }

func fileNamed(id, name string) (File, error) {
	f := File{ID: id}
	_, err := fmt.Sscanf(name, "%d-%d.bin", &f.Seed, &f.Size)
	return f, err
}

// at returns some of the bytes from offset on.
func (f File) at(offset int64) []byte {
	data := pattern()[(f.Seed*7919+offset)%period:]
	return data[:min(int64(len(data)), f.Size-offset)]
}

type fileReader struct {
	file   File
	offset int64
}

func (r *fileReader) Read(p []byte) (int, error) {
	if r.offset == r.file.Size {
		return 0, io.EOF
	}
	n := copy(p, r.file.at(r.offset))
	r.offset += int64(n)
	return n, nil
}

// A checker compares what is written to it with a file, byte for byte.
type checker struct {
	file   File
	offset int64
}

func (c *checker) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		want := c.file.at(c.offset)
		n := min(len(want), len(rest))
		if n == 0 || !bytes.Equal(want[:n], rest[:n]) {
			return 0, fmt.Errorf("%s differs at or after byte %d", c.file.Name(), c.offset)
		}
		c.offset, rest = c.offset+int64(n), rest[n:]
	}
	return len(p), nil
}
