//go:build unix

package meter

import (
	"syscall"
	"time"
)

// cpuTime is the CPU used by this process and by the children it has waited for.
func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		syscall.Getrusage(who, &usage) // fails only for a wrong argument
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
