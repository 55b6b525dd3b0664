package supervise

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/headroom/headroom/internal/kernel"
)

var (
	errNotV2        = errors.New("there is no cgroup v2 memory controller")
	errNotDelegated = errors.New("no cgroup is delegated to this user")
)

// findParent returns the cgroup under which we may make one for the child: our own, or else its parent.
func findParent(own string) (string, error) {
	if !isCgroupV2(own) {
		return "", errNotV2
	}
	// A group can hand its controllers down only once it holds no process, and we move none but ourselves.
	if isDelegated(own) && slices.Contains(words(own, "cgroup.controllers"), "memory") &&
		slices.Equal(words(own, "cgroup.procs"), []string{strconv.Itoa(os.Getpid())}) {
		return own, nil
	}
	// Beside our own group, the child would escape any limit that is set on it.
	parent := filepath.Dir(own)
	if isCgroupV2(parent) && isDelegated(parent) && !isSystemds(parent) && !hasLimits(own) &&
		slices.Contains(words(parent, "cgroup.subtree_control"), "memory") {
		return parent, nil
	}
	if isDelegated(own) {
		return "", errors.New("this cgroup holds other processes, or lacks the memory controller")
	}
	return "", errNotDelegated
}

func isCgroupV2(dir string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) == nil && fs.Type == unix.CGROUP2_SUPER_MAGIC
}

// isDelegated follows the kernel's cgroup-v2 guide: a group is handed to a user by giving them its directory and
// these files. Root owns every group that was handed to nobody, so it also needs the mark that systemd sets.
func isDelegated(dir string) bool {
	user := os.Geteuid()
	for _, name := range []string{".", "cgroup.procs", "cgroup.subtree_control"} {
		var stat unix.Stat_t
		if unix.Stat(filepath.Join(dir, name), &stat) != nil || int(stat.Uid) != user {
			return false
		}
	}
	return user != 0 || hasXattr(dir, "user.delegate") || hasXattr(dir, "trusted.delegate")
}

func hasXattr(dir, attribute string) bool {
	value := make([]byte, 1)
	n, err := unix.Getxattr(dir, attribute, value)
	return err == nil && n == 1 && value[0] == '1'
}

// isSystemds reports whether a user's systemd arranges the groups under dir. It expects to be the only one who does.
func isSystemds(dir string) bool {
	name := filepath.Base(dir)
	return strings.HasSuffix(name, ".slice") || strings.HasPrefix(name, "user@")
}

func hasLimits(dir string) bool { return hasResourceLimits(dir) || isLimited(dir, "pids.max") }

// hasResourceLimits leaves out pids.max, which systemd sets on every unit, and so on a new scope too.
func hasResourceLimits(dir string) bool {
	return isLimited(dir, "memory.max", "memory.high", "cpu.max", "io.max", "cpuset.cpus", "cpuset.mems")
}

func isLimited(dir string, files ...string) bool {
	for _, name := range files {
		if setting := words(dir, name); len(setting) > 0 && setting[0] != "max" {
			return true
		}
	}
	return false
}

// words returns the words of a cgroup's file. A controller that is off has no file, and so no words.
func words(dir, name string) []string { return kernel.Words(filepath.Join(dir, name)) }
