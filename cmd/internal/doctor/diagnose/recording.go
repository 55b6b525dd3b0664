package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// recordedMoment returns the run, and its telling sample.
func recordedMoment(facts *evidence.Facts) (t evidence.Timeline, s recording.Sample, ok bool) {
	if len(facts.Timelines) == 0 {
		return t, s, false
	}
	t = facts.Timelines[0]
	return t, t.Samples[t.Focus()], true
}

// killInRecording says how a recorded run ended, if for lack of memory.
func killInRecording(facts *evidence.Facts) (Proof, bool) {
	t, s, ok := recordedMoment(facts)
	if !ok {
		return Proof{}, false
	}
	use := bytesize.Format(s.Use())
	if s.Limit > 0 {
		use += " of " + bytesize.Format(s.Limit)
	}
	switch {
	case t.End != nil && t.End.OOMKilled:
		return Proof{fmt.Sprintf("It was killed for want of memory after %s, last seen with %s in use", runtimeSpan(t.Lasted()), use), t.At}, true
	case t.Kills() == 0 && outlivedItsLimit(t):
	case t.Died() && (t.Reached() || t.Kills() > 0):
		return Proof{fmt.Sprintf("The recording breaks off after %s, with %s in use, as it does at an OOM kill", runtimeSpan(t.Lasted()), use), t.At}, true
	case t.Died():
		return Proof{fmt.Sprintf("The recording breaks off after %s, with %s in use: an OOM kill that outran it looks like this, and so does an ordinary exit",
			runtimeSpan(t.Lasted()), use), t.At}, true
	case t.Kills() > 0:
		return Proof{fmt.Sprintf("The kernel killed a process of its cgroup after %s, when %s was in use", runtimeSpan(s.Time), use), t.At}, true
	}
	return Proof{}, false
}

// outlivedItsLimit reports whether a run in no cgroup's limit went on above its own, so that its end is no sign of a kill.
func outlivedItsLimit(t evidence.Timeline) bool {
	if t.Outside || t.At.Line > 0 || slices.ContainsFunc(t.Samples, func(s recording.Sample) bool { return s.WorkingSet > 0 }) {
		return false
	}
	i := slices.IndexFunc(t.Samples, func(s recording.Sample) bool { return s.Limit > 0 && s.Use() > s.Limit })
	return i >= 0 && t.Lasted()-t.Samples[i].Time >= time.Second
}

// accountOfRecording needs no guess: one sample has every part.
func accountOfRecording(facts *evidence.Facts) (parts []Part, ok bool) {
	_, s, ok := recordedMoment(facts)
	inGo := s.Go
	take := func(size int64) int64 {
		size = min(max(size, 0), inGo)
		inGo -= size
		return size
	}
	if s.Live > 0 || s.Heap > 0 {
		stacks := take(s.Stacks) // first, since the heap may be larger than what is resident
		parts = []Part{{"live heap", take(s.Live)}, {"garbage or new", take(s.Heap - s.Live)}, {"stacks", stacks}, {"free heap and runtime", take(inGo)}}
	}
	return append(parts, Part{"Go", inGo}, Part{"the program", s.Unsplit}, Part{"outside Go", s.Native}, Part{"cache", s.Cache},
		Part{"tmpfs", s.Tmpfs}, Part{"kernel", s.Kernel}, Part{"other processes", s.Others}), ok
}
