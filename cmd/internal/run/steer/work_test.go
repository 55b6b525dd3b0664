package steer

import (
	"testing"
	"time"
)

func TestAPauseForEvidenceIsNotTheCollectors(t *testing.T) {
	for _, frozen := range []time.Duration{0, time.Second} {
		var w work
		m := moment{at: time.Second}
		m.Processors = 2
		w.update(m, false)
		m.at, m.frozen, m.Marking = m.at+frozen+time.Millisecond, frozen, true
		w.update(m, true)
		m.at, m.Marking, m.Collections, m.Times.Collector = m.at+100*time.Millisecond, false, 1, 2*(frozen+100*time.Millisecond)
		w.update(m, true)
		if w.paused != 100*time.Millisecond || w.collector != 200*time.Millisecond {
			t.Errorf("frozen for %v: paused for %v, with %v of CPU", frozen, w.paused, w.collector)
		}
	}
}
