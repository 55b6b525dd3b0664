package recorder

import (
	"time"

	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/recording"
)

const (
	// fastestFill is about how many bytes of new memory can be touched in a millisecond.
	fastestFill     = 3 << 20
	minPollInterval = 25 * time.Millisecond
)

// A usagePoller reads the cgroup's usage between samples. A child or cgo starts no GC, and can fill a
// small limit before the next sample is due.
type usagePoller struct {
	file *kernel.File // nil where there is none
	gap  time.Duration
	from int64 // the figure that is worth a sample
}

func openUsagePoller(group string) *usagePoller {
	if group == "" {
		return &usagePoller{}
	}
	return &usagePoller{file: kernel.OpenCharge(group)}
}

// reset takes the latest sample as the level to watch from.
func (l *usagePoller) reset(s recording.Sample) {
	l.gap = 0
	gap := max(time.Duration((s.Limit-s.Use())/fastestFill)*time.Millisecond, minPollInterval)
	if l.file == nil || s.Limit <= 0 || gap >= recording.LongestWait {
		return
	}
	if use, err := l.file.Number(); err == nil {
		l.gap, l.from = gap, use+s.Limit/16
	}
}

// shorten returns how much of a wait may pass before the next poll.
func (l *usagePoller) shorten(wait time.Duration) time.Duration {
	if l.gap == 0 || wait < l.gap*3/2 {
		return wait
	}
	return l.gap
}

func (l *usagePoller) seesJump() bool {
	if l.gap == 0 {
		return false
	}
	use, err := l.file.Number()
	return err == nil && use >= l.from
}
