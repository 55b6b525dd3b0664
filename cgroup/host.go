package cgroup

import (
	"fmt"

	"github.com/headroom/headroom/internal/kernel/cgroupfs"
	"github.com/headroom/headroom/internal/kernel/kernelfile"
)

// host reads the machine's own figures. meminfo is nil where the system lacks it.
type host struct{ meminfo *kernelfile.File }

// The figures of /proc/meminfo that we use.
const (
	memTotal = iota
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

var meminfoKeys = [memCount]string{"MemTotal", "MemAvailable", "Active(file)", "Inactive(file)", "AnonPages", "Shmem",
	"Dirty", "Writeback", "SReclaimable", "SwapTotal", "SwapFree"}

// read returns the host's RAM as a limit. What is not available is in use, whoever holds it.
func (h host) read() (Memory, error) {
	if h.meminfo == nil {
		return Memory{Source: None}, nil
	}
	var info [memCount]kernelfile.Field
	for i, key := range meminfoKeys {
		info[i].Key = key
	}
	if err := h.meminfo.Fields(info[:]); err != nil {
		return Memory{}, err
	}
	ram := info[memTotal].Value
	if ram == 0 {
		return Memory{}, fmt.Errorf("%s has no MemTotal line", h.meminfo.Path())
	}
	memory := Memory{Limit: ram, Source: Host, File: h.meminfo.Path(), HostRAM: ram, UseKnown: info[memAvailable].Found}
	if memory.UseKnown {
		use := cgroupfs.Use{
			Anonymous:   info[memAnonymous].Value,
			Tmpfs:       info[memShared].Value,
			Dirty:       info[memDirty].Value + info[memWriteback].Value,
			KernelCache: info[memSlab].Value,
			Inactive:    info[memInactiveFile].Value,
			Swap:        max(info[memSwapTotal].Value-info[memSwapFree].Value, 0),
		}
		if !info[memAnonymous].Found {
			use.Anonymous = ram // all that is in use, rather than blame the kernel
		}
		use.Settle(ram-info[memAvailable].Value, info[memActiveFile].Value+info[memInactiveFile].Value)
		memory.Use = Use(use)
	}
	return memory, nil
}
