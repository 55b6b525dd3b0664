package evidence

import (
	"bytes"
	"regexp"
	"strconv"

	"github.com/headroom/headroom/internal/bytesize"
)

func init() { textFormats = append(textFormats, textFormat{"pmap -x", openPmap}) }

var (
	pmapRow   = regexp.MustCompile(`^([0-9a-f]{16})\s+(\d+)\s+(\d+)\s+\d+\s+[-r][-w][-x]\S+\s+(.*)`)
	pmapTotal = regexp.MustCompile(`^total kB\s+(\d+)\s+(\d+)\s+(\d+)$`)
)

// pmap adds up a process's mappings. A paste is often only the largest, so the total counts if it is there.
type pmap struct {
	facts   *Facts
	process Process
	found   bool
}

func openPmap(facts *Facts) parser { return &pmap{facts: facts} }

func (p *pmap) line(l *line) {
	text := sysTrim(l.text)
	if !bytes.HasPrefix(text, []byte("0000")) && !bytes.HasPrefix(text, []byte("total kB")) {
		return
	}
	size := func(text []byte) Figure { return sysCount(string(text), bytesize.KiB, l.at) }
	if m := pmapTotal.FindSubmatch(text); m != nil {
		p.process.Snapshot, p.process.Virtual, p.process.Resident = Snapshot{l.at, l.time}, size(m[1]), size(m[2])
		p.end()
		return
	}
	m := pmapRow.FindSubmatch(text)
	if m == nil {
		return
	}
	process, resident := &p.process, size(m[3])
	process.Snapshot = Snapshot{l.at, l.time}
	process.Virtual, process.Resident = sysSum(process.Virtual, size(m[2])), sysSum(process.Resident, resident)
	if !bytes.HasPrefix(m[4], []byte("[")) {
		process.File = sysSum(process.File, resident)
	} else if address, _ := strconv.ParseUint(string(m[1]), 16, 64); smapsInGoHeap(address) || bytes.Contains(m[4], []byte("Go: heap")) {
		process.GoHeap = sysSum(process.GoHeap, resident)
	}
}

func (p *pmap) end() bool {
	if process := p.process; process.Resident.Known {
		if process.File.Known {
			process.Anonymous = sysLess(process.Resident, process.File)
		}
		p.facts.Processes, p.found = sysAppend(p.facts.Processes, process), true
	}
	p.process = Process{}
	return p.found
}
