package measure

import (
	"time"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
)

const (
	// codeCache is about the page cache that the busy code of a large program takes. With more, it is data that is read back.
	codeCache = 16 * bytesize.MiB

	// A slow disk shows in the threads that wait for it. With a fast one the time goes into the kernel's work on the pages,
	// so these rates, for each second, stand for it. Major faults tell that from a program that reads a file again.
	stallingRefaults, stallingFaults = 200 * bytesize.MiB, 100
)

// A StallDetector finds a process that waits for its own code to be read back. It reads nothing while there is room for that.
type StallDetector struct {
	at                time.Duration
	refaulted, faults int64 // faults is 0 if it was not read
}

// Update returns the value for a sample's Stalled.
func (d *StallDetector) Update(process kernel.Proc, use cgroup.Use, now time.Duration) bool {
	before := *d
	*d = StallDetector{at: now, refaulted: use.Refaulted}
	if use.Clean+use.Dirty >= codeCache || use.Refaulted <= before.refaulted {
		return false
	}
	stat, _ := process.Stat()
	if d.faults = stat.MajorFaults; before.faults == 0 || d.faults <= before.faults {
		return false
	}
	seconds := (now - before.at).Seconds()
	return float64(d.refaulted-before.refaulted) > stallingRefaults*seconds && float64(d.faults-before.faults) > stallingFaults*seconds ||
		process.WaitsForDisk()
}
