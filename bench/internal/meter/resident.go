package meter

import (
	"cmp"
	"fmt"

	"github.com/headroom/headroom/internal/kernel/kernelfile"
	"github.com/headroom/headroom/internal/kernel/procfs"
)

// Resident returns a process's resident memory in bytes, now and at its
// peak. Unlike [Report.Peak] it includes the executable's pages. It needs Linux.
func Resident(pid int) (now, peak int64, err error) {
	fields := []kernelfile.Field{{Key: "VmRSS"}, {Key: "VmHWM"}}
	if err := kernelfile.Scan(procfs.Proc.Read(pid, "status"), fields); err != nil || !fields[0].Found {
		return 0, 0, cmp.Or(err, fmt.Errorf("process %d has ended", pid))
	}
	return fields[0].Value, fields[1].Value, nil
}
