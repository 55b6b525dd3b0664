package measure

import (
	"bytes"
	"os"
	"time"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
)

const (
	// codeCache is about the page cache that the busy code of a large program takes. With more, it is data that is read back.
	codeCache = 16 * bytesize.MiB

	// A slow disk shows in the threads that wait for it. With a fast one the time goes into the kernel's work on the pages,
	// so these rates, for each second, stand for it.
	stallingRefaults, stallingFaults = 200 * bytesize.MiB, 100

	// The kernel adds up a cgroup's counts in batches, so in a shorter time they may not move.
	leastInterval = 200 * time.Millisecond

	// Mappings are read this often at most, since that takes time in proportion to the heap.
	mappingsEvery = time.Second
	// The faults are taken to be of code while mapped data is under this share of it.
	mostData = 1.0 / 8
)

// A StallDetector finds a process that waits for its own code to be read back, and not for files that it reads or maps.
// It reads nothing while there is room for that code.
type StallDetector struct {
	last    paging
	stalled bool

	mappingsAt time.Duration
	code       int64 // that was resident then
	ofCode     bool
}

// paging holds running counts.
type paging struct {
	at                      time.Duration
	refaulted, read, faults int64 // faults is 0 if the process's were not read
}

// Update returns the value for a sample's Stalled.
func (d *StallDetector) Update(process kernel.Proc, use cgroup.Use, now time.Duration) bool {
	if now-d.last.at >= leastInterval {
		d.stalled = d.judge(process, use, now)
	}
	return d.stalled
}

func (d *StallDetector) judge(process kernel.Proc, use cgroup.Use, now time.Duration) bool {
	before := d.last
	d.last = paging{at: now, refaulted: use.Refaulted}
	if use.Clean+use.Dirty >= codeCache || use.Refaulted <= before.refaulted {
		return false
	}
	stat, _ := process.Stat()
	d.last.faults, d.last.read = stat.MajorFaults, bytesRead(process)
	if before.faults == 0 || d.last.faults <= before.faults {
		return false
	}
	seconds := (now - before.at).Seconds()
	faultedIn := use.Refaulted - before.refaulted - (d.last.read - before.read)
	pages := float64(faultedIn) > stallingRefaults*seconds && float64(d.last.faults-before.faults) > stallingFaults*seconds ||
		process.WaitsForDisk() && waitsOutsideCalls(process)
	return pages && d.faultsAreOfCode(process, now)
}

// faultsAreOfCode reports code that comes and goes, with next to no mapped data beside it.
func (d *StallDetector) faultsAreOfCode(process kernel.Proc, now time.Duration) bool {
	if now-d.mappingsAt >= mappingsEvery {
		code, data := residentFiles(process)
		d.mappingsAt, d.code, d.ofCode = now, code, code != d.code && float64(data) < mostData*float64(code)
	}
	return d.ofCode
}

// bytesRead returns what read and its like have returned so far, or 0 if it cannot tell.
func bytesRead(process kernel.Proc) int64 {
	text, _ := os.ReadFile(process.Path("io"))
	fields := []kernel.Field{{Key: "rchar"}}
	_ = kernel.Scan(text, fields)
	return fields[0].Value
}

// waitsOutsideCalls reports whether one of the first threads sleeps in no system call, and so in a page fault.
func waitsOutsideCalls(process kernel.Proc) bool {
	const mostThreads = 64
	threads, _ := os.ReadDir(process.Path("task"))
	for _, thread := range threads[:min(len(threads), mostThreads)] {
		if call, _ := os.ReadFile(process.Path("task/" + thread.Name() + "/syscall")); bytes.HasPrefix(call, []byte("-1 ")) {
			return true
		}
	}
	return false
}
