package probe

import (
	"bufio"
	"bytes"
	"io"
	"strconv"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel/kernelfile"
)

// Go reserves its heap in aligned arenas, one after the other, far from where the kernel puts anything else. Since
// Go 1.26 the address is random, so that shape is all there is to know it by. glibc's arenas have the same size, but lie
// among other mappings.
const (
	arenaSize = 64 * bytesize.MiB
	arenaGap  = 4 * bytesize.GiB
)

// arenas are Go's heap and stacks in one process.
type arenas struct {
	found    bool
	resident int64
	writable int64 // the most that the heap has ever spanned
	others   int64 // anonymous memory that is resident elsewhere
}

// native returns the memory outside Go. The runtime keeps its own books outside the arenas, and does not give them back.
func (a arenas) native() int64 { return max(a.others-3*bytesize.MiB-a.writable/24, 0) }

// A run is mappings with no hole between them.
type run struct {
	start, end         uint64
	resident, writable int64
	named, apart       bool
}

// readArenas reads /proc/PID/smaps as a stream.
func readArenas(smaps io.Reader) (a arenas, err error) {
	var current run
	finish := func(next uint64) {
		r := current
		aligned := r.start%arenaSize == 0 && r.end%arenaSize == 0
		if r.writable > 0 && !r.named && aligned && r.apart && next-r.end >= arenaGap {
			a.found, a.resident, a.writable = true, add(a.resident, r.resident), add(a.writable, r.writable)
		} else {
			a.others = add(a.others, r.resident)
		}
	}
	anonymous := [...]kernelfile.Field{{Key: "Anonymous"}}
	lines := bufio.NewScanner(smaps)
	for lines.Scan() {
		line := lines.Bytes()
		if bytes.HasPrefix(line, []byte("Anonymous:")) && kernelfile.Scan(line, anonymous[:]) == nil {
			current.resident = add(current.resident, anonymous[0].Value)
			continue
		}
		m, ok := parseMapping(line)
		if !ok {
			continue
		}
		if m.start != current.end {
			finish(m.start)
			current = run{start: m.start, apart: m.start-current.end >= arenaGap}
		}
		current.end, current.named, current.writable = m.end, current.named || m.named, add(current.writable, m.writable)
	}
	finish(1<<64 - 1)
	return a, lines.Err()
}

func add(a, b int64) int64 { return min(a+b, kernelfile.MaxFigure) }

// parseMapping reads a line like "c000000000-c000400000 rw-p 00000000 00:00 0   [anon: Go: heap]".
func parseMapping(line []byte) (m run, ok bool) {
	if len(line) == 0 || line[0] >= 'A' && line[0] <= 'Z' {
		return m, false
	}
	fields := bytes.Fields(line)
	if len(fields) < 5 {
		return m, false
	}
	from, to, _ := bytes.Cut(fields[0], []byte("-"))
	start, startErr := strconv.ParseUint(string(from), 16, 64)
	end, endErr := strconv.ParseUint(string(to), 16, 64)
	if startErr != nil || endErr != nil || end < start {
		return m, false
	}
	m = run{start: start, end: end, named: len(fields) > 5 && !bytes.Contains(line, []byte("[anon: Go: "))}
	if bytes.HasPrefix(fields[1], []byte("rw")) {
		m.writable = int64(min(end-start, kernelfile.MaxFigure))
	}
	return m, true
}
