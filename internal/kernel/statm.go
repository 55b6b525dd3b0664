package kernel

import (
	"bytes"
	"os"
	"strconv"
)

// A Statm is the cheapest way to follow a process's memory. It never reads a later owner of the PID, and is safe for
// concurrent use.
type Statm struct{ file *os.File }

// OpenStatm opens a process's statm.
func (p Proc) OpenStatm() (*Statm, error) {
	file, err := os.Open(p.Path("statm"))
	if err != nil {
		return nil, err
	}
	return &Statm{file}, nil
}

// Anonymous returns the bytes that [Status] has under that name, or 0 if the process has ended.
func (s *Statm) Anonymous() int64 {
	var text [160]byte
	n, _ := s.file.ReadAt(text[:], 0) // which always meets the end
	var pages [3]int64                // mapped, resident, and resident but not anonymous
	rest := text[:n]
	for i := range pages {
		var word []byte
		word, rest, _ = bytes.Cut(rest, []byte{' '})
		pages[i], _ = strconv.ParseInt(string(word), 10, 40)
	}
	return max(pages[1]-pages[2], 0) * int64(os.Getpagesize())
}

// Close closes the file.
func (s *Statm) Close() error { return s.file.Close() }
