package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/headroom/headroom/internal/kernel/cgroupfs"
	"github.com/headroom/headroom/internal/kernel/kernelfile"
	"github.com/headroom/headroom/internal/kernel/procmem"
)

// A Reader keeps the kernel's files open, so that reading them again is cheap. It is not safe for concurrent use.
type Reader struct {
	root    string
	files   []*kernelfile.File
	status  *kernelfile.File
	host    host
	hostRAM int64
	lambda  int64

	membership     *kernelfile.File
	membershipText string
	membershipRead time.Time
	version        cgroupfs.Version
	group          string
	levels         []*cgroupfs.Level // from this process's own group upwards
	hidden         string            // why there may be a limit that we cannot see
}

// Read returns the limit and the use as they are now. It follows a limit that changes, and a process that is moved
// to another group. It does not allocate, except after such a move.
func (r *Reader) Read() (Memory, error) {
	if err := r.followMove(); err != nil {
		return Memory{}, err
	}
	memory, err := r.readGroups()
	if err != nil {
		return Memory{}, err
	}
	if memory.Source == None {
		if memory, err = r.host.read(); err != nil {
			return Memory{}, err
		}
		r.hostRAM = memory.HostRAM
	}
	// Lambda's VM is a little larger than the function, and its cgroups are not where it sets the limit.
	if r.lambda > 0 && (memory.Source == None || r.lambda < memory.Limit) {
		memory = Memory{Limit: r.lambda, Source: Lambda, File: lambdaVariable, HostRAM: r.hostRAM}
	}
	if !memory.UseKnown {
		own, err := procmem.ReadStatus(r.status)
		if err != nil {
			return Memory{}, err
		}
		memory.Use = Use{Total: own.Anonymous + own.Shared, Anonymous: own.Anonymous, Tmpfs: own.Shared, Swap: own.Swap}
	}
	return memory, nil
}

// readGroups returns the least limit on the way up. Its Source is None if there is none within the host's RAM.
func (r *Reader) readGroups() (Memory, error) {
	memory := Memory{Limit: kernelfile.Unlimited, Source: Source(r.version), HostRAM: r.hostRAM}
	var owner *cgroupfs.Level
	for _, l := range r.levels {
		limit, file, err := l.Limit()
		if err != nil {
			return Memory{}, err
		}
		// Of equal limits the outer one is reached first, since siblings count against it too.
		if file != "" && limit <= memory.Limit {
			memory.Limit, memory.File, owner = limit, file, l
		}
	}
	if len(r.levels) == 0 {
		return Memory{Source: None}, nil
	}
	reporter, read := r.levels[0], (*cgroupfs.Level).InheritedLimit
	if owner != nil {
		reporter, read = owner, (*cgroupfs.Level).Usage
	}
	figures, err := read(reporter)
	if err == nil && cgroupfs.IsLimit(figures.Inherited) && figures.Inherited < memory.Limit {
		memory.Limit, memory.File = figures.Inherited, reporter.StatPath()
		figures, err = r.levels[len(r.levels)-1].Usage() // the top that we can see is the nearest to the hidden owner
	}
	if memory.File == "" || r.hostRAM > 0 && memory.Limit > r.hostRAM {
		return Memory{Source: None}, err
	}
	memory.Use, memory.UseKnown = Use(figures.Use), figures.Known
	return memory, err
}

// moveCheckInterval spares the lock on all of the host's cgroups that reading /proc/self/cgroup can take.
const moveCheckInterval = time.Second

// followMove opens the files anew if the process is no longer in the group that it was in.
func (r *Reader) followMove() error {
	if r.membership == nil || time.Since(r.membershipRead) < moveCheckInterval {
		return nil
	}
	r.membershipRead = time.Now()
	text, err := r.membership.Read()
	if err != nil || string(text) == r.membershipText {
		return err
	}
	moved, err := Open(r.root)
	*r, *moved = *moved, *r
	return errors.Join(err, moved.Close())
}

// Hidden says why a limit may exist that cannot be seen from here, or returns "" if there is no such reason.
// It matters most when Read finds no limit but the host's RAM, which is then a guess.
func (r *Reader) Hidden() string { return r.hidden }

// Group returns the directory of this process's own memory cgroup, or "" if no mount shows it.
func (r *Reader) Group() string { return r.group }

// Kills returns how many processes the kernel has ended for lack of memory in this process's cgroup.
// The error matches [errors.ErrUnsupported] where the kernel keeps no such count.
func (r *Reader) Kills() (int64, error) {
	fields := []kernelfile.Field{{Key: cgroupfs.KillsKey}}
	if r.group != "" {
		file, err := kernelfile.Open(filepath.Join(r.group, r.version.KillsFile()))
		if err == nil {
			defer file.Close()
			err = file.Fields(fields)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
	}
	if !fields[0].Found {
		return 0, fmt.Errorf("no cgroup counts kills here: %w", errors.ErrUnsupported)
	}
	return fields[0].Value, nil
}

// Close closes the Reader's files.
func (r *Reader) Close() error {
	for _, file := range r.files {
		file.Close()
	}
	return nil
}
