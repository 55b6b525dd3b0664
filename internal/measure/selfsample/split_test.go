package selfsample

import (
	"testing"
	"time"

	"github.com/headroom/headroom/internal/recording"
)

func TestALargeAllocationIsNotTakenForCgo(t *testing.T) {
	const mib = 1 << 20
	var p split
	for _, step := range []struct {
		at                 time.Duration
		heap, native, want int64
	}{{time.Second, 10, 2, 2}, {2 * time.Second, 400, 2, 2}, {3 * time.Second, 400, 60, 2}, {time.Minute, 400, 60, 60}} {
		s := recording.Sample{Time: step.at, Limit: 128 * mib, Go: 10 * mib, Native: step.native * mib, Heap: step.heap * mib, Mapped: step.heap * mib}
		use := s.Use()
		if p.correct(&s); s.Native != step.want*mib || s.Use() != use {
			t.Errorf("at %v: %+v", step.at, s)
		}
	}
}
