package formats

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
	"github.com/headroom/headroom/internal/bytesize"
)

var smapsHeader = lazyregexp.New(`^([0-9a-f]{8,16})-[0-9a-f]{8,16} [-r][-w][-x][ps] \S+ \S+ \d+\s*(.*)`)

// smaps adds up the mappings of one process, and reads smaps_rollup as a single mapping.
type smaps struct {
	sink
	process       evidence.Process
	address       uint64
	mapped        bool // the figures belong to one mapping among many
	goHeap, cHeap bool // what that mapping is
	shared        bool
}

func openSmaps(facts *evidence.Facts) parser { return &smaps{sink: sink{facts: facts}} }

func (p *smaps) line(l *unwrap.Line) {
	text := trim(l.Text)
	if len(text) > 30 && (text[8] == '-' || text[9] == '-' || text[10] == '-' || text[11] == '-' || text[12] == '-') {
		if m := smapsHeader().FindSubmatch(text); m != nil {
			p.mapping(m[1], m[2])
			return
		}
	}
	key, rest := procField(text)
	var field *evidence.Figure
	switch string(key) {
	case "Size":
		if !p.mapped {
			return
		}
		field = &p.process.Virtual
	case "Rss":
		field = &p.process.Resident
	case "Anonymous":
		field = &p.process.Anonymous
	case "AnonHugePages":
		field = &p.process.HugePages
	case "LazyFree":
		field = &p.process.LazyFree
	case "Pss_Shmem":
		field = &p.process.Shared
	case "Swap":
		field = &p.process.Swap
	default:
		return
	}
	if !bytes.HasSuffix(bytes.TrimSpace(rest), []byte("kB")) {
		return
	}
	figure := procFigure(rest, bytesize.KiB, l.At)
	if field.Known && !p.mapped {
		p.flush()
	}
	*field = sumOf(*field, figure)
	p.process.Snapshot = cmp.Or(p.process.Snapshot, l.Snapshot())
	if field == &p.process.Resident {
		switch {
		case p.goHeap:
			p.process.GoHeap = sumOf(p.process.GoHeap, figure)
		case p.cHeap:
			p.process.CHeap = sumOf(p.process.CHeap, figure)
		case p.shared:
			p.process.Shared = sumOf(p.process.Shared, figure)
		}
	}
}

func (p *smaps) mapping(start, name []byte) {
	address, _ := strconv.ParseUint(string(start), 16, 64)
	starts := func(prefix string) bool { return bytes.HasPrefix(name, []byte(prefix)) }
	if starts("[rollup]") || !p.mapped || address <= p.address {
		p.flush()
	}
	p.address, p.mapped = address, !starts("[rollup]")
	p.goHeap = len(name) == 0 && smapsInGoHeap(address) || starts("[anon: Go: heap")
	p.cHeap = starts("[heap]") || len(name) == 0 && smapsInCArena(address)
	p.shared = starts("/dev/shm/") || starts("/memfd:") || starts("/SYSV") || starts("/dev/zero")
}

// smapsHigh divides the addresses that Go asks for from those that the kernel hands out. Go's are under 1<<46 on
// amd64, where the kernel's begin near this one. On arm64 they are under 1<<47, so one heap in eight is not recognised.
const smapsHigh = 0x6f << 40

// smapsInGoHeap reports whether an anonymous mapping starts where Go's arenas do: at 0xc000000000, or since Go 1.26 at random.
func smapsInGoHeap(address uint64) bool {
	return address>>32 == 0xc0 || address >= 1<<32 && address < smapsHigh && address%(2*bytesize.MiB) == 0
}

// smapsInCArena reports whether one starts as the arena of a thread's malloc does, in glibc.
func smapsInCArena(address uint64) bool {
	return address >= smapsHigh && address%(64*bytesize.MiB) == 0
}

func (p *smaps) flush() {
	if process := p.process; process.Resident.Known {
		if process.Anonymous.Known {
			process.File = minus(process.Resident, sumOf(process.Anonymous, process.Shared))
		}
		add(&p.sink, &p.facts.Processes, process)
	}
	p.process = evidence.Process{}
}

func (p *smaps) end() bool {
	p.flush()
	return p.found
}
