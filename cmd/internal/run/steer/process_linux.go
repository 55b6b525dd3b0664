package steer

import (
	"math"
	"time"

	"golang.org/x/sys/unix"
)

// processCPU reads the clock that clock_getcpuclockid(3) gives. 0 is unknown.
func processCPU(pid int) time.Duration {
	const scheduled = 2 // CPUCLOCK_SCHED
	var now unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|scheduled), &now)
	return time.Duration(now.Nano())
}

func descriptorLimit(pid int) int64 {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_NOFILE, nil, &limit) != nil {
		return 1 // in doubt, descriptors are scarce
	}
	return int64(min(limit.Cur, math.MaxInt32))
}
