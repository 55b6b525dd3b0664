package recording

import "time"

// The bounds of the wait between two samples. The longest leaves a busy machine some slack within [maxMissingTail].
const (
	LeastWait   = 10 * time.Millisecond
	LongestWait = 200 * time.Millisecond
)

// Use that only oscillates looks like one burst after another. So quick samples are drawn from a token bucket, which a
// new high refills; once it is empty they come calmWait apart.
const (
	calmWait  = 100 * time.Millisecond
	allowance = 10 * time.Second
)

// A Pace says how soon the next sample is due. The zero Pace is ready to use.
type Pace struct {
	last Sample
	rate float64 // of growth lately, in bytes a second

	high  mark          // of the need
	spent time.Duration // what quick samples have fallen short of calmWait, less what has been earned back
}

// An Urgency says how far off a kill may be.
type Urgency int

// The levels of urgency.
const (
	Distant  Urgency = iota
	Near             // memory is short, or will be in seconds at the present rate
	Imminent         // it may come before the next few samples
)

// Next takes the next sample.
func (p *Pace) Next(s Sample) (wait time.Duration, urgency Urgency) {
	need := func(s Sample) int64 { return s.Need() + s.Untouched() }
	if gap := s.Time - p.last.Time; gap > 0 && p.last.Time > 0 {
		// A burst comes in spurts, so its rate is forgotten slowly.
		p.rate = max(float64(need(s)-need(p.last))/gap.Seconds(), p.rate*(1-min(gap.Seconds(), 1)))
	}
	p.last = s
	if s.Limit <= 0 {
		return LongestWait, Distant
	}
	// A need that stands at the limit for good must not be sampled at the highest rate for good.
	left := float64(max(s.Limit-need(s), s.Limit/16)) / max(p.rate, 1)
	wait = time.Duration(min(left/16, LongestWait.Seconds()) * float64(time.Second))
	switch {
	case left < maxMissingTail.Seconds()/2 && need(s) >= s.Limit/4*3 && s.Use() <= s.Limit:
		urgency = Imminent
	case s.Short() || left < 2 && need(s) >= s.Limit/8:
		urgency = Near
	}
	return p.rateLimit(max(wait, LeastWait), s.Time, need(s), s.Limit), urgency
}

func (p *Pace) rateLimit(wait, now time.Duration, need, limit int64) time.Duration {
	if p.high.passed(now, need, limit/64) {
		p.high.high, p.spent = need, min(p.spent, allowance/2)
	}
	if p.spent >= allowance {
		wait = max(wait, calmWait)
	}
	p.spent = max(p.spent+calmWait-wait, 0)
	return wait
}
