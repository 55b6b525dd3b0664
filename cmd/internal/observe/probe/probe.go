// Package probe samples a running program from outside, in the terms of a recording.
//
// A [Process] reads what Linux tells of a PID and its cgroup. The Go runtime's figures come from a [Server], over HTTP,
// or from the process's memory, through its [Runtime]. [Merge] joins the two. None is safe for concurrent use, except as it says.
package probe

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/recording"
)

// A Reading is one look at a program. Its times are 0, for the caller to fill in, and so is all that is not known.
type Reading struct {
	Sample    recording.Sample
	Processes []recording.Process // the largest beside it, largest first; only a Process gives them
	CPU       time.Duration       // that the process has used; only a Process gives it
	Kills     bool                // the kernel enforces the limit; only a Process gives it
	Started   time.Time           // of the program; only some Servers give it
}

// RestartedSince reports whether a Server's reading comes from a later run of the program than an earlier one.
func (r Reading) RestartedSince(before Reading) bool {
	const rounding = 2 * time.Second // Prometheus's start time is worked out anew from the clock
	return r.Sample.Allocated < before.Sample.Allocated || r.Sample.Cycles < before.Sample.Cycles ||
		!r.Started.IsZero() && !before.Started.IsZero() && r.Started.Sub(before.Started).Abs() > rounding
}

// Tighter returns the lower of two limits, either of which may be 0 for none.
func Tighter(a, b int64) int64 { return cmp.Or(min(a, b), a, b) }

// ErrGone means that the process has ended.
var ErrGone = errors.New("the process has ended")

// ParsePID reports whether a command's argument is meant for a PID, and not for a URL. The error is for a number that
// no process can have.
func ParsePID(arg string) (pid int, isPID bool, err error) {
	arg = strings.TrimSpace(arg)
	n, err := strconv.ParseInt(arg, 10, 32)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return 0, false, nil
	case err != nil || n <= 0:
		return 0, true, fmt.Errorf("no process has the PID %.20s; ps lists them", arg)
	}
	return int(n), true, nil
}

// Under returns a Server's sample as it stands under the user's limit, which may be 0 for none. One that is tighter than
// the program's own is for the process alone, and not for what shares the wider one.
func Under(limit int64, s recording.Sample) recording.Sample {
	if Tighter(limit, s.Limit) != s.Limit {
		s.Limit, s.Others, s.Tmpfs, s.Kernel, s.Cache, s.KernelCache, s.WorkingSet = limit, 0, 0, 0, 0, 0, 0
	}
	return s
}

// Merge adds the runtime's figures, from a Server or a Runtime, to the kernel's, from a Process.
func Merge(kernel, runtime recording.Sample) recording.Sample {
	s := runtime
	s.Time, s.Limit, s.Kills, s.Refaulted = kernel.Time, cmp.Or(kernel.Limit, runtime.Limit), kernel.Kills, kernel.Refaulted
	s.Go, s.Native, s.Unsplit, s.Others = kernel.Go, kernel.Native, kernel.Unsplit, kernel.Others
	s.Tmpfs, s.Kernel, s.Cache, s.Swap = kernel.Tmpfs, kernel.Kernel, kernel.Cache, kernel.Swap
	s.Resident, s.WorkingSet, s.KernelCache = kernel.Resident, kernel.WorkingSet, kernel.KernelCache
	return s
}
