package recording

import "time"

// The bounds of the wait between two samples. The longest leaves a busy machine some slack within [unseen].
const (
	LeastWait   = 10 * time.Millisecond
	LongestWait = 200 * time.Millisecond
)

// A Pace says how soon the next sample is due. The zero Pace is ready to use.
type Pace struct {
	last Sample
	rate float64 // of growth lately, in bytes a second
}

// Next takes the next sample. pressing means that the limit is near, or seconds away at the present rate.
func (p *Pace) Next(s Sample) (wait time.Duration, pressing bool) {
	need := func(s Sample) int64 { return s.Need() + s.Untouched() }
	if gap := s.Time - p.last.Time; gap > 0 && p.last.Time > 0 {
		// A burst comes in spurts, so its rate is forgotten slowly.
		p.rate = max(float64(need(s)-need(p.last))/gap.Seconds(), p.rate*(1-min(gap.Seconds(), 1)))
	}
	p.last = s
	if s.Limit <= 0 {
		return LongestWait, false
	}
	// A need that stands at the limit for good must not be sampled at the highest rate for good.
	left := float64(max(s.Limit-need(s), s.Limit/16)) / max(p.rate, 1)
	wait = time.Duration(min(left/16, LongestWait.Seconds()) * float64(time.Second))
	return max(wait, LeastWait), s.Short() || left < 2 && need(s) >= s.Limit/8
}
