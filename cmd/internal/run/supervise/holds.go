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
