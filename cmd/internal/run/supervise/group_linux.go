package supervise

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/headroom/headroom/internal/kernel"
)

// A cappedGroup is a cgroup v2 group that we made for a child.
type cappedGroup struct {
	dir    string
	handle *os.File
	events kernel.Cgroup  // for its count of kills
	undo   []func() error // one for each step that was taken to make it
}

func newCappedGroup(limit int64, own string) (*cappedGroup, error) {
	home, err := findParent(own)
	if err != nil {
		return nil, err
	}
	g := &cappedGroup{}
	if home == own {
		err = g.moveToLeaf(own)
	}
	if err == nil {
		err = g.create(home, limit)
	}
	if err != nil {
		return nil, errors.Join(err, g.remove())
	}
	return g, nil
}

// moveToLeaf moves this process into a leaf of its own group, so that the group can hand its memory controller down.
func (g *cappedGroup) moveToLeaf(own string) error {
	leaf, err := g.makeDir(own, "headroom-wrapper-")
	if err != nil {
		return err
	}
	self := strconv.Itoa(os.Getpid())
	if err := writeSetting(leaf, "cgroup.procs", self); err != nil {
		return err
	}
	g.undo = append(g.undo, func() error { return writeSetting(own, "cgroup.procs", self) })

	if err := writeSetting(own, "cgroup.subtree_control", "+memory"); err != nil {
		return err
	}
	g.undo = append(g.undo, func() error { return writeSetting(own, "cgroup.subtree_control", "-memory") })
	return nil
}

func (g *cappedGroup) create(home string, limit int64) (err error) {
	if g.dir, err = g.makeDir(home, "headroom-"); err != nil {
		return err
	}
	if err := writeSetting(g.dir, "memory.max", strconv.FormatInt(limit, 10)); err != nil {
		return err
	}
	// With swap, the tree would slow down at the limit and grow on.
	if err := writeSetting(g.dir, "memory.swap.max", "0"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	g.events = kernel.Cgroup{Dir: g.dir, Version: kernel.V2}
	if g.handle, err = os.Open(g.dir); err != nil {
		return err
	}
	return g.tryStart()
}

// tryStart finds out now, while the watchdog is still a choice, whether a process can start inside the group. That
// takes clone3, which kernels before 5.7 and some seccomp profiles refuse. Only the exec can fail with ENOTDIR.
func (g *cappedGroup) tryStart() error {
	attr := &syscall.ProcAttr{Sys: &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(g.handle.Fd())}}
	if _, err := syscall.ForkExec(filepath.Join(g.dir, "memory.max", "none"), nil, attr); err != syscall.ENOTDIR {
		return fmt.Errorf("cannot start a process in a cgroup: %w", err)
	}
	return nil
}

func (g *cappedGroup) makeDir(parent, prefix string) (string, error) {
	dir, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return "", err
	}
	g.undo = append(g.undo, func() error { return os.Remove(dir) })
	// A child that becomes another user still needs to read its limit.
	return dir, os.Chmod(dir, 0o755)
}

// remove stops at the first step that cannot be undone, so that processes that outlive the child keep their limit.
func (g *cappedGroup) remove() error {
	g.events.Close()
	if g.handle != nil {
		g.handle.Close()
	}
	steps := g.undo
	*g = cappedGroup{dir: g.dir}
	for _, undo := range slices.Backward(steps) {
		if err := undo(); errors.Is(err, syscall.EBUSY) {
			return fmt.Errorf("%s is still in use; remove it with rmdir once its processes have ended", QuoteUnprintable(g.dir))
		} else if err != nil {
			return err
		}
	}
	return nil
}

func writeSetting(dir, name, value string) error {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value)
	return errors.Join(err, file.Close())
}
