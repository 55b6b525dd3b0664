package policy

import "time"

// flow compares the bytes that the gate granted with those allocated. Its sums decay with a time constant of a second.
type flow struct {
	granted, taken float64 // bytes

	// While the gate held all its work back.
	ungated, closed float64 // bytes allocated, and seconds
}

func (f *flow) update(previous, now Sample, elapsed time.Duration) {
	decay := 1 - weight(elapsed, rateFall)
	granted, taken := increase(previous.Demand.Granted, now.Demand.Granted), increase(previous.Go.Allocated, now.Go.Allocated)
	f.granted, f.taken = f.granted*decay+float64(granted), f.taken*decay+float64(taken)
	if granted == 0 && previous.Demand.Waiting && !previous.Demand.InFlight {
		f.ungated, f.closed = f.ungated*decay+float64(taken), f.closed*decay+elapsed.Seconds()
	} else {
		f.ungated, f.closed = f.ungated*decay, f.closed*decay
	}
}

// gatedShare returns how much of recent allocation the gate granted. It is 0 if the program is idle.
func (f *flow) gatedShare() float64 {
	if f.taken < quietRate {
		return 0
	}
	return min(f.granted/f.taken, 1)
}

// goesToTheHeap reports whether Go allocated much of what the gate last granted.
func (f *flow) goesToTheHeap() bool { return f.granted > 0 && f.granted < 4*f.taken }

// ungatedRate returns the bytes a second that are allocated without passing the gate. Work that reserves more than
// it takes would hide these from gatedShare.
func (f *flow) ungatedRate() float64 { return f.ungated / max(f.closed, minWait.Seconds()) }
