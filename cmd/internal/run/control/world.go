package control

import (
	"os"
	"time"

	"github.com/headroom/headroom/cmd/internal/inspect/memory"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
)

// The values of gcstoptheworld. With any above 0, the pacer gives every processor to the collector (startCycle in
// runtime/mgcpacer.go). Only with 1 or 2 does gcStart also forbid the program's goroutines to run.
const (
	onlyMark = 1
	// allMark is safe at any moment. But the program runs on a processor that finds nothing to mark, so the heap can still
	// pass its goal by a tenth.
	allMark = 3
)

// longestPause is for a thread that waits for a disk, or a busy machine. A pause usually takes a few milliseconds.
const longestPause = 250 * time.Millisecond

// MarkOnAll has the next collections take every processor, which nearly stops the world.
func (p *Program) MarkOnAll() error { return p.write(StopTheWorld, allMark) }

// StopWorld has the next collections stop the world. Until it has succeeded, they are as after [Program.MarkOnAll].
// After [ErrCollecting] it should be called again soon. Any other error is that of [Program.Set], or of the pause.
func (p *Program) StopWorld() error {
	if p.words[StopTheWorld].ours == onlyMark {
		return p.check(StopTheWorld)
	}
	if err := p.MarkOnAll(); err != nil {
		return err
	}
	if !p.BetweenCollections() {
		return ErrCollecting
	}
	// Otherwise a whole collection could pass between the look and the write.
	defer supervise.HoldWaits()()
	if err := p.check(StopTheWorld); err != nil { // while it lives, the PID is its own
		return err
	}
	began := time.Now()
	pause, err := memory.Stop(p.PID, longestPause)
	if err != nil {
		return err
	}
	defer pause.Resume()
	switch safe := p.MayStopTheWorld(); {
	case time.Since(began) > longestPause/2: // it may run again before the write
		return os.ErrDeadlineExceeded
	case !safe:
		return ErrCollecting
	}
	return p.write(StopTheWorld, onlyMark)
}
