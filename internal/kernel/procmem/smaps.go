package procmem

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/headroom/headroom/internal/kernel/kernelfile"
)

// Smaps reads /proc/PID/smaps as a stream, since a process can have tens of thousands of mappings.
type Smaps struct {
	file  *os.File
	lines *bufio.Reader
}

// OpenSmaps opens the smaps file at path.
func OpenSmaps(path string) (*Smaps, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	// A small buffer, so that the kernel walks little beyond what we ask for.
	return &Smaps{file: file, lines: bufio.NewReaderSize(file, 512)}, nil
}

// ResidentAround returns the resident anonymous memory in the unbroken run of mappings that holds address.
// It does not allocate, and takes time in proportion to the memory in and below that run.
func (s *Smaps) ResidentAround(address uint64) (resident int64, ok bool) {
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return 0, false
	}
	s.lines.Reset(s.file)
	return residentAround(s.lines, address)
}

// Close closes the file. It does nothing for nil.
func (s *Smaps) Close() {
	if s != nil {
		_ = s.file.Close() // nothing was written, so nothing can be lost
	}
}

func residentAround(lines *bufio.Reader, address uint64) (resident int64, ok bool) {
	var runEnd uint64
	var holdsAddress, counted, inLongLine bool
	field := [...]kernelfile.Field{{Key: "Anonymous"}}
	for {
		line, err := lines.ReadSlice('\n')
		continues := inLongLine
		inLongLine = errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !inLongLine {
			return resident, holdsAddress && counted && errors.Is(err, io.EOF)
		}
		if continues {
			continue
		}
		if start, end, isMapping := parseRange(line); isMapping {
			if start != runEnd {
				if holdsAddress {
					return resident, counted
				}
				resident = 0
			}
			runEnd, holdsAddress = end, holdsAddress || start <= address && address < end
		} else if kernelfile.Scan(line, field[:]) == nil && field[0].Found {
			resident, counted = min(resident+field[0].Value, kernelfile.MaxFigure), true
		}
	}
}

// parseRange reads the addresses at the start of a line like "c000000000-c000400000 rw-p ...".
func parseRange(line []byte) (start, end uint64, ok bool) {
	addresses, _, _ := bytes.Cut(line, []byte(" "))
	from, to, _ := bytes.Cut(addresses, []byte("-"))
	start, startOK := parseHex(from)
	end, endOK := parseHex(to)
	return start, end, startOK && endOK
}

// parseHex stands in for strconv, whose errors allocate.
func parseHex(text []byte) (number uint64, ok bool) {
	for _, c := range text {
		digit := bytes.IndexByte([]byte("0123456789abcdef"), c)
		if digit < 0 {
			return 0, false
		}
		number = number<<4 | uint64(digit)
	}
	return number, len(text) > 0 && len(text) <= 16
}
