package recorder

import (
	"fmt"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// A timeline samples the process and appends to the recording.
type timeline struct {
	*run
	trigger recording.Trigger
	pace    recording.Pace

	last    recording.Sample
	state   headroom.State
	records []recording.Record
}

func (t *timeline) loop() {
	poller := openUsagePoller(t.meter.Group())
	defer poller.file.Close()
	timer := time.NewTimer(0)
	defer timer.Stop()
	var due time.Duration
	for {
		select {
		case <-t.quit:
			t.tick()
			return
		case <-timer.C:
		case <-t.woken:
			due = min(due, t.last.Time+recording.LeastWait)
		}
		if t.now() >= due || poller.seesJump() {
			wait := t.tick()
			due = t.now() + wait
			poller.reset(t.last)
		}
		timer.Reset(poller.shorten(due - t.now()))
	}
}

// tick returns the wait until the next.
func (t *timeline) tick() time.Duration {
	s, state, err := t.meter.Read()
	if err != nil {
		t.disk.add(&recording.Event{Time: t.now(), Kind: "gap", Text: err.Error()})
		return time.Second
	}
	wait, urgency := t.pace.Next(s)
	// First, since the disk may be slow.
	if reason := t.trigger.Next(s); reason != recording.NoReason {
		// Under a GOMEMLIMIT, a burst passes for garbage until a GC has seen it.
		t.profiler.ask(profileRequest{s, reason, urgency >= recording.Near || s.Limit > 0 && s.Use() >= s.Limit/4})
	}
	t.snapshots.note(s, urgency)

	t.records = t.gcWatcher.drain(t.records[:0], s)
	t.noteChanges(s, state)
	t.last, t.state = s, state
	t.disk.add(append(t.records, &t.last)...)
	return wait
}

// noteChanges leaves out the collector's settings, which change all the time and are in every sample.
func (t *timeline) noteChanges(s recording.Sample, state headroom.State) {
	note := func(kind, text string) {
		t.records = append(t.records, &recording.Event{Time: s.Time, Kind: kind, Text: text})
	}
	if state.Pressure != t.state.Pressure {
		note("pressure", "pressure is "+state.Pressure.String())
	}
	if s.Limit != t.last.Limit && t.last.Limit > 0 {
		note("limit", "the limit is now "+bytesize.Format(s.Limit))
	}
	if state.Stuck && !t.state.Stuck {
		note("stuck", "refusing work has not helped, so the governor gives way")
	}
	if state.Unenforced && !t.state.Unenforced {
		note("unenforced", "use has stayed above the limit, so the governor no longer chases it")
	}
	if n := s.Kills - t.last.Kills; n > 0 {
		note("kill", fmt.Sprintf("the kernel killed %d of the cgroup's processes for lack of memory", n))
	}
}
