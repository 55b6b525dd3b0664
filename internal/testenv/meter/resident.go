package meter

import "github.com/headroom/headroom/internal/kernel"

// Resident returns a process's resident memory in bytes, now and at its
// peak. Unlike [Report.Peak] it includes the executable's pages. It needs Linux.
func Resident(pid int) (now, peak int64, err error) {
	status, err := kernel.System.Proc(pid).Status()
	return status.Resident, status.Peak, err
}
