// Package watch shows a program's memory as it changes: on a terminal's whole screen, or as plain lines.
package watch

import (
	"context"
	"time"

	"github.com/headroom/headroom/internal/recording"
)

// A State is all that is known of a target. Its strings may hold any byte.
type State struct {
	recording.Timeline // of the current run, or of the last one; it has a sample

	Name    string
	Problem string   // why there is no new sample, or ""
	Notes   []string // what cannot be seen, and how an earlier run ended
}

// A Target is something to watch.
type Target interface {
	// Poll brings the state up to date. The caller may keep what it returns.
	// It fails only at first: once it has a sample, trouble is told in the State.
	Poll(ctx context.Context) (State, error)
	Close()
}

// Options say how to watch.
type Options struct {
	Interval time.Duration // between polls
	Count    int           // of plain lines, after which to stop; 0 for no end
	Colour   bool
}

func (s State) last() recording.Sample { return s.Samples[len(s.Samples)-1] }

// before returns the latest sample that is at least that much older than the last, or else the first.
func (s State) before(age time.Duration) recording.Sample {
	i := len(s.Samples) - 1
	for i > 0 && s.last().Time-s.Samples[i].Time < age {
		i--
	}
	return s.Samples[i]
}

// sleep waits for the next tick, and reports whether to go on.
func sleep(ctx context.Context, ticker *time.Ticker) bool {
	select {
	case <-ctx.Done():
	case <-ticker.C:
	}
	return ctx.Err() == nil
}
