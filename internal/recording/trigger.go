package recording

import "time"

const (
	// calmFor is how long a program must have been steady for a baseline, and latestBaseline is when one is taken anyway.
	calmFor        = 3 * time.Second
	latestBaseline = time.Minute

	// forgetAfter is how long a high is remembered, so that yesterday's peak does not hide today's climb.
	forgetAfter = 2 * time.Minute

	// Profiles come in runs of at most maxBurst, and then one each profileEvery.
	maxBurst     = 24
	profileEvery = 20 * time.Second

	minStep = 8 << 20
)

// A Reason is why profiles are due.
type Reason string

// The reasons.
const (
	NoReason Reason = ""
	Baseline Reason = "a calm baseline"
	NewHigh  Reason = "a new high"
	Pressed  Reason = "rising pressure"
)

// A Trigger says when a sample merits profiles: once at a calm baseline, at each new high, and as pressure rises.
// It has no clock but the samples'. The zero Trigger is ready to use.
type Trigger struct {
	total, own, live, goroutines mark
	pressure                     int64
	calmSince                    time.Duration
	hasBaseline                  bool
	nextDue                      time.Duration
}

// A mark is a figure's last high.
type mark struct {
	high, recentHigh int64
	since            time.Duration
}

// passed reports whether value is a step above the mark.
func (m *mark) passed(now time.Duration, value, step int64) bool {
	if m.recentHigh = max(m.recentHigh, value); now-m.since > forgetAfter {
		m.high, m.recentHigh, m.since = min(m.high, m.recentHigh), value, now
	}
	return value >= m.high+step
}

// Next takes the next sample. The caller is taken to act on any reason that it returns.
func (t *Trigger) Next(s Sample) Reason {
	total, own := s.Use()+s.Untouched(), s.Go+s.Native+s.Unsplit+s.Untouched()
	step := func(high int64) int64 {
		step := max(high/2, minStep)
		if s.Limit > 0 {
			step = min(step, max(s.Limit/10, minStep/4))
		}
		return step
	}
	fuller := t.total.passed(s.Time, total, step(t.total.high))
	larger := t.own.passed(s.Time, own, step(t.own.high)) // on a shared machine, the total hides it
	heavier := t.live.passed(s.Time, s.Live, step(t.live.high))
	busier := t.goroutines.passed(s.Time, s.Goroutines, max(t.goroutines.high, 200))

	reason := NoReason
	switch {
	case s.Pressure > t.pressure:
		reason = Pressed
	case fuller || larger || heavier || busier:
		reason = NewHigh
	}
	// A leak slows down as collections take over, which is no calm.
	if t.pressure = s.Pressure; reason != NoReason || s.Short() || s.Limit > 0 && s.Live+s.Stacks > s.Limit/3*2 {
		t.calmSince = s.Time
	}
	if !t.hasBaseline && reason == NoReason && !s.Short() && (s.Time-t.calmSince >= calmFor || s.Time >= latestBaseline) {
		reason, t.hasBaseline = Baseline, true
	}
	if reason == NoReason || reason != Baseline && !t.allow(s.Time) {
		return NoReason
	}
	t.total.high, t.own.high = max(t.total.high, total), max(t.own.high, own)
	t.live.high, t.goroutines.high = max(t.live.high, s.Live), max(t.goroutines.high, s.Goroutines)
	return reason
}

// allow is a rate limiter: the generic cell rate algorithm, with a burst of maxBurst.
func (t *Trigger) allow(now time.Duration) bool {
	if t.nextDue-now >= maxBurst*profileEvery {
		return false
	}
	t.nextDue = max(t.nextDue, now) + profileEvery
	return true
}
