package supervise

import (
	"sync/atomic"

	"github.com/headroom/headroom/internal/kernel"
)

// A member is a living process of the tree.
type member struct {
	Process
	proc          kernel.Proc
	stat          kernel.Stat // Name may be a description in place of stat.Name
	describeTries int         // polls left to find one: exec sets a process's name before its arguments
	polls         int         // how often it has been measured
	memory        footprint   // shared pages in full
	share         footprint   // its part of them, as of the last call of exact
	killed        bool        // by the watchdog, and on its way out
}

// A tree measures the descendants of a child.
type tree struct {
	fs        kernel.FS
	processes *kernel.Tree
	members   map[int]*member
	describe  func(pid int, name string) string // or nil
	helper    atomic.Int64                      // the PID of a child of the wrapper's own, until refresh has left it out
}

// newTree must be called before the child starts: whatever runs by then is not in its tree, even a child of ours.
func newTree(fs kernel.FS) *tree {
	t := &tree{fs: fs, processes: fs.NewTree(), members: map[int]*member{}}
	t.processes.ExcludeRunning()
	return t
}

// refresh measures every member, and returns the largest of those that have ended since the last time.
func (t *tree) refresh() (ended Process) {
	if pid := int(t.helper.Swap(0)); pid != 0 {
		t.processes.Exclude(pid)
		delete(t.members, pid)
	}
	t.processes.Update()
	for pid, m := range t.members {
		before := m.memory
		stat, alive := t.processes.Members[pid]
		if alive = alive && stat.Started == m.stat.Started; alive {
			t.measure(m, stat)
		} else {
			delete(t.members, pid)
		}
		if before.total() > 0 && (!alive || m.memory.total() == 0) && m.Peak > ended.Peak {
			ended = m.Process
		}
	}
	for pid, stat := range t.processes.Members {
		if t.members[pid] == nil {
			t.members[pid] = &member{proc: t.fs.Proc(pid)}
			t.measure(t.members[pid], stat)
		}
	}
	return ended
}

func (t *tree) measure(m *member, stat kernel.Stat) {
	if m.stat.Name != stat.Name {
		m.Name, m.describeTries = stat.Name, 2
	}
	if t.describe != nil && m.describeTries > 0 {
		m.describeTries--
		if name := t.describe(m.proc.PID, stat.Name); name != "" {
			m.Name, m.describeTries = name, 0
		}
	}
	m.stat = stat
	m.polls++

	var peak int64
	if m.memory, peak = resident(m.proc); peak > 0 {
		m.Peak = peak
	}
}

// counts reports whether a member's memory is its own. Between vfork and exec, which is how Go starts a program, a
// process runs in its parent's memory, and the kernel shows all of that for both.
func (t *tree) counts(m *member) bool {
	if m.killed || m.memory.total() == 0 {
		return false
	}
	if !m.stat.ForkedOnly {
		return true
	}
	// A real fork differs from its parent at once, since it does not inherit the pages of mapped files.
	parent := t.members[m.stat.Parent]
	return m.polls > 1 && (parent == nil || parent.memory != m.memory)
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
			m.share = proportional(m.proc, m.memory)
			sum = sum.plus(m.share)
		}
	}
	return sum
}
