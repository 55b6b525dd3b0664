package recorder

import (
	"time"

	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/recording"
)

const (
	// fastestFill is about how many bytes of new memory can be touched in a millisecond.
	fastestFill = 3 << 20
	leastGlance = 25 * time.Millisecond
)

// A lookout glances at the cgroup's one figure between samples. A child or cgo starts no collection, and can fill a
// small limit before the next sample is due.
type lookout struct {
	file *kernel.File // nil where there is none
	gap  time.Duration
	from int64 // the figure that is worth a sample
}

func openLookout(group string) *lookout {
	if group == "" {
		return &lookout{}
	}
	return &lookout{file: kernel.OpenCharge(group)}
}

// reset takes the latest sample as the level to watch from.
func (l *lookout) reset(s recording.Sample) {
	l.gap = 0
	gap := max(time.Duration((s.Limit-s.Use())/fastestFill)*time.Millisecond, leastGlance)
	if l.file == nil || s.Limit <= 0 || gap >= recording.LongestWait {
		return
	}
	if use, err := l.file.Number(); err == nil {
		l.gap, l.from = gap, use+s.Limit/16
	}
}

// shorten returns how much of a wait may pass before the next glance.
func (l *lookout) shorten(wait time.Duration) time.Duration {
	if l.gap == 0 || wait < l.gap*3/2 {
		return wait
	}
	return l.gap
}

func (l *lookout) seesJump() bool {
	if l.gap == 0 {
		return false
	}
	use, err := l.file.Number()
	return err == nil && use >= l.from
}
