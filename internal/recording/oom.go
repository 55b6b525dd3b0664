package recording

import (
	"slices"
	"sort"
	"time"
)

const (
	// maxMissingTail is how much of a run's end may be missing.
	maxMissingTail = 250 * time.Millisecond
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
	if !s.keepsToMemoryLimit() {
		return s.Use()
	}
	return s.Use() - max(s.Go-s.Live-s.Stacks, 0)
}

func (s Sample) keepsToMemoryLimit() bool {
	// The governor raises GOMEMLIMIT by the pages that Go has mapped and never touched.
	return s.MemoryLimit > 0 && s.MemoryLimit-max(s.Mapped-s.Go-s.Unsplit, 0) <= s.Limit && s.Mapped <= s.MemoryLimit+s.MemoryLimit/32
}

// Untouched returns what Go has handed out that is not resident yet. It may count at any moment.
func (s Sample) Untouched() int64 { return max(s.Heap+s.Stacks-s.Go-s.Unsplit-s.Swap, 0) }

// Short reports whether memory was short.
func (s Sample) Short() bool {
	return s.Pressure > 0 || s.Limit > 0 && s.Need() >= s.Limit/20*17
}

// Full reports whether hardly any memory was left.
func (s Sample) Full() bool {
	// The kernel's objects count only where memory is short anyway: a walk through many files leaves as many, unpinned.
	return s.Limit > 0 && (s.Need() >= s.Limit/100*92 || s.Need() >= s.Limit/4*3 && s.Need()+s.KernelCache >= s.Limit/100*92)
}

// AtLimit reports whether use, with its garbage, was so high that the kernel had next to nothing left to take back.
func (s Sample) AtLimit() bool { return s.Limit > 0 && s.Use()+s.KernelCache >= s.Limit/100*96 }

// Died reports whether the run ended for lack of memory. Unless End.OOMKilled says so, that is inferred: a kill and an
// ordinary exit both leave no End record, but a kill comes only when memory has run out, or is about to.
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
	if last.Pressure == 2 || last.Full() || last.Short() && t.Reached() || t.endsInAJump() {
		return true
	}
	// A burst may starve the recorder, so twice the usual may be missing. In one, what passes for garbage is new.
	need, growth := last.Need(), t.growthIn(2*maxMissingTail)
	if growth >= last.Limit/4 {
		need = last.Use()
	}
	// Every program grows quickly as it starts, so speed alone shows nothing.
	return last.Limit > 0 && need+max(last.Untouched(), growth) >= last.Limit && (last.Use() >= last.Limit/2 || last.Heap >= last.Limit)
}

// endsInAJump reports whether a program that had been level was last seen holding far more, and much of its limit.
// A burst from many goroutines, or one large copy, can keep the recorder from running until the kill.
func (t *Timeline) endsInAJump() bool {
	last := t.Samples[len(t.Samples)-1]
	if last.Limit <= 0 || last.Use() < last.Limit/4 {
		return false
	}
	held := func(i int) int64 {
		s := t.Samples[i]
		return s.Live + s.Unsplit + s.Others + s.Tmpfs + s.Native
	}
	lastBy := func(at time.Duration) int {
		return sort.Search(len(t.Samples), func(i int) bool { return t.Samples[i].Time > at }) - 1
	}
	for ago := 2 * maxMissingTail; ago <= 16*maxMissingTail && last.Time-ago >= 2*maxMissingTail; ago *= 2 {
		from, earlier := lastBy(last.Time-ago), lastBy((last.Time-ago)/2)
		if earlier < 0 || earlier == from {
			continue
		}
		level := held(from)
		if level-held(earlier) <= max(level/4, last.Limit/25) && held(len(t.Samples)-1) >= level+max(level/2, last.Limit/16) {
			return true
		}
	}
	return false
}

// Reached reports whether the run ended at its limit, or would have been there by the next sample. One that died
// without this may have met a burst that outran the recorder, have been a job that ended by itself, or have been stopped.
func (t *Timeline) Reached() bool {
	if len(t.Samples) == 0 {
		return false
	}
	last := t.Samples[len(t.Samples)-1]
	most := last.Use() + last.KernelCache + max(last.Untouched(), t.growthIn(LeastWait))
	for _, s := range slices.Backward(t.Samples) {
		if last.Time-s.Time > maxMissingTail {
			break
		}
		most = max(most, s.Use()+s.KernelCache)
	}
	// A kill comes at a new high. A program that lived at this one for a while may as well have been told to stop.
	livedThere := slices.ContainsFunc(t.Samples, func(s Sample) bool {
		return last.Time-s.Time >= 8*maxMissingTail && s.Use()+s.KernelCache >= most-last.Limit/500
	})
	return last.Limit > 0 && most >= last.Limit/100*98 && !livedThere
}

// growthIn returns what the need would grow by in some time, at the steepest rate that leads to the last sample.
func (t *Timeline) growthIn(span time.Duration) (growth int64) {
	last := t.Samples[len(t.Samples)-1]
	for _, s := range slices.Backward(t.Samples) {
		gap := last.Time - s.Time
		if gap > 4*maxMissingTail {
			break
		}
		// Less is noise, which over a short gap would look steep.
		if gap >= LeastWait && last.Need()-s.Need() >= last.Limit/32 {
			growth = max(growth, int64(min(float64(last.Need()-s.Need())*float64(span)/float64(gap), maxNumber)))
		}
	}
	return growth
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
