package kernel

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"
)

// A level is one group on the way from a process's own to the top. A file that the kernel lacks is nil.
type level struct {
	version Version
	limits  []*File
	current *File
	stat    *File
	kernel  *File // v1 only
	swap    *File // v2 only

	limit int64  // the least of limits, as of readLimit
	file  string // that holds it; "" if there is no limit

	siblings     int64 // the use of its groups other than the one that owns the least limit
	siblingsRead time.Time
}

// maxDepth is far more levels than any host has, and bounds the descriptors that a reader holds.
const maxDepth = 64

func (c *Cgroup) openLevel(dir string) *level {
	l, failures := &level{version: c.Version}, len(c.errs)
	// The charge holds the cache, so it is of no use beside a memory.stat that exists and cannot be read.
	if l.stat = c.open(dir, "memory.stat"); len(c.errs) == failures {
		l.current = c.open(dir, c.Version.chargeFile())
	}
	if c.Version == V1 {
		l.limits, l.kernel = []*File{c.open(dir, "memory.limit_in_bytes")}, c.open(dir, "memory.kmem.usage_in_bytes")
	} else {
		l.limits, l.swap = []*File{c.open(dir, "memory.max"), c.open(dir, "memory.high")}, c.open(dir, "memory.swap.current")
	}
	l.limits = slices.DeleteFunc(l.limits, func(file *File) bool { return file == nil })
	return l
}

func (v Version) chargeFile() string {
	if v == V1 {
		return "memory.usage_in_bytes"
	}
	return "memory.current"
}

// OpenCharge opens the file that holds all that the cgroup in dir is charged for, with its cache. It returns nil if there
// is none.
func OpenCharge(dir string) *File {
	for _, version := range []Version{V2, V1} {
		if file, err := Open(dir + "/" + version.chargeFile()); err == nil {
			return file
		}
	}
	return nil
}

// dropBadFiles reads each file, and does without those whose result is not ok.
func (l *level) dropBadFiles(h host, ok func(error) bool) {
	l.limits = slices.DeleteFunc(l.limits, func(file *File) bool {
		_, err := file.Number()
		return !ok(err)
	})
	for _, file := range []**File{&l.current, &l.kernel, &l.swap} {
		if _, err := readFigure(*file); !ok(err) {
			*file = nil
		}
	}
	if _, err := l.usage(h); !ok(err) {
		l.stat, l.current = nil, nil
	}
}

func (l *level) readLimit() error {
	l.limit, l.file = Unlimited, ""
	for _, f := range l.limits {
		limit, err := f.Number()
		if err != nil {
			return err
		}
		if isLimit(limit) && limit < l.limit {
			l.limit, l.file = limit, f.path
		}
	}
	return nil
}

// isLimit tells a limit from v1's many spellings of "unlimited", the least of which is a 32-bit kernel's, just under
// 8 TiB. Some sandboxes say 0.
func isLimit(bytes int64) bool { return bytes > 0 && bytes < 1<<43-1<<20 }

// inheritedLimitKey names the least limit on a v1 group and all its parents, even those that no mount shows.
const inheritedLimitKey = "hierarchical_memory_limit"

// A usage is what a level's figures say.
type usage struct {
	Use
	known     bool  // the kernel tells Use
	inherited int64 // the figure of inheritedLimitKey; it may be no limit
}

// inheritedLimit is the cheap way to usage.inherited alone.
func (l *level) inheritedLimit(host) (usage, error) {
	if l.version != V1 || l.stat == nil {
		return usage{}, nil
	}
	fields := [...]Field{{Key: inheritedLimitKey}}
	err := l.stat.fields(fields[:])
	return usage{inherited: fields[0].Value}, err
}

// The figures of memory.stat that we use.
const (
	statActiveFile = iota
	statInactiveFile
	statAnonymous
	statShared
	statDirty
	statWriteback
	statRefault
	statOldRefault     // before Linux 5.9
	statSlabOrSwap     // slab on v2, swap on v1
	statInheritedLimit // v1 only
	statCount
)

var statKeys = map[Version][statCount]string{
	V1: {"total_active_file", "total_inactive_file", "total_rss", "total_shmem", "total_dirty", "total_writeback",
		"total_workingset_refault_file", "total_workingset_refault", "total_swap", inheritedLimitKey},
	V2: {"active_file", "inactive_file", "anon", "shmem", "file_dirty", "file_writeback",
		"workingset_refault_file", "workingset_refault", "slab_reclaimable", inheritedLimitKey},
}

// usage returns what counts against this level's limit.
func (l *level) usage(h host) (usage, error) {
	if l.current == nil {
		return l.inheritedLimit(h)
	}
	before, beforeErr := readFigure(l.current)
	if l.stat == nil {
		use, err := h.split(before)
		return usage{Use: use, known: before > 0}, cmp.Or(beforeErr, err) // a group with a process is never charged 0
	}
	var stat [statCount]Field
	for i, key := range statKeys[l.version] {
		stat[i].Key = key
	}
	// The total is read on both sides of its parts: cache that comes or goes in between must not look like use.
	kernel, kernelErr := readFigure(l.kernel)
	statErr := l.stat.fields(stat[:])
	after, afterErr := readFigure(l.current)
	swap, swapErr := readFigure(l.swap)
	err := cmp.Or(beforeErr, kernelErr, statErr, afterErr, swapErr)
	if err != nil || !stat[statActiveFile].Found && !stat[statInactiveFile].Found {
		return usage{inherited: stat[statInheritedLimit].Value}, err
	}
	use := Use{
		Anonymous:   stat[statAnonymous].Value,
		Tmpfs:       stat[statShared].Value,
		Dirty:       stat[statDirty].Value + stat[statWriteback].Value,
		Inactive:    stat[statInactiveFile].Value,
		Refaulted:   pagesToBytes(max(stat[statRefault].Value, stat[statOldRefault].Value)),
		KernelCache: stat[statSlabOrSwap].Value,
		Swap:        swap,
	}
	if l.version == V1 {
		use.KernelCache, use.Swap = kernel, stat[statSlabOrSwap].Value
	}
	fileLists := stat[statActiveFile].Value + stat[statInactiveFile].Value
	use.settle(min(before, after)-fileLists-use.KernelCache, fileLists)
	return usage{use, true, stat[statInheritedLimit].Value}, nil
}

// pagesToBytes wraps around, as a running count may.
func pagesToBytes(pages int64) int64 { return pages * int64(os.Getpagesize()) & (1<<62 - 1) }

// readFigure reads a figure of use, which is 0 if the kernel lacks its file.
func readFigure(file *File) (int64, error) {
	if file == nil {
		return 0, nil
	}
	number, err := file.Number()
	if number > MaxFigure {
		return 0, fmt.Errorf("%s holds \"max\" or an absurd number, where the bytes in use belong", file.path)
	}
	return number, err
}
