package kernel

import (
	"maps"
	"os"
	"slices"
	"sort"
)

// Oldest returns the living process that started first of those that match, other than this one, or 0.
func (fs FS) Oldest(pids []int, match func(Proc, Stat) bool) (oldest int) {
	var first Stat
	for _, pid := range pids {
		proc := fs.Proc(pid)
		stat, ok := proc.Stat()
		if ok && !stat.Dead && pid != os.Getpid() && (oldest == 0 || stat.Started < first.Started) && match(proc, stat) {
			oldest, first = pid, stat
		}
	}
	return oldest
}

// A Consumer is a process and its resident anonymous memory.
type Consumer struct {
	PID       int
	Name      string
	Anonymous int64
}

// Consumers measures those of pids that hold memory, other than this process, and returns the largest first.
func (fs FS) Consumers(pids []int) (list []Consumer) {
	for _, pid := range pids {
		proc := fs.Proc(pid)
		stat, known := proc.Stat()
		memory, _ := proc.Status()
		if !known || memory.Anonymous == 0 || pid == os.Getpid() {
			continue
		}
		// Between vfork and exec, which is how Go starts a program, the kernel shows the parent's memory for both. A real
		// fork does not inherit the pages of mapped files.
		if stat.ForkedOnly {
			if parent, _ := fs.Proc(stat.Parent).Status(); memory.Resident-memory.Anonymous == parent.Resident-parent.Anonymous {
				continue
			}
		}
		list = append(list, Consumer{pid, stat.Name, memory.Anonymous})
	}
	sort.Slice(list, func(i, j int) bool { return list[i].Anonymous > list[j].Anonymous })
	return list
}

// A Tree follows some processes and their descendants, also once they are orphans. It lists all processes, since many
// kernels lack the "children" files, but reads the files of one outside the tree only once.
type Tree struct {
	Members map[int]Stat // by PID, as of the last Update

	fs       FS
	adopter  int
	outsider map[int]bool
}

// NewTree returns a Tree of no process.
func (fs FS) NewTree() *Tree {
	return &Tree{Members: map[int]Stat{}, fs: fs, adopter: -1, outsider: map[int]bool{}}
}

// ExcludeRunning keeps every process that runs now out of the tree.
func (t *Tree) ExcludeRunning() {
	for _, pid := range t.fs.PIDs() {
		t.outsider[pid] = true
	}
}

// Exclude keeps one process out of the tree for as long as it lives.
func (t *Tree) Exclude(pid int) {
	delete(t.Members, pid)
	t.outsider[pid] = true
}

// AddChildrenOf has the tree take in the children of a process that is not itself a member, such as a subreaper.
func (t *Tree) AddChildrenOf(pid int) { t.adopter = pid }

// Add makes a process a member.
func (t *Tree) Add(pid int) {
	if stat, ok := t.fs.Proc(pid).Stat(); ok {
		delete(t.outsider, pid)
		t.Members[pid] = stat
	}
}

// Update drops the members that have ended, and finds the new ones.
func (t *Tree) Update() {
	// The dead go first, so that a new owner of a member's PID brings no children in.
	for pid, old := range t.Members {
		if stat, ok := t.fs.Proc(pid).Stat(); ok && stat.Started == old.Started {
			t.Members[pid] = stat
		} else {
			delete(t.Members, pid)
		}
	}
	pids := t.fs.PIDs()
	if pids == nil {
		return
	}
	maps.DeleteFunc(t.outsider, func(pid int, _ bool) bool {
		_, found := slices.BinarySearch(pids, pid)
		return !found
	})
	// PIDs wrap round, so a parent may come after its child.
	for progress := true; progress; {
		progress = false
		for _, pid := range pids {
			if !t.has(pid) && !t.outsider[pid] && t.classify(pid) {
				progress = true
			}
		}
	}
}

func (t *Tree) has(pid int) bool {
	_, member := t.Members[pid]
	return member
}

// classify reports whether it could tell yet where a process belongs.
func (t *Tree) classify(pid int) bool {
	stat, ok := t.fs.Proc(pid).Stat()
	switch {
	case !ok:
		return false
	case stat.Parent == t.adopter || t.has(stat.Parent):
		t.Members[pid] = stat
	case stat.Parent == 0 || t.outsider[stat.Parent]:
		t.outsider[pid] = true
	default:
		return false
	}
	return true
}
