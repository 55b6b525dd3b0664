package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// OpenCgroup finds the files that hold the process's limit.
//
// A missing file is no error, since kernels differ. If one is malformed or unreadable, OpenCgroup names it in the error and
// also returns a Cgroup for all the rest. The Cgroup is never nil, and must be closed.
func (p Proc) OpenCgroup() (*Cgroup, error) {
	c := &Cgroup{}
	c.host.meminfo = c.open(p.fs.Path("proc"), "meminfo")
	if _, err := c.ReadHost(); !c.check(err) {
		c.host.meminfo = nil
	}
	if c.host.arcstats, _ = Open(p.fs.Path("proc/spl/kstat/zfs/arcstats")); c.host.arcstats != nil {
		c.host.arcstats.paged, c.files = true, append(c.files, c.host.arcstats)
	}

	member := c.readMembership(p)
	dirs := c.locate(p.fs, member)
	if p.PID != 0 && (len(dirs) == 0 || !slices.Contains(Members(dirs[0]), p.PID)) {
		member.version = cmp.Or(member.version, V2)
		dirs = locateThroughRoot(p, member)
	}
	if len(dirs) > 0 {
		c.Dir, c.Version = dirs[0], member.version
	}
	for _, dir := range dirs {
		c.levels = append(c.levels, c.openLevel(dir))
	}
	// One malformed file must not spoil every reading. The figures of the upper levels can be slow to read, so they are
	// tried only once something has failed.
	if _, err := c.Read(); err != nil {
		for _, l := range c.levels {
			l.dropBadFiles(c.host, c.check)
		}
	}
	c.Hidden = c.whyHidden(member)
	return c, errors.Join(c.errs...)
}

// check reports whether err is nil, and keeps it unless it is only about a missing file.
func (c *Cgroup) check(err error) bool {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.errs = append(c.errs, err)
	}
	return err == nil
}

// open returns nil for a file that cannot be opened.
func (c *Cgroup) open(dir, name string) *File {
	file, err := Open(filepath.Join(dir, name))
	if c.check(err) {
		c.files = append(c.files, file)
	}
	return file
}

func (c *Cgroup) readMembership(p Proc) (member membership) {
	if c.membership = c.open(p.dir, "cgroup"); c.membership != nil {
		c.check(c.membership.parse(func(text []byte) (err error) {
			c.membershipText = string(text)
			member, err = parseMembership(c.membershipText)
			return err
		}))
	}
	return member
}

// locate returns the directory of a group and those of its parents, as our own mounts show them.
func (c *Cgroup) locate(root FS, member membership) (dirs []string) {
	if member.version == "" {
		return nil
	}
	c.check(readOnce(root.Self().Path("mountinfo"), true, func(text []byte) error {
		mounts, err := parseMounts(string(text), member.version)
		for _, dir := range directories(member.path, mounts) {
			dirs = append(dirs, root.Path(dir))
		}
		return err
	}))
	return dirs
}

// locateThroughRoot serves a sidecar, whose mounts show only its own group, while the process's mounts show the process's.
func locateThroughRoot(p Proc, member membership) (dirs []string) {
	top := p.Path("root/sys/fs/cgroup")
	if member.version == V1 {
		top = filepath.Join(top, "memory")
	}
	// The mount shows either the whole hierarchy, or the group as its top.
	for _, group := range []string{filepath.Clean("/" + member.path), "/"} {
		// Another group's limit would be a wrong answer.
		if slices.Contains(Members(filepath.Join(top, group)), p.PID) {
			for _, dir := range directories(group, []mount{{root: "/", point: "/"}}) {
				dirs = append(dirs, filepath.Join(top, dir))
			}
			break
		}
	}
	return dirs
}

func (c *Cgroup) whyHidden(member membership) string {
	const so = ", so a limit on it cannot be seen"
	switch {
	case member.version == "":
		return ""
	case c.Dir == "" && strings.Contains(member.path+"/", "/../"):
		return fmt.Sprintf("this process's cgroup %.200q is outside its cgroup namespace"+so, member.path)
	case c.Dir == "":
		return fmt.Sprintf("no mount shows this process's cgroup %.200q"+so, member.path)
	// The true top of a v2 hierarchy has no limit files; the top of a container's view of it has.
	case c.Version == V2 && len(c.levels[len(c.levels)-1].limits) > 0:
		return "the cgroups above this container's are not mounted, so a limit on one of them " +
			"(as on an Amazon ECS task) cannot be seen"
	}
	if _, err := os.Stat(c.Dir); err != nil {
		return fmt.Sprintf("the directory of this process's cgroup %.200q is missing"+so, member.path)
	}
	return ""
}
