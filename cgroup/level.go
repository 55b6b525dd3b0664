package cgroup

import (
	"fmt"
	"os"

	"github.com/headroom/headroom/internal/kernelfile"
)

// A level is one group on the way from this process's own to the top. A file that the kernel lacks is nil.
type level struct {
	version Source
	limits  []*kernelfile.File
	current *kernelfile.File
	stat    *kernelfile.File
	kernel  *kernelfile.File // v1 only
	swap    *kernelfile.File // v2 only
}

// limit returns the least of this level's own limits, and its file.
func (l *level) limit() (least int64, file string, err error) {
	least = kernelfile.Unlimited
	for _, f := range l.limits {
		limit, err := f.Number()
		if err != nil {
			return 0, "", err
		}
		if isLimit(limit) && limit < least {
			least, file = limit, f.Path()
		}
	}
	return least, file, nil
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
	inherited int64 // see inheritedLimitKey; it may be no limit
}

// inheritedLimit is the cheap way to that one figure.
func (l *level) inheritedLimit() (usage, error) {
	if l.version != V1 || l.stat == nil {
		return usage{}, nil
	}
	fields := [...]kernelfile.Field{{Key: inheritedLimitKey}}
	err := l.stat.Fields(fields[:])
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

var statKeys = map[Source][statCount]string{
	V1: {"total_active_file", "total_inactive_file", "total_rss", "total_shmem", "total_dirty", "total_writeback",
		"total_workingset_refault_file", "total_workingset_refault", "total_swap", inheritedLimitKey},
	V2: {"active_file", "inactive_file", "anon", "shmem", "file_dirty", "file_writeback",
		"workingset_refault_file", "workingset_refault", "slab_reclaimable", inheritedLimitKey},
}

// use returns what counts against this level's limit.
func (l *level) use() (usage, error) {
	if l.current == nil || l.stat == nil {
		return l.inheritedLimit()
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
		return usage{inherited: stat[statInheritedLimit].Value}, reads.err
	}
	if l.version == V1 {
		use.KernelCache, use.Swap = kernel, stat[statSlabOrSwap].Value
	}
	fileLists := stat[statActiveFile].Value + stat[statInactiveFile].Value
	use.settle(current-fileLists-use.KernelCache, fileLists)
	return usage{use, true, stat[statInheritedLimit].Value}, nil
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
