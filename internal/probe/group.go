package probe

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/internal/kernelfile"
	"github.com/headroom/headroom/internal/recording"
)

// A group is the memory cgroup of another process. Package cgroup reads only that of its own.
type group struct {
	dir      string   // holds the process
	root     *os.Root // is dir, still when a path through /proc/PID/root has gone with the process
	version1 bool
	levels   []groupLevel // from dir upwards
}

type groupLevel struct {
	limits                []*kernelfile.File
	current, kernel, stat *kernelfile.File
}

// groupPath reads /proc/PID/cgroup. On a hybrid host the controller is in version 1.
func groupPath(text []byte) (path string, version1 bool) {
	for line := range strings.Lines(string(text)) {
		switch fields := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(fields) < 3:
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			return fields[2], true
		case fields[1] == "":
			path = fields[2]
		}
	}
	return path, false
}

// openGroup returns nil if no mount shows the process's group. ownDir is the directory of ours, or "".
func openGroup(proc procFS, pid int, ownDir string) *group {
	theirs, version1 := groupPath(proc.read(pid, "cgroup"))
	own, _ := os.ReadFile(filepath.Join(string(proc), "self", "cgroup"))
	ours, _ := groupPath(own)
	var candidates []string
	if ownDir != "" && !strings.Contains(theirs, "/..") {
		if way, err := filepath.Rel(ours, theirs); err == nil {
			candidates = append(candidates, filepath.Join(ownDir, way))
		}
	}
	// A sidecar's mounts show only its own group, but the target's mounts show the target's.
	mount := proc.path(pid, "root/sys/fs/cgroup")
	if version1 {
		mount = filepath.Join(mount, "memory")
	}
	candidates = append(candidates, filepath.Join(mount, filepath.Clean("/"+theirs)), mount)

	for _, dir := range candidates {
		root, err := os.OpenRoot(dir)
		if err != nil {
			continue
		}
		// Another group's limit would be a wrong answer.
		if g := (&group{dir: dir, root: root, version1: version1}); slices.Contains(g.members(), pid) {
			g.openLevels()
			return g
		}
		root.Close()
	}
	return nil
}

func (g *group) openLevels() {
	for dir := g.dir; len(g.levels) < 64; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "cgroup.procs")); err != nil {
			return
		}
		open := func(name string) *kernelfile.File {
			file, _ := kernelfile.Open(filepath.Join(dir, name)) // nil for one that this kernel lacks
			return file
		}
		level := groupLevel{stat: open("memory.stat")}
		if g.version1 {
			level.limits = []*kernelfile.File{open("memory.limit_in_bytes")}
			level.current, level.kernel = open("memory.usage_in_bytes"), open("memory.kmem.usage_in_bytes")
		} else {
			level.limits, level.current = []*kernelfile.File{open("memory.max"), open("memory.high")}, open("memory.current")
		}
		g.levels = append(g.levels, level)
	}
}

func (g *group) members() (pids []int) {
	text, _ := g.root.ReadFile("cgroup.procs")
	for word := range bytes.FieldsSeq(text) {
		if pid, err := strconv.Atoi(string(word)); err == nil && pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (g *group) kills() (int64, bool) {
	name := "memory.events"
	if g.version1 {
		name = "memory.oom_control"
	}
	text, _ := g.root.ReadFile(name)
	field := [...]kernelfile.Field{{Key: "oom_kill"}}
	err := kernelfile.Scan(text, field[:])
	return field[0].Value, err == nil && field[0].Found
}

// read returns the tightest limit under hostRAM and its use, with all anonymous memory as Others. It reports whether
// there is such a limit.
func (g *group) read(hostRAM int64) (s recording.Sample, limited bool) {
	var owner *groupLevel
	s.Limit = hostRAM
	for i, level := range g.levels {
		for _, file := range level.limits {
			if limit := number(file); limit > 0 && limit <= s.Limit {
				s.Limit, owner = limit, &g.levels[i]
			}
		}
	}
	if owner == nil || owner.stat == nil {
		return recording.Sample{}, false
	}
	stat := [...]kernelfile.Field{{Key: "active_file"}, {Key: "inactive_file"}, {Key: "anon"}, {Key: "shmem"},
		{Key: "workingset_refault_file"}, {Key: "slab_reclaimable"}}
	if g.version1 {
		stat = [...]kernelfile.Field{{Key: "total_active_file"}, {Key: "total_inactive_file"}, {Key: "total_rss"},
			{Key: "total_shmem"}, {Key: "total_workingset_refault_file"}, {Key: "slab_reclaimable"}}
	}
	before := number(owner.current)
	if owner.stat.Fields(stat[:]) != nil || !stat[0].Found {
		return recording.Sample{Limit: s.Limit}, true
	}
	current := min(before, number(owner.current), kernelfile.MaxFigure)
	s.KernelCache = stat[5].Value + min(number(owner.kernel), kernelfile.MaxFigure)
	s.Cache = stat[0].Value + stat[1].Value + s.KernelCache
	s.WorkingSet = max(current-stat[1].Value, 0)
	s.Refaulted = stat[4].Value * int64(os.Getpagesize()) & (1<<58 - 1)
	held := max(current-s.Cache, 0)
	s.Tmpfs = min(stat[3].Value, held)
	s.Others = min(stat[2].Value, held-s.Tmpfs)
	s.Kernel = held - s.Tmpfs - s.Others
	return s, true
}

// number returns 0 for a file that is missing or cannot be read.
func number(file *kernelfile.File) int64 {
	if file == nil {
		return 0
	}
	n, _ := file.Number()
	return n
}

func (g *group) close() {
	g.root.Close()
	for _, level := range g.levels {
		for _, file := range append(level.limits, level.current, level.kernel, level.stat) {
			file.Close()
		}
	}
}
