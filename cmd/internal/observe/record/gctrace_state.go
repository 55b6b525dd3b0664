package record

import (
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/gctrace"
	"github.com/headroom/headroom/internal/recording"
)

// gctraceState is what gctrace has told of the recorded process. Every Go descendant prints its collections to the same place,
// with nothing to name it, so a line is known by when it says that its program started.
type gctraceState struct {
	pid      int
	seen     time.Duration // when the process was first seen to be Go; 0 if it is not
	started  time.Duration // by its lines
	last     gctrace.Cycle
	written  time.Duration // when a collection was last recorded
	gcCPU    time.Duration
	otherCPU time.Duration
	total    int64 // allocated
}

// selectTraced selects the process whose gctrace lines are recorded.
func (r *run) selectTraced(pid int, isGo bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.traced.pid != pid {
		r.traced = gctraceState{pid: pid}
	}
	if isGo && r.traced.seen == 0 {
		r.traced.seen = r.now()
	}
}

// addTraceLine takes a line of gctrace that has just been printed.
func (r *run) addTraceLine(line string) {
	now := r.now()
	cycle, ok := gctrace.Parse([]byte(line))
	if !ok {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// A program that thrashes collects more often than is worth writing down.
	if t := &r.traced; t.accept(now, cycle) && (t.written == 0 || now-t.written >= urgentInterval) {
		t.written = now
		r.journal.add(&recording.Collection{Time: now, Number: int64(cycle.Number), Live: cycle.Live, Forced: cycle.Forced})
	}
}

func (t *gctraceState) accept(now time.Duration, c gctrace.Cycle) bool {
	const slack = 250 * time.Millisecond // that a line may take to arrive
	started := now - c.Since - c.Clock
	switch first := t.last.Number == 0; {
	case t.seen == 0, first && started > t.seen+slack:
		return false
	case first:
		t.started = started
	case c.Number <= t.last.Number || c.Since < t.last.Since || started < t.started-slack:
		return false
	case c.Number != t.last.Number+1 && started > t.started+slack:
		return false
	}
	t.total += max(c.End-t.last.Live, 0)
	t.gcCPU += c.CPU
	t.last = c
	return true
}

// fill adds to a sample what the server has not told. cpu is all that the process has used.
func (t *gctraceState) fill(s *recording.Sample, cpu time.Duration) {
	if t.last.Number == 0 {
		return
	}
	if s.ProgramCPU == 0 {
		// gctrace counts the time that the collector waited for a processor too, and so can run ahead of the kernel.
		t.otherCPU = max(t.otherCPU, cpu-t.gcCPU)
		s.CollectorCPU, s.ProgramCPU = t.gcCPU, t.otherCPU
	}
	if s.Live == 0 || s.Cycles <= int64(t.last.Number) {
		s.Live, s.Cycles = t.last.Live, max(s.Cycles, int64(t.last.Number))
	}
	if s.Allocated == 0 {
		s.Allocated, s.Stacks, s.Goal = t.total, t.last.Stacks, t.last.Goal
	}
}
