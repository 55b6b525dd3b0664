package formats

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

const pprofTopMaxRows = 500

var (
	pprofTopTotal = lazyregexp.New(`^Showing nodes accounting for \S+, (\S+)% of ([\d.]+)(\w*) total`)
	pprofTopLine  = lazyregexp.New(`^(-?[\d.]+)(\w*)\s+(-?[\d.e+-]+)%\s+\S+%\s+(-?[\d.]+)(\w*)\s+\S+%\s+(\S.*)$`)
	pprofTopFlag  = lazyregexp.New(`\b(?:inuse|alloc)_(?:space|objects)\b`)
	pprofTopUnits = map[string]float64{"": 1, "B": 1, "kB": 1 << 10, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30, "TB": 1 << 40}
)

// A pprofTopParser reads pprof's listings of heap and goroutine profiles.
type pprofTopParser struct {
	facts *evidence.Facts
	heaps profileSeries[evidence.HeapProfile]
	dumps profileSeries[evidence.GoroutineDump]

	// These hold for every listing of an interactive session.
	sample string
	taken  time.Time
	diff   bool

	total    evidence.Figure
	rows     []pprofTopRow
	inBytes  bool
	negative bool
	filtered bool
	short    bool // it shows all its rows, and they come to far less than the total, which must be that of a base
}

// A pprofTopRow is one function, or with -lines one line.
type pprofTopRow struct {
	at        evidence.Origin
	frame     evidence.Frame
	flat, cum int64
	inline    bool
}

func openPprofTop(facts *evidence.Facts) parser { return &pprofTopParser{facts: facts} }

func (p *pprofTopParser) line(l *unwrap.Line) {
	text := trim(l.Text)
	if len(text) > 0 && (text[0] == '/' || text[0] == '#') { // as when it is kept in a comment
		text = trim(bytes.TrimLeft(text, "/#"))
	}
	if len(text) < 8 {
		return
	}
	switch first := text[0]; {
	case first-'0' <= 9 || first == '-':
		if bytes.IndexByte(text[:min(len(text), 26)], '%') > 0 && len(text) < 2*tracebackMaxName {
			p.row(l, text)
		}
	case first == 'T' && bytes.HasPrefix(text, []byte("Type: ")):
		p.endListing()
		p.sample, p.taken = string(text[len("Type: "):]), time.Time{}
	case first == 'T' && bytes.HasPrefix(text, []byte("Time: ")):
		for _, layout := range []string{"2006-01-02 15:04:05 MST", "Jan 2, 2006 at 3:04pm (MST)"} {
			if when, err := time.Parse(layout, string(text[len("Time: "):])); err == nil {
				p.taken = when
			}
		}
	case first == 'S' && bytes.HasPrefix(text, []byte("Showing nodes ")):
		p.endListing()
		if match := pprofTopTotal().FindSubmatch(text); match != nil {
			total, ok := pprofTopValue(match[2], match[3])
			shown, err := strconv.ParseFloat(string(match[1]), 64)
			p.total, p.short = evidence.Figure{Value: total, Known: ok, At: l.At}, err == nil && shown < 50 && !p.filtered
		}
	case first == 'S' && bytes.HasPrefix(text, []byte("Showing top ")):
		p.short = false
	case first == 'A' && bytes.HasPrefix(text, []byte("Active filters")):
		p.endListing()
		p.filtered = true
	case first == 'f' && bytes.HasPrefix(text, []byte("flat ")):
		p.endListing()
	case first == '(' && bytes.HasPrefix(text, []byte("(pprof)")):
		p.command(text)
	case (first == '$' || first == '%' || first == 'g' && text[1] == 'o' && text[2] == ' ') && bytes.Contains(text, []byte("pprof ")):
		p.endListing()
		p.sample, p.diff = "", bytes.Contains(text, []byte("-base")) || bytes.Contains(text, []byte("-diff_base"))
		p.command(text)
	}
}

// command notes the type of sample that was asked for, which is all there is if the header was left off.
func (p *pprofTopParser) command(text []byte) {
	p.endListing()
	if sample := pprofTopFlag().Find(text); sample != nil {
		p.sample = string(sample)
	}
}

func (p *pprofTopParser) row(l *unwrap.Line, text []byte) {
	match := pprofTopLine().FindSubmatch(text)
	if match == nil || len(p.rows) == pprofTopMaxRows {
		return
	}
	flat, flatOK := pprofTopValue(match[1], match[2])
	cum, cumOK := pprofTopValue(match[4], match[5])
	if !flatOK || !cumOK {
		return
	}
	// -peek and -tree put a bar before the name.
	name, inline := bytes.CutSuffix(bytes.TrimPrefix(match[6], []byte("| ")), []byte(" (inline)"))
	name = bytes.TrimSuffix(name, []byte(" (partial-inline)"))
	var place []byte
	// The name of a generic function may have spaces too.
	if gap := bytes.LastIndexByte(name, ' '); gap > 0 && bytes.IndexByte(name[gap:], ']') < 0 {
		name, place = trim(name[:gap]), name[gap+1:]
	}
	frame := tracebackFrame(name, place)
	// A listing has each row once, so one that comes again is a later reading.
	if len(p.rows) > 0 && p.rows[0].frame == frame && p.rows[0].inline == inline {
		p.endListing()
	}
	if share, _ := strconv.ParseFloat(string(match[3]), 64); !p.total.Known && share >= 1 && flat > 0 {
		p.total = evidence.Known(int64(float64(flat)*100/share), l.At)
	}
	p.rows = append(p.rows, pprofTopRow{l.At, frame, flat, cum, inline})
	p.inBytes, p.negative = p.inBytes || len(match[5]) > 0, p.negative || flat < 0
}

// pprofTopValue reads a size or a count. A time, as in a CPU profile, is neither.
func pprofTopValue(number, unit []byte) (int64, bool) {
	value, err := strconv.ParseFloat(string(number), 64)
	scale, ok := pprofTopUnits[string(unit)]
	if err != nil || !ok || math.Abs(value*scale) > 1<<53 {
		return 0, false
	}
	return int64(value * scale), true
}

func (p *pprofTopParser) endListing() {
	if len(p.rows) == 0 {
		return
	}
	taken := evidence.Snapshot{At: p.rows[0].at, Time: p.taken}
	switch {
	case strings.HasPrefix(p.sample, "goroutine") && !p.inBytes:
		dump := evidence.GoroutineDump{Snapshot: taken, Total: int(min(p.total.Value, 1<<30))}
		for _, path := range pprofTopPaths(p.rows, true) {
			if path.value > 0 {
				dump.Groups = append(dump.Groups, evidence.GoroutineGroup{At: path.at, Count: int(min(path.value, 1<<30)), Stack: path.stack})
			}
		}
		p.dumps.add(dump, len(p.rows)*tracebackMaxName)
	case p.inBytes && (p.sample == "" || strings.HasSuffix(p.sample, "space")), strings.HasSuffix(p.sample, "_objects"):
		p.heaps.add(p.heap(taken), len(p.rows)*tracebackMaxName)
	}
	p.rows, p.total, p.inBytes, p.negative = nil, evidence.Figure{}, false, false
	p.filtered, p.short = false, false
}

func (p *pprofTopParser) heap(taken evidence.Snapshot) evidence.HeapProfile {
	heap := evidence.HeapProfile{Snapshot: taken, Listing: true, Diff: p.diff || p.negative || p.short}
	total, sum := p.total, int64(0)
	for _, path := range pprofTopPaths(p.rows, false) {
		site := evidence.HeapSite{At: path.at, Stack: path.stack}
		switch p.sample {
		case "alloc_space":
			site.Allocated = path.value
		case "alloc_objects":
			site.AllocatedObjects = path.value
		case "inuse_objects":
			site.InUseObjects = path.value
		default:
			site.InUse = path.value
		}
		heap.Sites, sum = append(heap.Sites, site), sum+path.value
	}
	// With -diff_base the total is the base's, which the rows may well exceed.
	if heap.Diff = heap.Diff || total.Known && sum > total.Value+total.Value/20; heap.Diff {
		heap.Base = total.Value
	}
	if heap.Diff || !total.Known {
		total = evidence.Known(sum, taken.At)
	}
	if p.sample == "alloc_space" {
		heap.Allocated = total
	} else if p.inBytes {
		heap.InUse = total
	}
	return heap
}

func (p *pprofTopParser) end() bool {
	p.endListing()
	heaps, dumps := p.heaps.addTo(&p.facts.Heaps), p.dumps.addTo(&p.facts.Goroutines)
	return heaps || dumps
}
