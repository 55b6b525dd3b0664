package steer

import (
	"errors"
	"os"
	"time"

	"github.com/headroom/headroom/cmd/internal/run/control"
)

// A switch takes a pause, so after one that failed the next waits this long, and twice as long each time.
const firstRetry = 250 * time.Millisecond

// A world says whether a program's collections stop it.
type world struct {
	asked     bool
	stops     bool
	awaitsGap bool // between two collections, to switch to that

	failures int // in a row
	retry    time.Duration
	refusal  error // of the pause, by the system
}

type worldSwitch interface {
	StopWorld() error
	Set(control.Word, int64) error
	MarkOnAll() error
}

func (w *world) set(p worldSwitch, stops bool, now time.Duration) {
	switch {
	case !stops:
		if w.asked {
			_ = p.Set(control.StopTheWorld, 0) // one that is not ours stays
		}
		w.stops, w.awaitsGap = false, false
	case now < w.retry:
		_ = p.MarkOnAll()
	default:
		err := p.StopWorld()
		w.stops, w.awaitsGap = err == nil, errors.Is(err, control.ErrCollecting)
		if errors.Is(err, os.ErrPermission) || errors.Is(err, errors.ErrUnsupported) {
			w.refusal = err
		}
		if w.stops {
			w.failures = 0
		} else if !w.awaitsGap {
			w.failures, w.retry = w.failures+1, now+firstRetry<<min(w.failures, 10)
		}
	}
	w.asked = stops
}
