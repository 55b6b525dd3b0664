package record

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/internal/recording"
)

// An inspection reads the runtime's figures and profiles from the memory of the process, for a run with no server.
type inspection struct {
	runtime atomic.Pointer[probe.Runtime] // of the process that is being sampled
	openDue chan struct{}

	// For the sampler.
	pending recording.Reason // for a heap profile after the next collection
	cycles  int64            // when it was asked for
}

// inspect has a run use the process's memory in place of a server. Call it before the first sample.
func (r *run) inspect(warn func(text string)) {
	in := &inspection{openDue: make(chan struct{}, 1)}
	r.inspection = in
	r.startProfiles(func(_ context.Context, kind string, _ recording.Sample) ([]byte, error) {
		profile, err := in.runtime.Load().Profile(kind)
		if errors.Is(err, probe.ErrNoSamples) {
			warn(err.Error())
		}
		return profile, err
	})
	// Apart, so that the kernel's figures never wait for a large executable to be read.
	r.spawn(func() {
		for told := false; ; {
			select {
			case <-r.ctx.Done():
				return
			case <-in.openDue:
			}
			// An entry script is no Go program, but may be about to start one.
			if err := in.runtime.Load().Open(); err != nil && !errors.Is(err, probe.ErrNotYet) && !told && r.now() > scriptTime {
				told = true
				r.event("gap", "%v", err)
				warn(err.Error())
			}
			r.sleep(urgentInterval)
		}
	})
}

// scriptTime is how long a run may lack the runtime's figures before that is worth a warning.
const scriptTime = time.Second

// readRuntime is for each sample of the subject.
func (r *run) readRuntime(subject *probe.Process) {
	runtime := subject.Runtime()
	r.inspection.runtime.Store(runtime)
	s := runtime.Sample()
	if r.setRuntime(s); s.Mapped == 0 {
		select {
		case r.inspection.openDue <- struct{}{}:
		default:
		}
	}
}

// followUp says if one more heap profile is due: what caused the last request shows only after another collection.
func (in *inspection) followUp(s recording.Sample, asked recording.Reason) (due recording.Reason) {
	switch {
	case asked != recording.NoReason && asked != recording.Baseline:
		in.pending, in.cycles = asked, s.Cycles
	case s.Cycles > in.cycles:
		due, in.pending = in.pending, recording.NoReason
	}
	return due
}
