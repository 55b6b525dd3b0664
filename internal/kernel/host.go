package kernel

import (
	"bytes"
	"fmt"
)

// A host holds the files of the machine's own figures. One that the system lacks is nil.
type host struct{ meminfo, arcstats *File }

// The figures of /proc/meminfo that we use.
const (
	memTotal = iota
	memFree
	memAvailable
	memActiveFile
	memInactiveFile
	memAnonymous
	memShared
	memDirty
	memWriteback
	memSlab
	memSwapTotal
	memSwapFree
	memCount
)

type meminfo [memCount]Field

var meminfoKeys = [memCount]string{"MemTotal", "MemFree", "MemAvailable", "Active(file)", "Inactive(file)", "AnonPages", "Shmem",
	"Dirty", "Writeback", "SReclaimable", "SwapTotal", "SwapFree"}

func (h host) readMeminfo() (info meminfo, _ error) {
	if h.meminfo == nil {
		return info, nil
	}
	for i, key := range meminfoKeys {
		info[i].Key = key
	}
	err := h.meminfo.fields(info[:])
	if err == nil && info[memTotal].Value == 0 {
		err = fmt.Errorf("%s has no MemTotal line", h.meminfo.path)
	}
	return info, err
}

func (info *meminfo) pageCache() int64 {
	return info[memActiveFile].Value + info[memInactiveFile].Value
}

// read returns the host's RAM as a limit. What is not available is in use, whoever holds it.
func (h host) read() (Memory, error) {
	info, err := h.readMeminfo()
	if err != nil || h.meminfo == nil {
		return Memory{}, err
	}
	ram := info[memTotal].Value
	memory := Memory{Limit: ram, File: h.meminfo.path, UseKnown: info[memAvailable].Found}
	if !memory.UseKnown {
		return memory, nil
	}
	memory.Use = Use{
		Anonymous:   info[memAnonymous].Value,
		Tmpfs:       info[memShared].Value,
		Dirty:       info[memDirty].Value + info[memWriteback].Value,
		KernelCache: info[memSlab].Value,
		Inactive:    info[memInactiveFile].Value,
		Swap:        max(info[memSwapTotal].Value-info[memSwapFree].Value, 0),
	}
	unavailable := ram - info[memAvailable].Value
	// Any part of the ARC that the kernel does count as available must not come off the memory of processes.
	arc := min(h.reclaimableARC(), max(unavailable-memory.Use.Anonymous-memory.Use.Tmpfs, 0))
	if !info[memAnonymous].Found {
		memory.Use.Anonymous = ram // all that is in use, rather than blame the kernel
	}
	memory.Use.settle(unavailable-arc, info.pageCache()+arc)
	return memory, nil
}

// reclaimableARC returns how far ZFS's cache can shrink. It is not page cache, so MemAvailable leaves it out.
func (h host) reclaimableARC() int64 {
	if h.arcstats == nil {
		return 0
	}
	text, _ := h.arcstats.Read() // none once the module is unloaded
	size, _ := kstat(text, "size")
	least, ok := kstat(text, "c_min")
	if !ok {
		return 0
	}
	return max(size-least, 0)
}

// kstat finds a figure in a table whose lines are a name, a type and a value.
func kstat(text []byte, name string) (int64, bool) {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if end := bytes.IndexAny(line, " \t"); end > 0 && string(line[:end]) == name {
			value, ok := ParseNumber(line[bytes.LastIndexAny(line, " \t"):])
			return min(value, MaxFigure), ok
		}
	}
	return 0, false
}

// split divides the charge of a cgroup that has no memory.stat, as under gVisor, whose meminfo describes the sandbox.
// Of the machine's page cache and tmpfs, the group has at least what does not fit in the memory that is used outside it.
// That is all of them for a sandbox's only container.
func (h host) split(charged int64) (Use, error) {
	info, err := h.readMeminfo()
	outside := max(info[memTotal].Value-info[memFree].Value-charged, 0)
	cache := min(max(info.pageCache()-outside, 0), charged)
	use := Use{Anonymous: charged, Tmpfs: max(info[memShared].Value-outside, 0), Inactive: min(info[memInactiveFile].Value, cache)}
	use.settle(charged-cache, cache)
	return use, err
}
