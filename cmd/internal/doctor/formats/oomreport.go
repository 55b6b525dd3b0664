package formats

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
	"github.com/headroom/headroom/cmd/internal/lazyregexp"
	"github.com/headroom/headroom/internal/bytesize"
)

var (
	oomUsage   = lazyregexp.New(`^(memory|kmem): usage (\d+)kB, limit (\d+)kB`)
	oomVictim  = lazyregexp.New(`Killed process (\d+)(?:, UID \d+,)? \((.{1,64}?)\)(?:[ ,]|$)`)
	oomPair    = lazyregexp.New(`([a-z_-]+)[: ](\d+)([kK]B)?`)
	oomRow     = lazyregexp.New(`^\[ *(\d+)\]((?: +-?\d+){6,11}) +(\S.{0,63})`)
	oomColumns = map[int][]string{ // for a table whose header is left off, by the count of its numbers
		10: strings.Fields("uid tgid total_vm rss rss_anon rss_file rss_shmem pgtables_bytes swapents oom_score_adj"),
	}
)

// oomReport reads what the kernel logs when it kills for memory. Sizes in pages are kept as such until the
// last line, which gives the victim's size in kB and so the size of a page.
type oomReport struct {
	sink
	open       bool
	kill       evidence.Kill
	stat, host cgroupStat
	columns    []string
	table      evidence.Origin
	inStat     bool
	groupKill  bool // the victims that follow die only because the first did
}

func openOOMReport(facts *evidence.Facts) parser {
	return &oomReport{sink: sink{facts: facts}, stat: cgroupStat{}, host: cgroupStat{}}
}

func (p *oomReport) line(l *unwrap.Line) {
	text := trim(l.Text)
	if len(text) < 5 || len(text) > maxSystemLine {
		return
	}
	starts := func(prefix string) bool { return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix }
	if p.inStat = p.inStat && text[0] >= 'a' && text[0] <= 'z' && !starts("oom-kill"); p.inStat && bytes.Count(text, []byte(" ")) == 1 {
		p.pairs(p.stat, text, l.At)
		return
	}
	switch {
	case starts("memory: usage") || starts("kmem: usage"):
		p.usage(text, l)
	case starts("Memory cgroup stats for"):
		p.begin(l)
		p.inStat, p.kill.InCgroup = true, true
		_, rest, _ := bytes.Cut(text, []byte(":"))
		p.pairs(p.stat, bytes.ReplaceAll(rest, []byte("#012"), []byte(" ")), l.At)
	case text[0] == '[' && (text[1] == ' ' || text[1] >= '0' && text[1] <= '9'):
		p.task(text, l)
	case starts("oom-kill:constraint="):
		p.begin(l)
		p.kill.InCgroup = starts("oom-kill:constraint=CONSTRAINT_MEMCG")
		p.kill.OnHost = !p.kill.InCgroup
	case starts("Tasks in ") && bytes.Contains(text, []byte("memory.oom.group")):
		p.groupKill = true
	case bytes.Contains(text, []byte("Killed process ")):
		p.victim(text, l)
	case bytes.Contains(text, []byte("ked oom-killer")):
		p.flush()
		p.begin(l)
		name, _, _ := bytes.Cut(text, []byte(" invoked"))
		p.kill.Invoker = string(name)
	case !p.open:
	case starts("Memory cgroup out of memory") || starts("Task in /"):
		p.kill.InCgroup = true
	case starts("Out of memory"):
		p.kill.OnHost = true
	case bytes.HasSuffix(text, []byte(" pages RAM")) || bytes.HasSuffix(text, []byte(" pages reserved")):
		number, name, _ := strings.Cut(string(text), " pages ")
		p.host[name] = parseCount(number, 1, l.At)
	case !bytes.Contains(text, []byte("kB")) && (starts("active_") || starts("unevictable:") || starts("slab_") || starts("mapped:") || starts("free:")):
		p.pairs(p.host, text, l.At)
	}
}

func (p *oomReport) begin(l *unwrap.Line) {
	if !p.open {
		p.open, p.groupKill, p.kill.Snapshot = true, false, l.Snapshot()
	}
}

func (p *oomReport) usage(text []byte, l *unwrap.Line) {
	m := oomUsage().FindStringSubmatch(string(text))
	if m == nil {
		return
	}
	use := parseCount(m[2], bytesize.KiB, l.At)
	if m[1] == "kmem" {
		if use.Value > 0 {
			p.stat["memory.kmem.usage_in_bytes"] = use
		}
		return
	}
	if p.stat["memory.current"].Known {
		p.flush()
	}
	p.begin(l)
	p.kill.InCgroup = true
	p.stat["memory.current"], p.stat["memory.max"] = use, parseCount(m[3], bytesize.KiB, l.At)
}

// pairs adds up a line's figures, since old kernels print one line for each group under the limit.
func (p *oomReport) pairs(into cgroupStat, text []byte, at evidence.Origin) {
	for _, m := range oomPair().FindAllSubmatch(text, -1) {
		unit := int64(1)
		if len(m[3]) > 0 {
			unit = bytesize.KiB
		}
		if key := string(m[1]); cgroupStatKey(m[1]) || key == "free" {
			into[key] = sumOf(into[key], parseCount(string(m[2]), unit, at))
		}
	}
}

func (p *oomReport) task(text []byte, l *unwrap.Line) {
	if _, names, ok := bytes.Cut(text, []byte("]")); ok && bytes.Contains(names, []byte("tgid total_vm")) {
		if len(p.kill.Tasks) > 0 {
			p.flush()
		}
		p.begin(l)
		p.columns, p.table = strings.Fields(string(names)), l.At
		return
	}
	m := oomRow().FindStringSubmatch(string(text))
	if m == nil {
		return
	}
	values, columns := strings.Fields(m[2]), p.columns
	if len(columns) == 0 {
		if columns = oomColumns[len(values)]; columns == nil {
			columns = oomColumns[10][:4] // every layout starts alike
		}
	}
	p.begin(l)
	p.table = cmp.Or(p.table, l.At)
	column := func(name string) evidence.Figure {
		if i := slices.Index(columns, name); i >= 0 && i < len(values) {
			return parseCount(values[i], 1, l.At)
		}
		return evidence.Figure{}
	}
	pid, _ := strconv.Atoi(m[1])
	p.kill.Tasks = appendBounded(p.kill.Tasks, evidence.Process{
		Snapshot: l.Snapshot(), Table: p.table, PID: pid, Name: strings.TrimSpace(m[3]),
		Virtual: column("total_vm"), Resident: column("rss"), Swap: column("swapents"), PageTables: column("pgtables_bytes"),
		Anonymous: column("rss_anon"), File: column("rss_file"), Shared: column("rss_shmem"),
	})
}

func (p *oomReport) victim(text []byte, l *unwrap.Line) {
	m := oomVictim().FindSubmatch(text)
	if m == nil {
		return
	}
	pid, _ := strconv.Atoi(string(m[1]))
	if n := len(p.facts.Kills); p.groupKill && !p.open && n > 0 {
		if tasks := p.facts.Kills[n-1].Tasks; len(tasks) == 0 || slices.ContainsFunc(tasks, func(t evidence.Process) bool { return t.PID == pid }) {
			return
		}
	}
	p.begin(l)
	size := map[string]evidence.Figure{}
	for _, pair := range oomPair().FindAllSubmatch(text, -1) {
		size[string(pair[1])] = parseCount(string(pair[2]), bytesize.KiB, l.At)
	}
	p.kill.Victim = evidence.Process{
		Snapshot: l.Snapshot(), PID: pid, Name: string(m[2]),
		Virtual: size["total-vm"], Anonymous: size["anon-rss"], File: size["file-rss"], Shared: size["shmem-rss"],
		Resident: sumOf(size["anon-rss"], size["file-rss"], size["shmem-rss"]), PageTables: size["pgtables"],
	}
	p.kill.InCgroup = p.kill.InCgroup || bytes.Contains(text, []byte("Memory cgroup out of memory"))
	p.kill.OnHost = !p.kill.InCgroup && (p.kill.OnHost || bytes.Contains(text, []byte("Out of memory")))
	p.flush()
}

func (p *oomReport) pageSize() int64 {
	for _, task := range p.kill.Tasks {
		if task.PID == p.kill.Victim.PID && task.Virtual.Value > 0 {
			switch size := p.kill.Victim.Virtual.Value / task.Virtual.Value; {
			case size > 48*bytesize.KiB:
				return 64 * bytesize.KiB
			case size > 12*bytesize.KiB:
				return 16 * bytesize.KiB
			}
		}
	}
	return 4 * bytesize.KiB
}

func (p *oomReport) flush() {
	// Rows of numbers with no other sign of a kill could be anything.
	if kill := p.kill; kill.InCgroup || kill.OnHost || kill.Invoker != "" || kill.Victim.Name != "" || p.columns != nil {
		page := p.pageSize()
		inBytes := func(f evidence.Figure) evidence.Figure {
			f.Value = min(f.Value, bytesize.Max/page) * page
			return f
		}
		for i := range kill.Tasks {
			t := &kill.Tasks[i]
			for _, f := range []*evidence.Figure{&t.Virtual, &t.Resident, &t.Anonymous, &t.File, &t.Shared, &t.Swap} {
				*f = inBytes(*f)
			}
		}
		if len(p.stat) > 0 {
			kill.Cgroup = p.stat.cgroup()
			kill.Cgroup.Snapshot = kill.Snapshot
			addLimit(p.facts, kill.Cgroup.Limit, evidence.ContainerLimit)
		}
		if h := p.host; len(h) > 0 && !kill.InCgroup {
			kill.OnHost = true
			kill.Host = evidence.Host{
				Snapshot: kill.Snapshot, Total: inBytes(minus(h["RAM"], h["reserved"])), Free: inBytes(h["free"]),
				Anonymous: inBytes(minus(sumOf(h["active_anon"], h["inactive_anon"]), h["shmem"])),
				Cache:     inBytes(sumOf(h["active_file"], h["inactive_file"])),
				Tmpfs:     inBytes(h["shmem"]), PageTables: inBytes(h["pagetables"]),
				SlabReclaimable: inBytes(h["slab_reclaimable"]), SlabUnreclaimable: inBytes(h["slab_unreclaimable"]),
			}
			addLimit(p.facts, kill.Host.Total, evidence.HostLimit)
		}
		// A report can hold thousands of tasks, so fewer kills are kept than other facts.
		if len(p.facts.Kills) >= 32 {
			p.facts.Kills = slices.Delete(p.facts.Kills, 1, 2)
		}
		p.facts.Kills, p.found = append(p.facts.Kills, kill), true
	}
	clear(p.stat)
	clear(p.host)
	p.open, p.inStat, p.kill, p.columns, p.table = false, false, evidence.Kill{}, nil, evidence.Origin{}
}

func (p *oomReport) end() bool {
	p.flush()
	return p.found
}
