package evidence

import (
	"math"
	"slices"
	"strings"

	"github.com/headroom/headroom/internal/recording"
)

// Steering is what all of the evidence together says of the governor.
type Steering struct {
	Mode     SteeringMode
	At       Origin
	Troubled Origin // where its log last tells of pressure or refused work; zero if it never does
}

// A SteeringMode says who sets GOMEMLIMIT.
type SteeringMode int

// The modes. From Runs on, the governor acts.
const (
	Ungoverned SteeringMode = iota // as far as the evidence shows
	Observes                       // it is a trial, which changes nothing
	Runs                           // GOMEMLIMIT may be the governor's or the user's
	Steers                         // it is the governor's
	Overridden                     // it is the user's
)

const governorLoop = "/headroom.(*governor).loop"

// reconcileSteering adds to the log's word that of scrapes, goroutines and a recording. It needs the scrapes, which
// reconcileGovernors drops beside a recording.
func (f *Facts) reconcileSteering() {
	s := &f.Steering
	if s.Mode == Ungoverned {
		s.Mode, s.At = f.governorSeen()
	}
	if len(f.Timelines) == 0 {
		return
	}
	// A recording does not name the mode, but only a governor keeps moving GOMEMLIMIT.
	t := f.Timelines[0]
	limits := map[int64]bool{}
	for _, sample := range t.Samples {
		if sample.MemoryLimit > 0 {
			limits[sample.MemoryLimit] = true
		}
	}
	acted := !t.inLog() && slices.ContainsFunc(t.Samples, func(s recording.Sample) bool { return s.Pressure > 0 || s.Waiting > 0 || s.Refused > 0 })
	switch {
	case s.Mode == Observes || s.Mode == Overridden:
	case len(limits) == 0 && !t.Outside:
		*s = Steering{} // whatever ran set nothing; the log may be of a later run
	case len(limits) >= 3:
		s.Mode, s.At = Steers, t.At
	case len(limits) > 0 && acted && s.Mode == Ungoverned:
		s.Mode, s.At = Runs, t.At
	}
}

func (f *Facts) governorSeen() (SteeringMode, Origin) {
	for _, g := range slices.Backward(f.Governors) {
		if g.Observing.Value > 0 {
			return Observes, g.Observing.At
		} else if g.Observing.Known {
			return Runs, g.Observing.At
		}
	}
	// A trial has the same goroutine, and no limit.
	if slices.ContainsFunc(f.Settings, func(s Setting) bool { return s.Name == "HEADROOM" && s.Value == "observe" }) ||
		len(f.Runtime) > 0 && f.Runtime[len(f.Runtime)-1].MemoryLimit.Value >= math.MaxInt64/2 {
		return Ungoverned, Origin{}
	}
	for _, dump := range f.Goroutines {
		for _, g := range dump.Groups {
			if slices.ContainsFunc(g.Stack, func(call Frame) bool { return strings.HasSuffix(call.Function, governorLoop) }) {
				return Runs, dump.At
			}
		}
	}
	return Ungoverned, Origin{}
}
