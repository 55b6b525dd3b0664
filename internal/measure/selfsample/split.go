package selfsample

import (
	"time"

	"github.com/headroom/headroom/internal/recording"
)

// touchingFor is how long after a large allocation the process is taken to be filling it.
const touchingFor = 5 * time.Second

// A split keeps a large allocation in Go from passing for cgo. The sampler takes new resident memory that the runtime
// did not just map for native, until it has next measured the two; the kill may come before that.
type split struct {
	mapped, native int64 // at the last sample
	until          time.Duration
}

func (p *split) correct(s *recording.Sample) {
	if s.Limit > 0 && p.mapped > 0 && s.Mapped-p.mapped >= s.Limit/8 {
		p.until = s.Time + touchingFor
	}
	if s.Time < p.until {
		moved := max(min(s.Native-p.native, s.Untouched()), 0)
		s.Go, s.Native = s.Go+moved, s.Native-moved
	}
	p.mapped, p.native = s.Mapped, s.Native
}
