package kernel

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"
)

// A Cgroup is the memory cgroup of a process, with its parents and the host above them. It keeps their files open, so that
// reading them again is cheap. It is not safe for concurrent use.
type Cgroup struct {
	Dir     string // "" if no mount shows the group
	Version Version
	Hidden  string // why there may be a limit that cannot be seen, or ""
	HostRAM int64  // 0 if unknown

	host   host
	levels []*level // from Dir upwards
	kills  *File    // opened on first use

	membership     *File
	membershipText string

	files []*File
	errs  []error // of opening
}

// Read returns the least limit on the way up, and the use at the level that owns it. Its Limit is 0 if there is none within
// the host's RAM. It does not allocate.
func (c *Cgroup) Read() (Memory, error) {
	if len(c.levels) == 0 {
		return Memory{}, nil
	}
	memory := Memory{Limit: Unlimited}
	owner, read := 0, (*level).inheritedLimit
	for i, l := range c.levels {
		if err := l.readLimit(); err != nil {
			return Memory{}, err
		}
		// Of equal limits the outer one is reached first, since siblings count against it too.
		if l.file != "" && l.limit <= memory.Limit {
			memory.Limit, memory.File, owner, read = l.limit, l.file, i, (*level).usage
		}
	}
	figures, err := read(c.levels[owner], c.host)
	if err == nil && isLimit(figures.inherited) && figures.inherited < memory.Limit {
		memory.Limit, memory.File = figures.inherited, c.levels[owner].stat.path
		owner = len(c.levels) - 1 // the top that we can see is the nearest to the hidden one
		figures, err = c.levels[owner].usage(c.host)
	}
	if err != nil || memory.File == "" || c.HostRAM > 0 && memory.Limit > c.HostRAM {
		return Memory{}, err
	}
	if memory.Use, memory.UseKnown = figures.Use, figures.known; memory.UseKnown {
		c.lowerToParents(&memory, c.levels[owner+1:])
	}
	return memory, nil
}

// siblingsInterval spares the memory.stat of the upper levels, for which the kernel sums up every group below.
const siblingsInterval = time.Second

// lowerToParents lowers a limit to what a looser parent leaves of it, once the parent's other groups have had their part.
// It moves in steps of 1/32, so that it does not change with every reading.
func (c *Cgroup) lowerToParents(memory *Memory, parents []*level) {
	own, step := memory.Use.Total, max(memory.Limit/32, 1)
	for _, l := range parents {
		if !l.killsWhenFull() {
			continue
		}
		if time.Since(l.siblingsRead) >= siblingsInterval {
			l.siblings, l.siblingsRead = 0, time.Now()
			if charged, _ := readFigure(l.current); charged-own > l.limit-memory.Limit {
				// The figures are zeros if it does not tell. A parent that swaps makes room that way.
				if figures, _ := l.usage(c.host); figures.Swap == 0 {
					l.siblings = max(figures.Total-own, 0)
				}
			}
		}
		if left := l.limit - l.siblings; left < memory.Limit {
			memory.Limit, memory.File = max(left-left%step, step), l.file
		}
	}
}

// killsWhenFull reports whether a parent that its other groups have filled puts this one at risk. At memory.high, as on
// a systemd slice, it is only slowed. A Kubernetes node owes each pod its request, and evicts those that exceed theirs.
func (l *level) killsWhenFull() bool {
	return l.file != "" && filepath.Base(l.file) != "memory.high" && !strings.Contains(l.file, "kubepods")
}

// ReadHost returns the host's RAM as a limit, which is 0 if the system does not tell. It does not allocate.
func (c *Cgroup) ReadHost() (Memory, error) {
	memory, err := c.host.read()
	if err == nil {
		c.HostRAM = memory.Limit
	}
	return memory, err
}

// Moved reports whether the process is no longer in this group. It can take a lock on all of the host's cgroups.
func (c *Cgroup) Moved() (bool, error) {
	if c.membership == nil {
		return false, nil
	}
	text, err := c.membership.Read()
	return err == nil && string(text) != c.membershipText, err
}

// Kills returns how many processes of the group the kernel has ended for lack of memory. After one call it goes on working
// until the group is removed. The error matches [errors.ErrUnsupported] where the kernel keeps no such count.
func (c *Cgroup) Kills() (int64, error) {
	if c.kills == nil && c.Dir != "" {
		name := "memory.events"
		if c.Version == V1 {
			name = "memory.oom_control"
		}
		var err error
		if c.kills, err = Open(filepath.Join(c.Dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
	}
	count := [...]Field{{Key: "oom_kill"}}
	if c.kills != nil {
		if err := c.kills.fields(count[:]); err != nil {
			return 0, err
		}
	}
	if !count[0].Found {
		return 0, fmt.Errorf("no cgroup counts kills here: %w", errors.ErrUnsupported)
	}
	return count[0].Value, nil
}

// Members lists the processes of the cgroup in dir, without those of its children.
func Members(dir string) []int { return parsePIDs(Words(filepath.Join(dir, "cgroup.procs"))) }

// Close closes the Cgroup's files.
func (c *Cgroup) Close() {
	for _, file := range c.files {
		file.Close()
	}
	c.kills.Close()
	c.files, c.kills, c.Dir = nil, nil, "" // so that nothing is opened or closed again
}
