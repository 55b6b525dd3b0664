package formats

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/internal/bytesize"
)

// procStatus reads /proc/PID/status, whole or as grep leaves it.
type procStatus struct {
	sink
	process evidence.Process
}

func openProcStatus(facts *evidence.Facts) parser { return &procStatus{sink: sink{facts: facts}} }

func (p *procStatus) line(l *unwrap.Line) {
	key, rest := procField(l.Text)
	var field *evidence.Figure
	unit := int64(bytesize.KiB)
	switch string(key) {
	case "Name":
		p.flush()
		p.process.Name = string(bytes.TrimSpace(rest[:min(len(rest), 64)]))
		return
	case "Namespace": // so the name was a pod's
		p.flush()
		return
	case "Pid":
		p.process.PID, _ = strconv.Atoi(string(bytes.TrimSpace(rest)))
		return
	case "VmSize":
		field = &p.process.Virtual
	case "VmHWM":
		field = &p.process.Peak
	case "VmRSS":
		field = &p.process.Resident
	case "RssAnon":
		field = &p.process.Anonymous
	case "RssFile":
		field = &p.process.File
	case "RssShmem":
		field = &p.process.Shared
	case "VmPTE":
		field = &p.process.PageTables
	case "VmSwap":
		field = &p.process.Swap
	case "Threads":
		field, unit = &p.process.Threads, 1
	default:
		return
	}
	figure := procFigure(rest, unit, l.At)
	if !figure.Known {
		return
	}
	if field.Known {
		name, pid := p.process.Name, p.process.PID
		p.flush()
		p.process.Name, p.process.PID = name, pid
	}
	*field = figure
	p.process.Snapshot = cmp.Or(p.process.Snapshot, l.Snapshot())
}

func (p *procStatus) flush() {
	process := p.process
	process.Resident = cmp.Or(process.Resident, sumOf(process.Anonymous, process.File, process.Shared))
	if process.Resident.Known || process.Virtual.Known {
		add(&p.sink, &p.facts.Processes, process)
	}
	p.process = evidence.Process{}
}

func (p *procStatus) end() bool {
	p.flush()
	return p.found
}

// procField splits a "Key: value" line of /proc, dropping the file's name if grep has put it in front.
func procField(text []byte) (key, rest []byte) {
	text = trim(text)
	if bytes.HasPrefix(text, []byte("/proc/")) {
		_, text, _ = bytes.Cut(text, []byte(":"))
	}
	if len(text) == 0 || text[0] < 'A' || text[0] > 'Z' {
		return nil, nil
	}
	return cutKey(text, ':')
}

// procFigure reads the "123 kB" of such a line.
func procFigure(rest []byte, unit int64, at evidence.Origin) evidence.Figure {
	number, _, _ := strings.Cut(string(bytes.TrimSpace(rest)), " ")
	return parseCount(number, unit, at)
}
