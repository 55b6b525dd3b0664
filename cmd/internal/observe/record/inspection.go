package record

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/cmd/internal/run/control"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/recording"
)

// An inspection reads the runtime's figures, profiles and holders from the memory of the process.
type inspection struct {
	warn     func(text string)
	profiles bool          // no server gives them
	self     *kernel.Statm // of this process
	subject  atomic.Pointer[subject]
	gauge    atomic.Pointer[gauge] // nil without the runtime's figures

	openDue, captureDue chan struct{}
	wanted              atomic.Int32 // the parts that captureDue is for
	pause               pauseState

	// For the sampler.
	followUp bool  // a heap profile is due after the next collection
	cycles   int64 // when it was asked for
	survival survival

	capturing  chan struct{}   // a lock, which guards the rest
	walked     int64           // the size of the heap at the last walk
	lackedRoom map[string]bool // by part, at its last try
	noSamples  bool            // that has been said
}

// A subject is one program of the process that is being sampled.
type subject struct {
	*probe.Runtime
	statm *kernel.Statm
}

// inspect has a run use the process's memory. Call it before the first sample.
func (r *run) inspect(warn func(text string)) {
	self, err := kernel.System.Self().OpenStatm()
	if err != nil {
		r.event("gap", "no figures from the Go runtime: %v", err)
		return
	}
	in := &inspection{warn: warn, profiles: r.Server == nil, self: self, lackedRoom: map[string]bool{},
		capturing: make(chan struct{}, 1), openDue: make(chan struct{}, 1), captureDue: make(chan struct{}, 1)}
	r.inspection = in
	// Apart, so that the kernel's figures never wait for a large executable to be read.
	r.spawn(r.openRuntimes)
	r.spawn(r.serveCaptures)
	if r.MayPause {
		in.pause.wake = make(chan struct{}, 1)
		r.spawn(r.pauseNearKills)
	}
}

func (in *inspection) close() {
	in.self.Close()
	if s := in.subject.Load(); s != nil {
		s.statm.Close()
	}
}

// scriptTime is how long a run may lack the runtime's figures before that is worth a warning.
const scriptTime = time.Second

func (r *run) openRuntimes() {
	in := r.inspection
	for told := false; r.await(in.openDue); r.sleep(urgentInterval / 2) {
		s := in.subject.Load()
		err := s.Open()
		if err == nil {
			r.startSampling(s.PID())
		}
		// An entry script is no Go program, but may be about to start one.
		if err != nil && !errors.Is(err, probe.ErrNotYet) && !told && s.statm.Anonymous() > 0 && r.now() > scriptTime {
			told = true
			r.event("gap", "%v", err)
			in.warn(err.Error())
		}
	}
}

// defaultProfileRate is Go's own runtime.MemProfileRate.
const defaultProfileRate = 512 << 10

// startSampling turns the heap profile on where the linker left it off. Where it may not, there are no sites.
func (r *run) startSampling(pid int) {
	if r.Permit == nil {
		return
	}
	program, err := r.Permit.Open(pid)
	if err != nil {
		return
	}
	defer program.Close()
	if !program.Owns(control.MemProfileRate) {
		return
	}
	runWithTimeout(sampleInterval, func() { // stderr may be full
		r.Inform("recording " + tty.Safe(program.Name) + ": writing MemProfileRate in its Go runtime, to turn heap sampling on")
	})
	if program.Set(control.MemProfileRate, defaultProfileRate) == nil {
		r.event("sampling", "heap sampling was off, and is now on")
	}
}

// await reports whether the run is still on afterwards.
func (r *run) await(due <-chan struct{}) bool {
	select {
	case <-r.ctx.Done():
		return false
	case <-due:
		return true
	}
}

func wake(due chan<- struct{}) {
	select {
	case due <- struct{}{}:
	default:
	}
}

// readRuntime is for each sample of the process.
func (r *run) readRuntime(process *probe.Process, reading probe.Reading) {
	in, runtime := r.inspection, process.Runtime()
	s := in.subject.Load()
	if s == nil || s.Runtime != runtime {
		statm, err := kernel.System.Proc(process.PID).OpenStatm()
		if err != nil { // it has ended
			return
		}
		if s != nil {
			s.statm.Close()
		}
		s, in.survival = &subject{runtime, statm}, survival{}
		in.subject.Store(s)
	}
	figures := s.Sample()
	if in.profiles {
		r.setRuntime(figures)
	}
	if figures.Mapped == 0 {
		in.gauge.Store(nil)
		wake(in.openDue)
		return
	}
	in.survival.update(figures)
	g := &gauge{subject: s, sample: probe.Merge(reading.Sample, figures), self: in.self.Anonymous(), survival: in.survival, kills: reading.Kills || r.Enforced}
	if in.gauge.Swap(g) == nil {
		wake(in.pause.wake)
		wake(in.captureDue) // for what was asked for too early
	}
}

// ask is for each sample, with the trigger's word on it. One request stands for all that come during a capture.
func (in *inspection) ask(s recording.Sample, reason recording.Reason) {
	wanted := everything
	switch {
	case reason == recording.Baseline:
		wanted |= baselinePart
	case reason != recording.NoReason:
		in.followUp, in.cycles = true, s.Cycles
	case in.followUp && s.Cycles > in.cycles: // what caused the last request shows only now
		wanted, in.followUp = sitesPart|holdersPart, false
	default:
		return
	}
	in.wanted.Or(int32(wanted))
	wake(in.captureDue)
}
