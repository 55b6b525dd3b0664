package formats

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
	"github.com/headroom/headroom/internal/bytesize"
)

var (
	meminfoFreeCommand = lazyregexp.New(`\bfree -[a-z]*([bkmg])`)
	meminfoTop         = lazyregexp.New(`^([KMG])iB Mem ?: *([\d.,]+)[ +]total, *([\d.,]+)[ +]free, *[\d.,]+[ +]used, *([\d.,]+)[ +]buff/cache`)
)

// meminfo reads a machine's memory from /proc/meminfo, free, or the head of top.
type meminfo struct {
	sink
	host    evidence.Host
	columns []string // of free
	unit    int64    // that free was asked for
}

func openMeminfo(facts *evidence.Facts) parser { return &meminfo{sink: sink{facts: facts}} }

func (p *meminfo) line(l *unwrap.Line) {
	text := trim(l.Text)
	switch {
	case len(text) > 200:
		return
	case bytes.HasPrefix(text, []byte("total ")):
		p.columns = strings.Fields(string(text))
	case len(text) > 8 && string(text[1:7]) == "iB Mem":
		if m := meminfoTop().FindStringSubmatch(string(text)); m != nil {
			p.flush()
			size := func(i int) evidence.Figure { return parseSize(m[i]+m[1], 1, l.At) }
			p.host = evidence.Host{Snapshot: l.Snapshot(), Total: size(2), Free: size(3), Cache: size(4)}
			p.flush()
		}
	case !l.Deep && bytes.Contains(text, []byte("free -")):
		if m := meminfoFreeCommand().FindSubmatch(text); m != nil {
			p.unit = parseSize("1"+string(m[1]), 1, l.At).Value
		}
	}
	key, rest := procField(text)
	var field *evidence.Figure
	switch string(key) {
	case "Mem":
		p.free(strings.Fields(string(rest)), l)
		return
	case "MemTotal":
		p.flush()
		field = &p.host.Total
	case "MemFree":
		field = &p.host.Free
	case "MemAvailable":
		field = &p.host.Available
	case "Cached", "Buffers":
		field = &p.host.Cache
	case "AnonPages":
		field = &p.host.Anonymous
	case "Shmem":
		field = &p.host.Tmpfs
	case "AnonHugePages":
		field = &p.host.HugePages
	case "SReclaimable":
		field = &p.host.SlabReclaimable
	case "SUnreclaim":
		field = &p.host.SlabUnreclaimable
	case "PageTables":
		field = &p.host.PageTables
	case "KernelStack":
		field = &p.host.KernelStacks
	case "CommitLimit":
		field = &p.host.CommitLimit
	case "Committed_AS":
		field = &p.host.Committed
	default:
		return
	}
	if figure := procFigure(rest, bytesize.KiB, l.At); field == &p.host.Cache {
		*field = sumOf(*field, figure)
	} else {
		*field = cmp.Or(*field, figure) // smaps, further down, has an AnonHugePages too
	}
	p.host.Snapshot = cmp.Or(p.host.Snapshot, l.Snapshot())
}

// free reads the Mem row of free, which does not print its unit.
func (p *meminfo) free(values []string, l *unwrap.Line) {
	if len(values) != len(p.columns) || len(values) < 3 {
		return
	}
	unit := p.unit
	if total := parseCount(values[0], 1, l.At).Value; unit == 0 && total < 100_000 {
		unit = bytesize.MiB
	} else if unit == 0 {
		unit = bytesize.KiB
	}
	p.flush()
	column := map[string]evidence.Figure{}
	for i, name := range p.columns {
		column[name] = parseSize(values[i], unit, l.At)
	}
	p.host = evidence.Host{
		Snapshot: l.Snapshot(),
		Total:    column["total"], Free: column["free"], Available: column["available"], Tmpfs: column["shared"],
		Cache: sumOf(column["buff/cache"], column["buffers"], column["cache"], column["cached"]),
	}
	p.flush()
}

func (p *meminfo) flush() {
	if host := p.host; host.Total.Value > 0 || host.CommitLimit.Known {
		host.Cache = minus(host.Cache, host.Tmpfs)
		add(&p.sink, &p.facts.Hosts, host)
		addLimit(p.facts, host.Total, evidence.HostLimit)
	}
	p.host = evidence.Host{}
}

func (p *meminfo) end() bool {
	p.flush()
	return p.found
}
