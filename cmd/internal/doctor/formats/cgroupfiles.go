package formats

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
)

var (
	cgroupOneNumber = `current|max_usage_in_bytes|max|high|peak|usage_in_bytes|limit_in_bytes|failcnt|kmem\.usage_in_bytes|kmem\.tcp\.usage_in_bytes`
	cgroupFileName  = lazyregexp.New(`memory\.(?:\{[\w.,]+\}|[a-z_.]*[a-z])`)
	cgroupNumbered  = lazyregexp.New(`^memory\.(?:` + cgroupOneNumber + `)$`)
	cgroupInSource  = lazyregexp.New(`memory[._-](` + cgroupOneNumber + `)(?:[._-](?:txt|\d+))*$`)
	cgroupLabelled  = lazyregexp.New(`^\S*?(memory\.[a-z_.]+)(?:\s*[:=]\s*|\s+)(\d.*|max|[a-z_]+ \d+|(?:some|full) avg.*)$`)
	cgroupStall     = lazyregexp.New(`avg(?:10|60)=(\d{1,3}\.\d\d)`)
)

// cgroupFiles reads the memory files of a cgroup. A file with one number is known only by its name, which is
// the source's own or stands before it in a paste.
type cgroupFiles struct {
	sink
	stat     cgroupStat
	snapshot evidence.Snapshot
	awaited  []string // the files with one number that a command has named
	other    bool     // the last command asked for the pressure of something else
	inReport bool     // the kernel's report of a kill has its own parser
	inStats  bool
	started  bool
}

func openCgroupFiles(facts *evidence.Facts) parser {
	return &cgroupFiles{sink: sink{facts: facts}, stat: cgroupStat{}}
}

func (p *cgroupFiles) line(l *unwrap.Line) {
	if !p.started {
		p.started = true
		if m := cgroupInSource().FindStringSubmatch(l.At.Source); m != nil {
			p.awaited = []string{"memory." + m[1]}
		}
		p.other = cgroupOtherPressure([]byte(l.At.Source))
	}
	text := trim(l.Text)
	if len(text) == 0 || len(text) > maxSystemLine {
		return
	}
	if bytes.HasPrefix(text, []byte("Memory cgroup stats for")) {
		p.inReport = true
	} else if p.inReport {
		p.inReport = text[0] >= 'a' && text[0] <= 'z' && text[len(text)-1] <= '9' && bytes.Count(text, []byte(" ")) == 1
	}
	if p.inReport || p.content(text, l) {
		return
	}
	if !mentions(text, "memor", "y.") {
		if !l.Deep && bytes.Contains(text, []byte("pressure")) {
			p.other = cgroupOtherPressure(text)
		}
		return
	}
	p.awaited, p.other = nil, false
	if m := cgroupLabelled().FindSubmatch(text); m != nil {
		p.await(string(m[1]))
		p.content(m[2], l)
		p.awaited = nil
		return
	}
	for _, name := range cgroupFileName().FindAllString(string(text), 16) {
		for each := range strings.SplitSeq(strings.Trim(name[len("memory."):], "{}"), ",") {
			p.await("memory." + each)
		}
	}
}

func cgroupOtherPressure(text []byte) bool {
	for _, name := range []string{"cpu.pressure", "io.pressure", "pressure/cpu", "pressure/io"} {
		if bytes.Contains(text, []byte(name)) {
			return true
		}
	}
	return false
}

// await notes that a file comes next. One of no use holds a place too, if it has one number.
func (p *cgroupFiles) await(name string) {
	switch {
	case cgroupNumbered().MatchString(name):
		p.awaited = append(p.awaited, name)
	case strings.Contains(name, "swap.") || strings.HasSuffix(name, "_in_bytes") || name == "memory.min" || name == "memory.low":
		p.awaited = append(p.awaited, "")
	}
}

// content takes a line of one of the files, and reports whether it was one.
func (p *cgroupFiles) content(text []byte, l *unwrap.Line) bool {
	if len(p.awaited) > 0 && (string(text) == "max" || len(bytes.Trim(text, "0123456789")) == 0) {
		if name := p.awaited[0]; name != "" {
			p.set(name, parseCount(string(text), 1, l.At), l)
		}
		p.awaited = p.awaited[1:]
		return true
	}
	key, rest := cutKey(text, ' ')
	if n := len(key); n > 3 && key[0] == '"' && string(key[n-2:]) == `":` {
		return p.quoted(key[1:n-2], bytes.TrimSuffix(rest, []byte(",")), l)
	}
	switch {
	case cgroupStatKey(key):
		figure := parseCount(string(trim(rest)), 1, l.At)
		p.set(string(key), figure, l)
		return figure.Known
	case !p.other && (string(key) == "some" || string(key) == "full"):
		var worst evidence.Figure
		for _, m := range cgroupStall().FindAllSubmatch(rest, 2) {
			percent, _ := strconv.ParseFloat(string(m[1]), 64)
			worst = evidence.Known(max(worst.Value, int64(percent*100+0.5)), l.At)
		}
		p.set(string(key), worst, l)
		return worst.Known
	}
	return false
}

// quoted takes a field of Docker's API for stats, whose own keys are too common to count outside memory_stats.
func (p *cgroupFiles) quoted(key, value []byte, l *unwrap.Line) bool {
	name := string(key)
	switch {
	case strings.HasSuffix(name, "_stats"):
		p.inStats = name == "memory_stats"
		return false
	case !p.inStats:
		return false
	case name == "usage" || name == "limit":
		name = "memory." + name + "_in_bytes"
	case !cgroupStatKey(key):
		return false
	}
	p.set(name, parseCount(string(value), 1, l.At), l)
	return true
}

func (p *cgroupFiles) set(key string, figure evidence.Figure, l *unwrap.Line) {
	if !figure.Known {
		return
	}
	if p.stat[key].Known {
		p.flush()
	}
	p.stat[key] = figure
	p.snapshot = cmp.Or(p.snapshot, l.Snapshot())
}

func (p *cgroupFiles) flush() {
	c := p.stat.cgroup()
	c.Snapshot = p.snapshot
	// A lone "max 3" or "file 2" could be anything.
	plausible := len(p.stat) > 1 || c.Current.Known || c.Limit.Known || c.Peak.Known || c.Kills.Known ||
		c.Kernel.Known || c.Sockets.Known || c.Refaults.Known || p.stat["memory.failcnt"].Known
	clear(p.stat)
	p.snapshot = evidence.Snapshot{}
	if !plausible {
		return
	}
	p.found = true
	n := len(p.facts.Cgroups)
	if n == 0 || !cgroupMerge(&p.facts.Cgroups[n-1], c) {
		p.facts.Cgroups = appendBounded(p.facts.Cgroups, c)
	}
	if c.Limit.Known {
		addLimit(p.facts, p.facts.Cgroups[len(p.facts.Cgroups)-1].Limit, evidence.ContainerLimit)
	}
}

func (p *cgroupFiles) end() bool {
	p.flush()
	return p.found
}
