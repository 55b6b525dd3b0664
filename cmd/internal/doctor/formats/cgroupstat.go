package formats

import (
	"cmp"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// cgroupStat holds the lines of memory.stat, of either version, and of the files beside it, by name.
type cgroupStat map[string]evidence.Figure

// cgroupStatKey reports whether a line of memory.stat, memory.events or memory.oom_control is of use.
func cgroupStatKey(key []byte) bool {
	if len(key) > 6 && string(key[:6]) == "total_" {
		key = key[6:]
	}
	switch string(key) {
	case "anon", "file", "kernel", "kernel_stack", "pagetables", "sock", "shmem", "file_mapped", "file_dirty",
		"file_writeback", "anon_thp", "inactive_anon", "active_anon", "inactive_file", "active_file", "unevictable",
		"slab", "slab_reclaimable", "slab_unreclaimable", "workingset_refault", "workingset_refault_file", "pgsteal",
		"pgmajfault", "cache", "rss", "rss_huge", "mapped_file", "dirty", "writeback", "hierarchical_memory_limit",
		"max", "high", "oom", "oom_kill":
		return true
	}
	return false
}

// get returns the first that is known. Version 1's total, which counts the groups below, comes before its plain line.
func (s cgroupStat) get(keys ...string) evidence.Figure {
	for _, key := range keys {
		if f := cmp.Or(s["total_"+key], s[key]); f.Known {
			return f
		}
	}
	return evidence.Figure{}
}

func (s cgroupStat) cgroup() evidence.Cgroup {
	c := evidence.Cgroup{
		Current:           s.get("memory.current", "memory.usage_in_bytes"),
		Peak:              s.get("memory.peak", "memory.max_usage_in_bytes"),
		Anonymous:         s.get("anon", "rss"),
		Tmpfs:             s.get("shmem"),
		HugePages:         s.get("anon_thp", "rss_huge"),
		ActiveFile:        s.get("active_file"),
		InactiveFile:      s.get("inactive_file"),
		Mapped:            s.get("file_mapped", "mapped_file"),
		Dirty:             s.get("file_dirty", "dirty"),
		Writeback:         s.get("file_writeback", "writeback"),
		Sockets:           s.get("sock", "memory.kmem.tcp.usage_in_bytes"),
		PageTables:        s.get("pagetables"),
		KernelStacks:      s.get("kernel_stack"),
		SlabReclaimable:   s.get("slab_reclaimable"),
		SlabUnreclaimable: s.get("slab_unreclaimable"),
		Refaults:          s.get("workingset_refault_file", "workingset_refault"),
		MajorFaults:       s.get("pgmajfault"),
		Reclaimed:         s.get("pgsteal"),
		LimitHits:         sumOf(s["max"], s["high"], s["memory.failcnt"]),
		Kills:             s.get("oom_kill"),
		SomeStall:         s["some"],
		FullStall:         s["full"],
	}
	for _, key := range []string{"memory.max", "memory.high", "memory.limit_in_bytes", "hierarchical_memory_limit"} {
		if f := s[key]; f.Value > 0 && (!c.Limit.Known || f.Value < c.Limit.Value) {
			c.Limit = f
		}
	}
	slab := cmp.Or(s["slab"], sumOf(c.SlabReclaimable, c.SlabUnreclaimable))
	c.Kernel = cmp.Or(s.get("kernel", "memory.kmem.usage_in_bytes"), sumOf(slab, c.KernelStacks, c.PageTables))

	files, lists := s.get("file", "cache"), sumOf(c.InactiveFile, c.ActiveFile)
	if !c.Tmpfs.Known && files.Known && c.InactiveFile.Known && c.ActiveFile.Known {
		// Old kernels have no shmem line, but keep those pages off the file lists.
		c.Tmpfs = minus(files, sumOf(lists, s.get("unevictable")))
	}
	c.Cache = cmp.Or(minus(files, c.Tmpfs), lists)
	return c
}

// cgroupFigures lists every figure of a reading.
func cgroupFigures(c *evidence.Cgroup) []*evidence.Figure {
	return []*evidence.Figure{
		&c.Current, &c.Anonymous, &c.Cache, &c.Tmpfs, &c.Kernel, &c.Peak, &c.HugePages, &c.ActiveFile, &c.InactiveFile,
		&c.Mapped, &c.Dirty, &c.Writeback, &c.Sockets, &c.PageTables, &c.KernelStacks, &c.SlabReclaimable,
		&c.SlabUnreclaimable, &c.Refaults, &c.MajorFaults, &c.Reclaimed, &c.LimitHits, &c.Kills, &c.SomeStall,
		&c.FullStall,
	}
}

// cgroupMerge joins the reading of another file to c, unless both have the same figure and so are two readings.
func cgroupMerge(c *evidence.Cgroup, other evidence.Cgroup) bool {
	mine, theirs := cgroupFigures(c), cgroupFigures(&other)
	for i := range mine {
		if mine[i].Known && theirs[i].Known {
			return false
		}
	}
	for i := range mine {
		*mine[i] = cmp.Or(*mine[i], *theirs[i])
	}
	if other.Limit.Known && (!c.Limit.Known || other.Limit.Value < c.Limit.Value) {
		c.Limit = other.Limit
	}
	return true
}
