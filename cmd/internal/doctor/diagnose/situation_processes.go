package diagnose

import (
	"cmp"
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// processLastTable returns the rows of the last table from top or ps.
func processLastTable(facts *evidence.Facts, anonymous int64) (rows []evidence.Process) {
	for _, p := range facts.Processes {
		if p.Table == (evidence.Origin{}) || !p.Resident.Known {
			continue
		}
		if len(rows) > 0 && rows[0].Table != p.Table {
			rows = nil
		}
		// A list of threads repeats the process's figures in each row. So do workers, but the cgroup then has them all.
		if n := len(rows); n == 0 || rows[n-1].Resident.Value != p.Resident.Value || rows[n-1].Name != p.Name || !p.MayBeGo() || anonymous >= 2*p.Resident.Value {
			rows = append(rows, p)
		}
	}
	return rows
}

// A processGroup is the processes that have one name.
type processGroup struct {
	largest evidence.Process
	count   int
	held    int64
}

// A processSplit divides the processes that shared the memory into the Go program and the rest.
type processSplit struct {
	ours   processGroup   // empty if it is not among them
	others []processGroup // the largest first
	rest   int64          // what the others hold
	named  bool           // the evidence says which is ours
	kill   *evidence.Kill
}

// processLikeliest guesses at the Go program, or returns -1. It is the largest that may be, unless another was killed,
// which is what a person asks about, or the largest has several processes that another could have started.
func processLikeliest(groups []processGroup, kill *evidence.Kill) int {
	largest := slices.IndexFunc(groups, func(g processGroup) bool { return g.largest.MayBeGo() })
	for i, g := range groups {
		if i <= largest || g.count > 1 || !g.largest.MayBeGo() {
			continue
		}
		if kill != nil && kill.Victim.Name == g.largest.Name || groups[largest].count > 2 && g.largest.PID < groups[largest].largest.PID {
			return i
		}
	}
	return largest
}

func (s *situation) readProcesses() (split processSplit) {
	facts := s.facts
	rows := processLastTable(facts, s.group.Anonymous.Value)
	if kill := s.kill; kill != nil && len(kill.Tasks) > 0 {
		rows, split.kill = kill.Tasks, kill
	} else if kill != nil && len(rows) < 2 && kill.Victim.Resident.Known {
		rows, split.kill = []evidence.Process{kill.Victim}, kill
	}
	var groups []processGroup
	for _, p := range rows {
		i := slices.IndexFunc(groups, func(g processGroup) bool { return g.largest.Name == p.Name })
		if i < 0 {
			i, groups = len(groups), append(groups, processGroup{largest: p})
		}
		g := &groups[i]
		g.count++
		g.held += cmp.Or(p.Anonymous, p.Resident).Value
		if p.Resident.Value > g.largest.Resident.Value {
			g.largest = p
		}
	}
	slices.SortStableFunc(groups, func(a, b processGroup) int { return cmp.Compare(b.held, a.held) })

	ours := slices.IndexFunc(groups, func(g processGroup) bool { return facts.NamesAsGo(g.largest.Name) })
	if split.named = ours >= 0; !split.named {
		ours = processLikeliest(groups, split.kill)
	}
	if ours < 0 { // a 32-bit program reserves little
		ours = slices.IndexFunc(groups, func(g processGroup) bool { return !evidence.IsForeign(g.largest.Name) })
	}
	for i, g := range groups {
		if i == ours {
			split.ours = g
		} else {
			split.others, split.rest = append(split.others, g), split.rest+g.held
		}
	}
	return split
}

// A program is the latest of what the system says of the Go process, joined from all that describes it.
type program struct {
	evidence.Process
	known  bool
	own    bool   // the figures are not a whole container's, and cannot be another process's
	atKill bool   // they are from the kernel's report, so that any other figure is older
	course course // of its anonymous memory
}

// anonymous returns the resident memory that no file backs, as far as the evidence tells.
func (p program) anonymous() evidence.Figure { return cmp.Or(p.Anonymous, p.Resident) }

func (s *situation) readProgram() (p program) {
	name := s.split.ours.largest.Name
	all := slices.Clone(s.facts.Processes)
	if s.kill != nil {
		all = append(append(all, s.kill.Tasks...), s.kill.Victim)
	}
	var series []reading
	var first evidence.Process
	for _, next := range all {
		alone := next.Table == evidence.Origin{} && (s.kill == nil || next.At != s.kill.Victim.At && !slices.Contains(s.kill.Tasks, next))
		if next.Resident = cmp.Or(next.Resident, next.Anonymous); !next.Resident.Known || !alone && next.Name != name {
			continue
		}
		// Figures taken at about the same size describe the same moment.
		if a, b := p.Resident.Value, next.Resident.Value; p.known && reaches(min(a, b), threshold.Tight, max(a, b)) {
			next.Anonymous, next.File, next.Shared = cmp.Or(next.Anonymous, p.Anonymous), cmp.Or(next.File, p.File), cmp.Or(next.Shared, p.Shared)
			next.HugePages, next.LazyFree, next.Threads = cmp.Or(next.HugePages, p.HugePages), cmp.Or(next.LazyFree, p.LazyFree), cmp.Or(next.Threads, p.Threads)
			next.GoHeap, next.CHeap, next.Virtual = cmp.Or(next.GoHeap, p.GoHeap), cmp.Or(next.CHeap, p.CHeap), cmp.Or(next.Virtual, p.Virtual)
		}
		if !p.known {
			first = next
		}
		sameTable := next.Table != evidence.Origin{} && next.Table == p.Table
		p = program{Process: next, known: true, own: alone || s.split.named || len(s.split.others) == 0 || s.split.rest < threshold.Noise}
		if next.PID == first.PID && !sameTable && next.Anonymous.Known == first.Anonymous.Known {
			series = append(series, reading{value: p.anonymous().Value, since: next.Since(first.Snapshot), at: p.anonymous().At})
		}
	}
	p.atKill = p.known && s.kill != nil && (s.split.kill != nil && s.split.ours.count > 0)
	// A scrape's own figure is of the same process, at the same moment, as the runtime's.
	if r := s.stats; r.Resident.Known && !s.exact {
		if a, b := p.Resident.Value, r.Resident.Value; !reaches(min(a, b), threshold.Full, max(a, b)) {
			p = program{Process: evidence.Process{Snapshot: r.Snapshot, Resident: r.Resident, Virtual: r.Virtual, Threads: r.Threads}}
		}
		p.known, p.own = true, true
		for _, stats := range s.series {
			if stats[len(stats)-1].At == r.At && len(stats) > 1 {
				series = seriesOf(stats, func(r evidence.RuntimeStats) evidence.Figure { return r.Resident })
			}
		}
	}
	if !p.known {
		p, series = s.containerAsProgram()
	}
	p.course = courseOf(series, threshold.Noise/2, "readings", false)
	return p
}

// containerAsProgram stands a whole container in for the process, or else a figure that a person or a log gives.
func (s *situation) containerAsProgram() (p program, series []reading) {
	take := func(next evidence.Process, own bool) {
		if next.Name != p.Name || own != p.own || next.Anonymous.Known != p.Anonymous.Known {
			series = nil
		}
		p, series = program{Process: next, known: true, own: own}, append(series, reading{value: next.Resident.Value, at: next.Resident.At})
	}
	for _, c := range s.facts.Containers {
		if c.Use.Known && (!p.known || p.own || !c.Hearsay && c.Name == p.Name) {
			take(evidence.Process{Name: c.Name, Resident: c.Use}, c.Hearsay)
		}
	}
	for _, c := range s.facts.Cgroups {
		if c.Anonymous.Known {
			take(evidence.Process{Resident: c.Anonymous, Anonymous: c.Anonymous, HugePages: c.HugePages}, false)
		}
	}
	return p, series
}
