package policy

import (
	"cmp"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

func clamp[T cmp.Ordered](value, low, high T) T { return max(low, min(value, high)) }

func share(bytes int64, fraction float64) int64 { return int64(float64(bytes) * fraction) }

// weight is the smoothing factor of an exponential moving average with the time constant tau: t/(t+tau).
func weight(elapsed, tau time.Duration) float64 {
	return elapsed.Seconds() / (elapsed + tau).Seconds()
}

// since returns the time between two readings of a clock or a running count, which is 0 if it went backwards.
// It is at most an hour, so that sums cannot overflow.
func since(then, now time.Duration) time.Duration {
	return time.Duration(min(increase(int64(then), int64(now)), int64(time.Hour)))
}

// increase returns how much a running count grew, which is 0 if it went backwards.
func increase(then, now int64) int64 {
	if now <= then {
		return 0
	}
	return int64(min(uint64(now)-uint64(then), bytesize.Max))
}

// A streak is how long a condition has held, from the first sample that showed it.
type streak struct {
	holds  bool
	length time.Duration
}

func (s *streak) update(holds bool, elapsed time.Duration) {
	if holds && s.holds {
		s.length = min(s.length+elapsed, time.Hour)
	} else {
		s.length = 0
	}
	s.holds = holds
}

func (s streak) lasted(d time.Duration) bool { return s.holds && s.length >= d }
