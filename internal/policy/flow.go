package policy

import "time"

// flow sets what the gates let through beside what was allocated. Its sums fade over about a second.
type flow struct {
	granted, taken float64 // bytes

	// While the gates held all their work back.
	stray, shut float64 // bytes allocated, and seconds
}

func (f *flow) update(previous, now Sample, elapsed time.Duration) {
	fading := 1 - weight(elapsed, rateFall)
	granted, taken := increase(previous.Demand.Granted, now.Demand.Granted), increase(previous.Go.Allocated, now.Go.Allocated)
	f.granted, f.taken = f.granted*fading+float64(granted), f.taken*fading+float64(taken)
	if granted == 0 && previous.Demand.Waiting && !previous.Demand.InFlight {
		f.stray, f.shut = f.stray*fading+float64(taken), f.shut*fading+elapsed.Seconds()
	} else {
		f.stray, f.shut = f.stray*fading, f.shut*fading
	}
}

// gatedShare returns how much of recent allocation the gates let through. It is 0 if work is not getting on.
func (f *flow) gatedShare() float64 {
	if f.taken < quietRate {
		return 0
	}
	return min(f.granted/f.taken, 1)
}

// goesToTheHeap reports whether Go allocated much of what the gates last let through.
func (f *flow) goesToTheHeap() bool { return f.granted > 0 && f.granted < 4*f.taken }

// strayRate returns the bytes a second that are allocated past the gates. Work that reserves more than it takes would
// hide these from gatedShare.
func (f *flow) strayRate() float64 { return f.stray / max(f.shut, minWait.Seconds()) }
