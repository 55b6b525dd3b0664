// Package record records, from outside, the memory of a program that does not run the recorder.
//
// A [Child] records a command that this process runs, and a [Sidecar] a program that runs beside it. Both write the
// format of package recording, and give the doctor's verdict on a run that is killed.
package record

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/cmd/internal/run/control"
	"github.com/headroom/headroom/cmd/internal/run/environ"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// Options say where and what to record. Dir and Warn are required.
type Options struct {
	Dir    string
	Budget int64         // bytes for all runs in Dir
	Limit  int64         // if it is tighter than the kernel's, or the kernel's cannot be seen; 0 for none
	Server *probe.Server // the program's net/http/pprof or metrics, or nil

	// These are for a Child alone.
	Permit   *control.Permit   // to turn heap sampling on, or nil
	Inform   func(text string) // is told before that is done
	MayPause bool              // when a kill is near
	Enforced bool              // Limit kills, even if it is not the kernel's

	// TerminationLog is a file for the verdict. It is written only if it exists, as Kubernetes' does.
	TerminationLog string

	// Warn is told of trouble, and of memory that is nearly gone. It may be called from any goroutine.
	Warn func(text string)
}

// A run is the recording of one life of a program.
type run struct {
	Options
	head    recording.Header
	journal *journal
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup

	heapDue, goroutinesDue, figuresDue chan recording.Reason

	wraps          bool         // the program is our descendant
	inspection     *inspection  // nil unless the runtime is read from the process's memory
	pauses, paused atomic.Int64 // their count and their length

	mu           sync.Mutex
	runtime      recording.Sample // the runtime's latest figures
	trigger      recording.Trigger
	traced       gctraceState
	last         recording.Sample
	history      recording.History
	processes    []recording.Process
	nextSnapshot time.Duration
	lastKill     time.Duration
	memoryLimit  int64 // the GOMEMLIMIT that the program was started with
}

func startRun(opts Options, head recording.Header) *run {
	head.Started, head.Outside = time.Now(), true
	r := &run{Options: opts, head: head, journal: newJournal(opts, head)}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	if opts.Server != nil {
		r.figuresDue = make(chan recording.Reason, 1)
		r.startProfiles()
	}
	return r
}

// safely keeps a fault of ours from ending this process, and with it a child.
func (o Options) safely(work func()) {
	defer func() {
		if fault := recover(); fault != nil {
			o.Warn(fmt.Sprintf("a part of the recording has stopped, for a fault in headroom: %v", fault))
		}
	}()
	work()
}

// spawn starts work that stop waits for.
func (r *run) spawn(work func()) { r.workers.Go(func() { r.safely(work) }) }

func (r *run) now() time.Duration { return time.Since(r.head.Started) }

func (r *run) event(kind, format string, args ...any) {
	r.journal.add(&recording.Event{Time: r.now(), Kind: kind, Text: fmt.Sprintf(format, args...)})
}

// noteSettings records the only two variables of an environment that a recording keeps.
func (r *run) noteSettings(env []string) {
	var kept []string
	for _, name := range []string{"GOMEMLIMIT", "GOGC"} {
		if value := environ.Get(env, name); value != "" {
			kept = append(kept, name+"="+value)
			if name == "GOMEMLIMIT" {
				r.memoryLimit, _ = bytesize.Parse(value) // 0 for off
			}
		}
	}
	if len(kept) > 0 {
		r.event("settings", "%s", strings.Join(kept, " "))
	}
}

// killedJustNow reports whether the count of kills has risen so lately that the victim may be the process that has ended.
func (r *run) killedJustNow(kills int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return kills > r.last.Kills || r.lastKill > 0 && r.now()-r.lastKill < time.Second
}

// sleep reports whether the run is still on afterwards.
func (r *run) sleep(d time.Duration) bool { return sleep(r.ctx, d) }

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// add records a reading, with whatever else is known of that moment.
func (r *run) add(reading probe.Reading) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := probe.Merge(reading.Sample, r.runtime)
	s.Time = r.now()
	// Figures from before a burst would have all that came since pass for free pages.
	if s.Go > s.Mapped+s.Mapped/4+8*bytesize.MiB {
		s.Heap, s.Live, s.Goal, s.Mapped = 0, 0, 0, 0
	}
	r.traced.fill(&s, reading.CPU)
	// A reader takes all but the live heap for garbage that this setting will clear, so it is no use without that figure.
	if s.MemoryLimit == 0 && s.Live > 0 {
		s.MemoryLimit, s.Mapped = r.memoryLimit, cmp.Or(s.Mapped, s.Go)
	}
	r.journal.add(&s)
	if s.Kills > r.last.Kills {
		r.lastKill = s.Time
		r.event("kill", "the kernel killed a process in the cgroup for lack of memory")
	}
	r.last = s
	r.history.Add(s)
	r.addProcesses(s, reading.Processes)
	reason := r.trigger.Next(s)
	r.askForProfiles(reason)
	if r.inspection != nil {
		r.inspection.ask(s, reason)
	}
	r.snapshotIfNearlyFull(s)
}

// addProcesses writes the list only when it has changed by something that matters.
func (r *run) addProcesses(s recording.Sample, list []recording.Process) {
	if len(list) == 0 {
		return
	}
	if len(r.processes) > 0 {
		now, before := list[0], r.processes[0]
		moved := max(now.Resident-before.Resident, before.Resident-now.Resident) > s.Use()/50
		if !moved && s.Time-before.Time < time.Second {
			return
		}
	}
	records := make([]recording.Record, len(list))
	for i := range list {
		list[i].Time = s.Time
		records[i] = &list[i]
	}
	r.processes = list
	r.journal.add(records...)
}

// snapshotIfNearlyFull puts the figures in the log while it still can: Kubernetes kills a wrapper with its child.
func (r *run) snapshotIfNearlyFull(s recording.Sample) {
	const every = 5 * time.Minute
	if s.Limit == 0 || s.Use() < s.Limit/20*19 || s.Time < r.nextSnapshot {
		return
	}
	r.nextSnapshot = s.Time + every
	timeline := r.inMemory(nil)
	timeline.Running = true
	go func() { // a log that nobody reads must not stop the samples
		for _, line := range timeline.Summary() {
			r.Warn(line[len("headroom: "):])
		}
	}()
}

// inMemory returns the part of the timeline that is kept in memory. The caller holds r.mu.
func (r *run) inMemory(end *recording.End) *recording.Timeline {
	samples := r.history.Before(r.last.Time)
	if r.last.Time > 0 {
		samples = append(samples, r.last)
	}
	return &recording.Timeline{Header: r.head, Samples: samples, Processes: r.processes, End: end}
}

// stop ends the sampling. A capture that is stuck in the kernel must not keep a program from being restarted.
func (r *run) stop() {
	r.cancel()
	if runWithTimeout(2*diskTimeout, r.workers.Wait) && r.inspection != nil {
		r.inspection.close()
	}
}

// finish writes the end record of a stopped run. kills counts its OOM kills, and counted says that none was missed.
func (r *run) finish(end recording.End, kills int64, counted bool) outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	if final := r.last; kills > final.Kills && final.Time > 0 {
		// The figures stay the last that were seen, and so does the time, but for its least step.
		final.Kills, final.Time = kills, final.Time+time.Microsecond
		r.last = final
		r.journal.add(&final)
		r.event("kill", "a process was killed for lack of memory")
	}
	end.Time = r.now()
	inMemory := r.inMemory(&end)
	return outcome{dir: r.journal.close(&end), inMemory: inMemory, died: kills > 0 || !counted && inMemory.Died()}
}
