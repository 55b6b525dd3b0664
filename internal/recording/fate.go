package recording

import (
	"slices"
	"time"
)

const (
	// unseen is how much of a run's end may be missing.
	unseen = 250 * time.Millisecond
	// killedStatus is what a shell gives for SIGKILL.
	killedStatus = 137
)

// Lasted returns the time of the last sample, or of the end.
func (t *Timeline) Lasted() time.Duration {
	var lasted time.Duration
	if n := len(t.Samples); n > 0 {
		lasted = t.Samples[n-1].Time
	}
	if t.End != nil {
		lasted = max(lasted, t.End.Time)
	}
	return lasted
}

// Need returns what would count against the limit without garbage that the collector will clear in time.
// It has that time only under a GOMEMLIMIT that it is keeping to.
func (s Sample) Need() int64 {
	// The governor raises GOMEMLIMIT by the pages that Go has mapped and never touched.
	if s.MemoryLimit <= 0 || s.MemoryLimit-max(s.Mapped-s.Go-s.Unsplit, 0) > s.Limit || s.Mapped > s.MemoryLimit+s.MemoryLimit/32 {
		return s.Use()
	}
	return s.Use() - max(s.Go-s.Live-s.Stacks, 0)
}

// Untouched returns what Go has handed out that is not resident yet. It may count at any moment.
func (s Sample) Untouched() int64 { return max(s.Heap+s.Stacks-s.Go-s.Unsplit-s.Swap, 0) }

// Short reports whether memory was short.
func (s Sample) Short() bool {
	return s.Pressure > 0 || s.Limit > 0 && s.Need() >= s.Limit/20*17
}

// Died reports whether the run ended for lack of memory. Unless End.OOMKilled says so, that is inferred: a kill and an
// ordinary exit both leave no word, but only one comes while memory is short, or about to be.
func (t *Timeline) Died() bool {
	switch {
	case t.Running:
		return false
	case t.End != nil && t.End.OOMKilled:
		return true
	case len(t.Samples) == 0 || t.End != nil && (!t.End.Gone || t.End.Status != -1 && t.End.Status != killedStatus):
		return false
	}
	last := t.Samples[len(t.Samples)-1]
	if last.Short() {
		return true
	}
	coming := last.Untouched()
	for _, s := range slices.Backward(t.Samples) {
		gap := last.Time - s.Time
		if gap > 2*unseen {
			break
		}
		if gap >= unseen/25 {
			coming = max(coming, int64(float64(last.Need()-s.Need())*float64(unseen)/float64(gap)))
		}
	}
	// Every program grows quickly as it starts, so speed alone shows nothing.
	return last.Limit > 0 && last.Need()+coming >= last.Limit && (last.Use() >= last.Limit/2 || last.Heap >= last.Limit)
}

// Focus returns the index of the sample that tells the most, or -1 if there is none: the worst of the run's last moments
// if it died, or else of the last time that memory was short, or else the last.
func (t *Timeline) Focus() int {
	end := len(t.Samples) - 1
	if end < 0 {
		return end
	}
	reach := 2 * time.Second // a dying program's memory may be seen to fall
	if !t.Died() {
		short := end
		for short >= 0 && !t.Samples[short].Short() && (short == end || t.Samples[short+1].Kills <= t.Samples[short].Kills) {
			short--
		}
		if short < 0 {
			return end
		}
		end, reach = short, time.Minute
	}
	weight := func(s Sample) int64 { return s.Use() + s.Untouched() }
	worst := end
	for i := end; i >= 0 && t.Samples[end].Time-t.Samples[i].Time <= reach; i-- {
		// Within noise, the later one has had more time to show its cause.
		if s := t.Samples[i]; weight(s) > weight(t.Samples[worst])/16*17 && (s.Short() || !t.Samples[end].Short()) {
			worst = i
		}
	}
	return worst
}
