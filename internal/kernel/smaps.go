package kernel

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"os"
)

// A Region is a run of mappings with no hole between them. Sizes are in bytes.
type Region struct {
	Start, End          uint64
	GapBefore, GapAfter uint64 // to the next mapping on either side
	Anonymous           int64  // resident
	Writable            int64  // whether resident or not
	Named               bool   // it maps a file, or has a name that the Go runtime did not give it
}

// Regions calls yield for each region in "smaps", or in "maps", which is cheap but tells nothing of what is resident.
func (p Proc) Regions(name string, yield func(Region) bool) error {
	file, err := os.Open(p.Path(name))
	if err != nil {
		return err
	}
	defer file.Close()
	return scanRegions(bufio.NewReader(file), yield)
}

// Smaps keeps /proc/PID/smaps open.
type Smaps struct {
	file  *os.File
	lines *bufio.Reader
}

// OpenSmaps opens the process's smaps.
func (p Proc) OpenSmaps() (*Smaps, error) {
	file, err := os.Open(p.Path("smaps"))
	if err != nil {
		return nil, err
	}
	// A small buffer, so that the kernel walks little beyond what we ask for.
	return &Smaps{file: file, lines: bufio.NewReaderSize(file, 512)}, nil
}

// AnonymousAround returns the resident anonymous memory of the region that holds address, or 0 if it cannot tell.
// It does not allocate, and takes time in proportion to the memory in and below that region.
func (s *Smaps) AnonymousAround(address uint64) (resident int64) {
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return 0
	}
	s.lines.Reset(s.file)
	_ = scanRegions(s.lines, func(r Region) bool { // after an error it yields nothing more
		if r.Start <= address && address < r.End {
			resident = r.Anonymous
		}
		return r.End <= address
	})
	return resident
}

// Close closes the file. It does nothing for nil.
func (s *Smaps) Close() {
	if s != nil {
		_ = s.file.Close() // nothing was written, so nothing can be lost
	}
}

// scanRegions reads a stream, since a process can have tens of thousands of mappings.
func scanRegions(lines *bufio.Reader, yield func(Region) bool) error {
	var r Region
	anonymous := [...]Field{{Key: "Anonymous"}}
	for inLongLine, repeated := false, false; ; {
		line, err := lines.ReadSlice('\n')
		continues := inLongLine
		switch inLongLine = err == bufio.ErrBufferFull; {
		case err == io.EOF:
			if r.GapAfter = math.MaxUint64 - r.End; r.End > 0 {
				yield(r)
			}
			return nil
		case err != nil && !inLongLine:
			return err
		case continues:
			continue
		}
		if !repeated && bytes.HasPrefix(line, []byte("Anonymous:")) && Scan(line, anonymous[:]) == nil {
			r.Anonymous = min(r.Anonymous+anonymous[0].Value, MaxFigure)
		} else if m, ok := parseMapping(line); ok {
			// A mapping that grows between two reads of the file is listed again, from its start.
			if repeated = m.Start < r.End && m.End > r.End; repeated {
				m.Writable = min(m.Writable, int64(min(m.End-r.End, MaxFigure)))
			} else if m.Start != r.End {
				if r.GapAfter = m.Start - r.End; r.End > 0 && !yield(r) {
					return nil
				}
				r = Region{Start: m.Start, GapBefore: r.GapAfter}
			}
			r.End, r.Named, r.Writable = m.End, r.Named || m.Named, min(r.Writable+m.Writable, MaxFigure)
		}
	}
}

// parseMapping reads a line like "c000000000-c000400000 rw-p 00000000 00:00 0   [anon: Go: heap]".
func parseMapping(line []byte) (m Region, ok bool) {
	addresses, rest, _ := bytes.Cut(line, []byte(" "))
	from, to, _ := bytes.Cut(addresses, []byte("-"))
	start, startOK := parseHex(from)
	end, endOK := parseHex(to)
	if !startOK || !endOK || end < start {
		return m, false
	}
	m = Region{Start: start, End: end}
	if bytes.HasPrefix(rest, []byte("rw")) {
		m.Writable = int64(min(end-start, MaxFigure))
	}
	for range 4 { // permissions, offset, device and inode
		_, rest, _ = bytes.Cut(rest, []byte(" "))
	}
	name := bytes.TrimSpace(rest)
	m.Named = len(name) > 0 && !bytes.HasPrefix(name, []byte("[anon: Go: "))
	return m, true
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
