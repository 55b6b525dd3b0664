package probe

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/internal/kernel/cgroupfs"
	"github.com/headroom/headroom/internal/kernel/kernelfile"
	"github.com/headroom/headroom/internal/kernel/procfs"
	"github.com/headroom/headroom/internal/recording"
)

// A group is the memory cgroup of another process. Package cgroup finds only that of its own.
type group struct {
	dir     string   // holds the process
	root    *os.Root // is dir, still when a path through /proc/PID/root has gone with the process
	version cgroupfs.Version
	levels  []*cgroupfs.Level // from dir upwards
	files   []*kernelfile.File
}

// openGroup returns nil if no mount shows the process's group. ownDir is the directory of ours, or "".
func openGroup(proc procfs.Dir, pid int, ownDir string) *group {
	// A file that is missing or malformed leaves the top of the mount to try.
	theirs, _ := cgroupfs.ParseMembership(string(proc.Read(pid, "cgroup")))
	own, _ := os.ReadFile(filepath.Join(string(proc), "self", "cgroup"))
	ours, _ := cgroupfs.ParseMembership(string(own))
	var candidates []string
	if ownDir != "" && !strings.Contains(theirs.Path, "/..") {
		if way, err := filepath.Rel(ours.Path, theirs.Path); err == nil {
			candidates = append(candidates, filepath.Join(ownDir, way))
		}
	}
	// A sidecar's mounts show only its own group, but the target's mounts show the target's.
	mount := proc.Path(pid, "root/sys/fs/cgroup")
	if theirs.Version == cgroupfs.V1 {
		mount = filepath.Join(mount, "memory")
	}
	candidates = append(candidates, filepath.Join(mount, filepath.Clean("/"+theirs.Path)), mount)

	for _, dir := range candidates {
		root, err := os.OpenRoot(dir)
		if err != nil {
			continue
		}
		// Another group's limit would be a wrong answer.
		if g := (&group{dir: dir, root: root, version: cmp.Or(theirs.Version, cgroupfs.V2)}); slices.Contains(g.members(), pid) {
			g.openLevels()
			return g
		}
		root.Close()
	}
	return nil
}

func (g *group) openLevels() {
	for dir := g.dir; len(g.levels) < cgroupfs.MaxDepth; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "cgroup.procs")); err != nil {
			return
		}
		g.levels = append(g.levels, cgroupfs.OpenLevel(g.version, func(name string) *kernelfile.File {
			file, _ := kernelfile.Open(filepath.Join(dir, name)) // nil for one that this kernel lacks
			g.files = append(g.files, file)
			return file
		}))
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
	text, _ := g.root.ReadFile(g.version.KillsFile())
	field := [...]kernelfile.Field{{Key: cgroupfs.KillsKey}}
	err := kernelfile.Scan(text, field[:])
	return field[0].Value, err == nil && field[0].Found
}

// read returns the tightest limit under hostRAM and its use, with all anonymous memory as Others. It reports whether
// there is such a limit.
func (g *group) read(hostRAM int64) (s recording.Sample, limited bool) {
	var owner *cgroupfs.Level
	least := hostRAM
	for _, level := range g.levels {
		if limit, _, err := level.Limit(); err == nil && limit <= least {
			least, owner = limit, level
		}
	}
	if owner == nil || owner.StatPath() == "" {
		return recording.Sample{}, false
	}
	u, _ := owner.Usage() // zeros if the group has just gone
	return recording.Sample{
		Limit: least, Others: u.Anonymous, Tmpfs: u.Tmpfs, Kernel: u.Kernel,
		Cache: u.Clean + u.Dirty + u.KernelCache, KernelCache: u.KernelCache,
		WorkingSet: max(u.Charged-u.Inactive, 0), Refaulted: u.Refaulted & (1<<58 - 1),
	}, true
}

func (g *group) close() {
	g.root.Close()
	for _, file := range g.files {
		file.Close()
	}
}
