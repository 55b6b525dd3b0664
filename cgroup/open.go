package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel/cgroupfs"
	"github.com/headroom/headroom/internal/kernel/kernelfile"
)

const lambdaVariable = "AWS_LAMBDA_FUNCTION_MEMORY_SIZE"

// Open finds the files that hold this process's limit. root stands for "/" and holds proc and sys; "" is "/" itself.
//
// A missing file is no error, since kernels differ. If one is malformed or unreadable, Open names it in the error and
// also returns a Reader for all the rest. The Reader is never nil, and must be closed.
func Open(root string) (*Reader, error) {
	if root == "" {
		root = "/"
	}
	r := &Reader{root: root}
	o := opener{Reader: r}
	r.status = o.open("/proc/self/status", "")
	o.openHost()
	o.readLambda()
	o.openGroups()
	return r, errors.Join(o.errs...)
}

// An opener fills in a Reader, and collects what goes wrong on the way.
type opener struct {
	*Reader
	errs []error
}

// check reports whether err is nil, and keeps it unless it is only about a missing file.
func (o *opener) check(err error) bool {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		o.errs = append(o.errs, err)
	}
	return err == nil
}

// open returns nil for a file that cannot be opened.
func (o *opener) open(dir, name string) *kernelfile.File {
	file, err := kernelfile.Open(filepath.Join(o.root, dir, name))
	if o.check(err) {
		o.files = append(o.files, file)
	}
	return file
}

func (o *opener) openHost() {
	o.host.meminfo = o.open("/proc", "meminfo")
	memory, err := o.host.read()
	if !o.check(err) {
		o.host.meminfo = nil
	}
	o.hostRAM = memory.HostRAM
}

func (o *opener) readLambda() {
	text := bytesize.Trim(os.Getenv(lambdaVariable))
	if text == "" {
		return
	}
	mebibytes, ok := kernelfile.ParseNumber([]byte(text))
	if !ok || mebibytes == 0 || mebibytes > bytesize.TiB/bytesize.MiB {
		o.check(fmt.Errorf("%s is %.40q, where a number of MiB belongs", lambdaVariable, text))
		return
	}
	o.lambda = mebibytes * bytesize.MiB
}

func (o *opener) openGroups() {
	if o.membership = o.open("/proc/self", "cgroup"); o.membership == nil {
		return
	}
	text, err := o.membership.Read()
	if !o.check(err) {
		return
	}
	o.membershipText, o.membershipRead = string(text), time.Now()
	member, err := cgroupfs.ParseMembership(o.membershipText)
	if err != nil {
		o.check(fmt.Errorf("%s: %w", o.membership.Path(), err))
	}
	if member.Version == "" {
		return
	}
	dirs := directories(member.Path, o.readMounts(member.Version))
	if len(dirs) == 0 {
		o.hidden = fmt.Sprintf("no mount shows this process's cgroup %.200q, so a limit on it cannot be seen", member.Path)
		if strings.Contains(member.Path+"/", "/../") {
			o.hidden = fmt.Sprintf("this process's cgroup %.200q is outside its cgroup namespace, so a limit on it cannot be seen", member.Path)
		}
		return
	}
	o.group, o.version = filepath.Join(o.root, dirs[0]), member.Version
	for _, dir := range dirs {
		o.levels = append(o.levels, cgroupfs.OpenLevel(member.Version, func(name string) *kernelfile.File { return o.open(dir, name) }))
	}
	o.dropBadFiles()
	if leaf := o.levels[0]; leaf.StatPath() == "" && !leaf.HasLimitFile() {
		if _, err := os.Stat(o.group); err != nil {
			o.hidden = fmt.Sprintf("the directory of this process's cgroup %.200q is missing, so a limit on it cannot be seen", member.Path)
		}
	}
	// The true top of a v2 hierarchy has no limit files; the top of a container's view of it has.
	if member.Version == cgroupfs.V2 && o.levels[len(dirs)-1].HasLimitFile() {
		o.hidden = "the cgroups above this container's are not mounted, so a limit on one of them (as on an Amazon ECS task) cannot be seen"
	}
}

func (o *opener) readMounts(version cgroupfs.Version) []mount {
	path := filepath.Join(o.root, "/proc/self/mountinfo")
	text, err := kernelfile.ReadOnce(path)
	if !o.check(err) {
		return nil
	}
	mounts, err := parseMounts(text, version)
	if err != nil {
		o.check(fmt.Errorf("%s: %w", path, err))
	}
	return mounts
}

// dropBadFiles keeps one malformed file from spoiling every reading. The figures of the upper levels can be slow to
// read, so they are tried only once something has failed.
func (o *opener) dropBadFiles() {
	if _, err := o.readGroups(); err == nil {
		return
	}
	for _, l := range o.levels {
		l.DropBadFiles(o.check)
	}
}
