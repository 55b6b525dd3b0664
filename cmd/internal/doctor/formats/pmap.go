package formats

import (
	"bytes"
	"strconv"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
	"github.com/headroom/headroom/internal/bytesize"
)

var (
	pmapRow   = lazyregexp.New(`^([0-9a-f]{16})\s+(\d+)\s+(\d+)\s+\d+\s+[-r][-w][-x]\S+\s+(.*)`)
	pmapTotal = lazyregexp.New(`^total kB\s+(\d+)\s+(\d+)\s+(\d+)$`)
)

// pmap adds up a process's mappings. A paste is often only the largest, so the total counts if it is there.
type pmap struct {
	sink
	process evidence.Process
}

func openPmap(facts *evidence.Facts) parser { return &pmap{sink: sink{facts: facts}} }

func (p *pmap) line(l *unwrap.Line) {
	text := trim(l.Text)
	if !bytes.HasPrefix(text, []byte("0000")) && !bytes.HasPrefix(text, []byte("total kB")) {
		return
	}
	size := func(text []byte) evidence.Figure { return parseCount(string(text), bytesize.KiB, l.At) }
	if m := pmapTotal().FindSubmatch(text); m != nil {
		p.process.Snapshot, p.process.Virtual, p.process.Resident = l.Snapshot(), size(m[1]), size(m[2])
		p.end()
		return
	}
	m := pmapRow().FindSubmatch(text)
	if m == nil {
		return
	}
	process, resident := &p.process, size(m[3])
	process.Snapshot = l.Snapshot()
	process.Virtual, process.Resident = sumOf(process.Virtual, size(m[2])), sumOf(process.Resident, resident)
	if !bytes.HasPrefix(m[4], []byte("[")) {
		process.File = sumOf(process.File, resident)
	} else if address, _ := strconv.ParseUint(string(m[1]), 16, 64); smapsInGoHeap(address) || bytes.Contains(m[4], []byte("Go: heap")) {
		process.GoHeap = sumOf(process.GoHeap, resident)
	}
}

func (p *pmap) end() bool {
	if process := p.process; process.Resident.Known {
		if process.File.Known {
			process.Anonymous = minus(process.Resident, process.File)
		}
		add(&p.sink, &p.facts.Processes, process)
	}
	p.process = evidence.Process{}
	return p.found
}
