package cgroupfs

import (
	"fmt"
	"os"
	"slices"

	"github.com/headroom/headroom/internal/kernel/kernelfile"
)

// A Level is one group on the way from a process's own to the top. A file that the kernel lacks is nil.
type Level struct {
	version Version
	limits  []*kernelfile.File
	current *kernelfile.File
	stat    *kernelfile.File
	kernel  *kernelfile.File // v1 only
	swap    *kernelfile.File // v2 only
}

// MaxDepth is far more levels than any host has, and bounds the descriptors that a reader holds.
const MaxDepth = 64

// OpenLevel asks open for each of a group's files by name. open returns nil for one that it cannot open, and its caller
// closes the rest.
func OpenLevel(version Version, open func(name string) *kernelfile.File) *Level {
	l := &Level{version: version, stat: open("memory.stat")}
	limits := []string{"memory.max", "memory.high"}
	if version == V1 {
		limits = []string{"memory.limit_in_bytes"}
		l.current, l.kernel = open("memory.usage_in_bytes"), open("memory.kmem.usage_in_bytes")
	} else {
		l.current, l.swap = open("memory.current"), open("memory.swap.current")
	}
	for _, name := range limits {
		if file := open(name); file != nil {
			l.limits = append(l.limits, file)
		}
	}
	return l
}

// HasLimitFile reports whether a limit can be set on this level.
func (l *Level) HasLimitFile() bool { return len(l.limits) > 0 }

// StatPath returns the path of the level's memory.stat, or "" if it has none.
func (l *Level) StatPath() string {
	if l.stat == nil {
		return ""
	}
	return l.stat.Path()
}

// DropBadFiles reads each file, and does without those whose result is not ok.
func (l *Level) DropBadFiles(ok func(error) bool) {
	l.limits = slices.DeleteFunc(l.limits, func(file *kernelfile.File) bool {
		_, err := file.Number()
		return !ok(err)
	})
	for _, file := range []**kernelfile.File{&l.current, &l.kernel, &l.swap} {
		if *file == nil {
			continue
		}
		if _, err := readFigure(*file); !ok(err) {
			*file = nil
		}
	}
	if _, err := l.Usage(); !ok(err) {
		l.stat = nil
	}
}

// Limit returns the least of this level's own limits, and its file, which is "" if there is none.
func (l *Level) Limit() (least int64, file string, err error) {
	least = kernelfile.Unlimited
	for _, f := range l.limits {
		limit, err := f.Number()
		if err != nil {
			return 0, "", err
		}
		if IsLimit(limit) && limit < least {
			least, file = limit, f.Path()
		}
	}
	return least, file, nil
}

// IsLimit tells a limit from v1's many spellings of "unlimited", the least of which is a 32-bit kernel's, just under
// 8 TiB. Some sandboxes say 0.
func IsLimit(bytes int64) bool { return bytes > 0 && bytes < 1<<43-1<<20 }

// inheritedLimitKey names the least limit on a v1 group and all its parents, even those that no mount shows.
const inheritedLimitKey = "hierarchical_memory_limit"

// A Usage is what a level's figures say.
type Usage struct {
	Use
	Known     bool  // the kernel tells Use
	Charged   int64 // the kernel's overall figure, with all cache
	Inherited int64 // on v1, the least limit on the group and all its parents; it may be no limit
}

// InheritedLimit is the cheap way to Usage.Inherited alone.
func (l *Level) InheritedLimit() (Usage, error) {
	if l.version != V1 || l.stat == nil {
		return Usage{}, nil
	}
	fields := [...]kernelfile.Field{{Key: inheritedLimitKey}}
	err := l.stat.Fields(fields[:])
	return Usage{Inherited: fields[0].Value}, err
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

// Usage returns what counts against this level's limit.
func (l *Level) Usage() (Usage, error) {
	if l.current == nil || l.stat == nil {
		return l.InheritedLimit()
	}
	var stat [statCount]kernelfile.Field
	for i, key := range statKeys[l.version] {
		stat[i].Key = key
	}
	// The total is read on both sides of its parts: cache that comes or goes in between must not look like use.
	var reads firstError
	before := reads.number(l.current)
	kernel := reads.number(l.kernel)
	reads.keep(l.stat.Fields(stat[:]))
	current := min(before, reads.number(l.current))
	use := Use{
		Anonymous:   stat[statAnonymous].Value,
		Tmpfs:       stat[statShared].Value,
		Dirty:       stat[statDirty].Value + stat[statWriteback].Value,
		Inactive:    stat[statInactiveFile].Value,
		Refaulted:   pagesToBytes(max(stat[statRefault].Value, stat[statOldRefault].Value)),
		KernelCache: stat[statSlabOrSwap].Value,
		Swap:        reads.number(l.swap),
	}
	if reads.err != nil || !stat[statActiveFile].Found && !stat[statInactiveFile].Found {
		return Usage{Inherited: stat[statInheritedLimit].Value}, reads.err
	}
	if l.version == V1 {
		use.KernelCache, use.Swap = kernel, stat[statSlabOrSwap].Value
	}
	fileLists := stat[statActiveFile].Value + stat[statInactiveFile].Value
	use.Settle(current-fileLists-use.KernelCache, fileLists)
	return Usage{use, true, current, stat[statInheritedLimit].Value}, nil
}

// pagesToBytes wraps around, as a running count may.
func pagesToBytes(pages int64) int64 { return pages * int64(os.Getpagesize()) & (1<<62 - 1) }

// firstError lets a run of reads be checked once, at its end.
type firstError struct{ err error }

func (e *firstError) keep(err error) {
	if e.err == nil {
		e.err = err
	}
}

// number reads a figure of use, which is 0 if the kernel lacks its file.
func (e *firstError) number(file *kernelfile.File) int64 {
	if file == nil {
		return 0
	}
	number, err := readFigure(file)
	e.keep(err)
	return number
}

func readFigure(file *kernelfile.File) (int64, error) {
	number, err := file.Number()
	if number > kernelfile.MaxFigure {
		return 0, fmt.Errorf("%s holds \"max\" or an absurd number, where the bytes in use belong", file.Path())
	}
	return number, err
}
