package formats

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
	"github.com/headroom/headroom/internal/bytesize"
)

// The rows of top and of ps aux, as grep leaves them without a header.
var (
	procTopRow     = lazyregexp.New(`^\d+ +\S+ +(?:-?\d+|rt) +-?\d+(?: +[\d.,]+[kmgtKMGT]?){3} +[A-Z] +[\d.,]+ +[\d.,]+ +\d+[:h]\S+ +\S`)
	procPsRow      = lazyregexp.New(`^\S+ +\d+ +[\d.]+ +[\d.]+ +\d+ +\d+ +\S+ +[A-Z]\S{0,4} +\S+ +\d+:\d\S+ +\S`)
	procTopColumns = strings.Fields("PID USER PR NI VIRT RES SHR S %CPU %MEM TIME+ COMMAND")
	procPsColumns  = strings.Fields("USER PID %CPU %MEM VSZ RSS TTY STAT START TIME COMMAND")
)

// procTable reads a table of processes by its header. It keeps no arguments, which may hold secrets.
type procTable struct {
	sink
	columns []string
	table   evidence.Origin
}

func openProcTable(facts *evidence.Facts) parser { return &procTable{sink: sink{facts: facts}} }

func (p *procTable) line(l *unwrap.Line) {
	text := trim(l.Text)
	if len(text) < 3 || len(text) > maxSystemLine {
		return
	}
	if text[1] >= 'A' && text[1] <= 'Z' && p.header(text) {
		p.table = l.At
		return
	}
	if p.columns != nil && p.row(text, l) {
		return
	}
	p.columns = nil
	if !l.Deep && bytes.Contains(text, []byte("  ")) {
		if procTopRow().Match(text) {
			p.columns = procTopColumns
		} else if procPsRow().Match(text) {
			p.columns = procPsColumns
		} else {
			return
		}
		p.table = l.At
		p.row(text, l)
	}
}

func (p *procTable) header(text []byte) bool {
	if !bytes.Contains(text, []byte(" R")) && !bytes.Contains(text, []byte("VSZ")) && !bytes.HasPrefix(text, []byte("RSS ")) {
		return false
	}
	columns := strings.Fields(strings.ToUpper(string(text)))
	has := func(names ...string) bool {
		return slices.ContainsFunc(columns, func(c string) bool { return slices.Contains(names, c) })
	}
	if !has("RES", "RSS", "RSZ", "VSZ") || !has("PID", "COMMAND", "CMD", "VSZ") {
		return false
	}
	p.columns = columns
	return true
}

func (p *procTable) row(text []byte, l *unwrap.Line) bool {
	values := strings.Fields(string(text))
	extra := len(values) - len(p.columns) // the words of the command
	if extra < 0 {
		return false
	}
	process := evidence.Process{Snapshot: l.Snapshot(), Table: p.table}
	for _, column := range p.columns {
		value := values[0]
		switch column {
		case "PID":
			var err error
			if process.PID, err = strconv.Atoi(value); err != nil {
				return false
			}
		case "RES", "RSS", "RSZ":
			process.Resident = parseSize(value, bytesize.KiB, l.At)
		case "SHR": // resident pages that a file or shared memory backs
			process.File = parseSize(value, bytesize.KiB, l.At)
		case "VIRT", "VSZ":
			process.Virtual = parseSize(value, bytesize.KiB, l.At)
		case "NLWP", "THCNT":
			process.Threads = parseCount(value, 1, l.At)
		case "COMMAND", "CMD", "ARGS", "COMM":
			process.Name = cmp.Or(process.Name, procCommandName(values[:extra+1]))
			values, extra = values[extra:], 0
		}
		values = values[1:]
	}
	if !process.Resident.Known && !process.Virtual.Known {
		return false
	}
	if own := process.Resident.Value - process.File.Value; process.File.Value > 0 && own >= 0 {
		process.Anonymous = evidence.Known(own, l.At)
	}
	if process.Name != "grep" && (process.Resident.Value > 0 || process.Virtual.Value > 0) {
		add(&p.sink, &p.facts.Processes, process)
	}
	return true
}

// procCommandName finds the program's name in a command, past the branches that ps and top draw.
func procCommandName(words []string) string {
	for _, word := range words {
		if word = strings.TrimLeft(word, "\\_|`-│├└─"); word != "" {
			return strings.Clone(strings.Trim(path.Base(word), ":{}"))
		}
	}
	return ""
}
