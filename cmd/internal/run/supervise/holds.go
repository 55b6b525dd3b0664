package supervise

import (
	"sync"
	"time"
)

// A stopwatch adds up spans of time that do not overlap.
type stopwatch struct {
	mu    sync.Mutex
	total time.Duration
	since time.Time // zero between spans
}

var holds stopwatch

// Held returns how long this process has kept a descendant paused, up to now.
func Held() time.Duration {
	holds.mu.Lock()
	defer holds.mu.Unlock()
	if holds.since.IsZero() {
		return holds.total
	}
	return holds.total + time.Since(holds.since)
}

func (s *stopwatch) begin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.since = time.Now()
}

func (s *stopwatch) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total, s.since = s.total+time.Since(s.since), time.Time{}
}
