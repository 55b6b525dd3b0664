package routecost

import "time"

const backgroundPeriod = 200 * time.Millisecond

// background is what the process allocates beside its requests. It is measured while none is in flight, and dropped once
// the whole process allocates much less, since the job may have ended.
type background struct {
	rate      float64 // bytes a second
	overall   float64 // and those of the whole process
	tokens    float64 // bytes that it is due to allocate
	idle, any meter
}

type meter struct {
	bytes   float64
	elapsed time.Duration
}

// add returns the rate at the end of each period.
func (m *meter) add(bytes float64, elapsed time.Duration) (rate float64, ok bool) {
	if m.bytes, m.elapsed = m.bytes+bytes, m.elapsed+elapsed; m.elapsed < backgroundPeriod {
		return 0, false
	}
	rate, *m = m.bytes/m.elapsed.Seconds(), meter{}
	return rate, true
}

// deduct takes the bytes allocated in some time, and returns those that were not the background's.
func (b *background) deduct(bytes float64, elapsed time.Duration, idle bool) float64 {
	if rate, ok := b.any.add(bytes, elapsed); ok {
		if b.overall = rate; rate < b.rate/2 {
			b.rate = rate
		}
	}
	if idle {
		if rate, ok := b.idle.add(bytes, elapsed); ok {
			b.rate = rate
		}
	}
	b.tokens = min(b.tokens+b.rate*elapsed.Seconds(), b.rate*max(elapsed, backgroundPeriod/2).Seconds())
	own := min(bytes, b.tokens)
	b.tokens -= own
	return bytes - own
}
