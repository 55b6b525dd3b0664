package metricset

import (
	"sync"

	"github.com/headroom/headroom"
)

// totals carries the counts from one governor to the next, which begins at zero. OpenTelemetry takes a fall for a
// negative change, and not for a restart.
type totals struct {
	mu                                         sync.Mutex
	adjustments, collections, delayed, refused total
}

// read calls current under the lock, since two scrapes out of order would look like a restart.
func (t *totals) read(current func() headroom.State) headroom.State {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := current()
	s.Adjustments, s.Collections = t.adjustments.next(s.Adjustments), t.collections.next(s.Collections)
	if !s.Running || s.Source != "" { // otherwise no tick has read the counts of work, which outlive a takeover
		s.Work.Delayed, s.Work.Refused = t.delayed.next(s.Work.Delayed), t.refused.next(s.Work.Refused)
	}
	return s
}

type total struct{ last, earlier int64 }

func (t *total) next(count int64) int64 {
	if count < t.last {
		t.earlier += t.last
	}
	t.last = count
	return t.earlier + count
}
