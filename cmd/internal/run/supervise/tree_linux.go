package supervise

import (
	"maps"
	"slices"
)

// A member is a living process of the tree.
type member struct {
	Process
	ownName     string // Name may be a description instead
	undescribed int    // looks left to find one: exec sets a process's name before its arguments
	pid, parent int
	startTime   int64
	forkedOnly  bool
	looks       int       // how often it has been measured
	memory      footprint // shared pages in full
	share       footprint // its part of them, as of the last call of exact
	killed      bool      // by the watchdog, and on its way out
}

// A tree follows the descendants of a child. It lists /proc, since many kernels lack the "children" files, but reads
// the files of a process outside the tree only once.
type tree struct {
	proc      procReader
	adopter   int // our PID if orphans come to us, or else -1
	members   map[int]*member
	strangers map[int]bool
	listed    []int
	describe  func(pid int, name string) string // or nil
}

// newTree must be called before the child starts: whatever runs by then is not in its tree, even a child of ours.
func newTree(procRoot string, adopter int) *tree {
	t := &tree{proc: procReader{root: procRoot}, adopter: adopter, members: map[int]*member{}, strangers: map[int]bool{}}
	t.listed, _ = t.proc.pids(nil)
	for _, pid := range t.listed {
		t.strangers[pid] = true
	}
	return t
}

func (t *tree) add(pid int) {
	if stat, ok := t.proc.stat(pid); ok {
		delete(t.strangers, pid)
		t.members[pid] = &member{pid: pid, startTime: stat.Started}
	}
}

// refresh measures every member, and returns the largest of those that have ended since the last time.
func (t *tree) refresh() (ended Process) {
	// The dead go first, so that a new owner of a member's PID brings no children in.
	for pid, m := range t.members {
		before := m.memory
		alive := t.measure(m)
		if !alive {
			delete(t.members, pid)
		}
		if before.total() > 0 && (!alive || m.memory.total() == 0) && m.Peak > ended.Peak {
			ended = m.Process
		}
	}
	t.discover()
	return ended
}

func (t *tree) measure(m *member) (alive bool) {
	stat, ok := t.proc.stat(m.pid)
	if !ok || stat.Started != m.startTime {
		return false
	}
	if m.ownName != stat.Name {
		m.ownName = stat.Name
		m.Name, m.undescribed = m.ownName, 2
	}
	if t.describe != nil && m.undescribed > 0 {
		m.undescribed--
		if name := t.describe(m.pid, m.ownName); name != "" {
			m.Name, m.undescribed = name, 0
		}
	}
	m.parent, m.forkedOnly = stat.Parent, stat.ForkedOnly
	m.looks++

	var peak int64
	if m.memory, peak = t.proc.resident(m.pid); peak > 0 {
		m.Peak = peak
	}
	return true
}

// discover sorts the processes that are new into members and strangers.
func (t *tree) discover() {
	var whole bool
	if t.listed, whole = t.proc.pids(t.listed[:0]); !whole {
		return
	}
	slices.Sort(t.listed)
	maps.DeleteFunc(t.strangers, func(pid int, _ bool) bool {
		_, found := slices.BinarySearch(t.listed, pid)
		return !found
	})

	// PIDs wrap round, so a parent may come after its child.
	for progress := true; progress; {
		progress = false
		for _, pid := range t.listed {
			if !t.strangers[pid] && t.members[pid] == nil && t.classify(pid) {
				progress = true
			}
		}
	}
}

// classify reports whether it could tell yet where a process belongs.
func (t *tree) classify(pid int) bool {
	stat, ok := t.proc.stat(pid)
	switch {
	case !ok:
		return false
	case stat.Parent == t.adopter || t.members[stat.Parent] != nil:
		t.members[pid] = &member{pid: pid, startTime: stat.Started}
		t.measure(t.members[pid])
	case stat.Parent == 0 || t.strangers[stat.Parent]:
		t.strangers[pid] = true
	default:
		return false
	}
	return true
}

// counts reports whether a member's memory is its own. Between vfork and exec, which is how Go starts a program, a
// process runs in its parent's memory, and the kernel shows all of that for both.
func (t *tree) counts(m *member) bool {
	if m.killed || m.memory.total() == 0 {
		return false
	}
	if !m.forkedOnly {
		return true
	}
	// A real fork differs from its parent at once, since it does not inherit the pages of mapped files.
	parent := t.members[m.parent]
	return m.looks > 1 && (parent == nil || parent.memory != m.memory)
}

// largest returns the most memory that any one member has now.
func (t *tree) largest() (most int64) {
	for _, m := range t.members {
		most = max(most, m.memory.total())
	}
	return most
}

// bound returns the tree's memory with shared pages counted for each user, and how many processes that covers.
func (t *tree) bound() (sum footprint, processes int) {
	for _, m := range t.members {
		if m.share = (footprint{}); t.counts(m) {
			m.share = m.memory
			sum = sum.plus(m.memory)
			processes++
		}
	}
	return sum, processes
}

// exact returns the tree's memory with shared pages counted once.
func (t *tree) exact() (sum footprint) {
	for _, m := range t.members {
		if t.counts(m) {
			m.share = t.proc.proportional(m.pid, m.memory)
			sum = sum.plus(m.share)
		}
	}
	return sum
}
