package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/report"
	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/internal/recording"
)

// maxSamples bounds a watch that is left running.
const maxSamples = 4096

// A program is watched from outside, and followed across restarts. One of process and server may be nil.
type program struct {
	process *probe.Process
	server  *probe.Server
	limit   int64

	state    State
	previous probe.Reading
	earlier  string // how the run before ended
}

func (p *program) Poll(ctx context.Context) (State, error) {
	if p.state.End != nil {
		next := p.process.Successor()
		if next == nil {
			return p.state, nil
		}
		p.process = next
	}
	reading, runtimeErr, err := p.read(ctx)
	switch first := len(p.state.Samples) == 0; {
	case first && err != nil:
		return State{}, err
	case first && runtimeErr != nil && p.server != nil:
		return State{}, runtimeErr
	case err == nil:
		p.add(reading, runtimeErr)
	case p.process == nil:
		p.state.Problem = err.Error()
	case p.state.End == nil:
		kills, _ := p.process.Kills()
		p.state.End = &recording.End{Time: time.Since(p.state.Started), Status: -1, Gone: true, OOMKilled: kills > p.state.last().Kills}
		p.state.Running = false
		fallthrough
	default:
		p.process.Close()
	}
	return p.state, nil
}

// read has the runtime's figures from the server or, without one, from the process. It does without them where it has
// the process.
func (p *program) read(ctx context.Context) (reading probe.Reading, runtimeErr, err error) {
	if p.server != nil {
		if reading, runtimeErr = p.server.Read(ctx); runtimeErr != nil {
			runtimeErr = fmt.Errorf("cannot read %s: %w", p.server, runtimeErr)
		}
	}
	if p.process == nil {
		return reading, nil, runtimeErr
	}
	kernel, err := p.process.Read()
	if p.server == nil && err == nil {
		runtime := p.process.Runtime()
		if runtimeErr = runtime.Open(); runtimeErr == nil {
			reading.Sample = runtime.Sample()
		} else if errors.Is(runtimeErr, probe.ErrNotYet) {
			runtimeErr = nil
		}
	}
	reading.Sample, reading.Processes = probe.Merge(kernel.Sample, reading.Sample), kernel.Processes
	return reading, runtimeErr, err
}

func (p *program) add(reading probe.Reading, runtimeErr error) {
	s, sample := &p.state, probe.Under(p.limit, reading.Sample)
	if len(s.Samples) > 0 && p.restarted(reading) {
		p.earlier = earlierRun(s)
		*s = State{}
	}
	if len(s.Samples) == 0 {
		s.Started, s.Running = time.Now(), true
	}
	sample.Time = time.Since(s.Started)
	s.Samples = append(downsample(s.Samples), sample)
	s.Processes, s.Problem, s.Notes, p.previous = reading.Processes, "", nil, reading
	if p.earlier != "" {
		s.Notes = append(s.Notes, p.earlier)
	}
	if runtimeErr != nil {
		s.Notes = append(s.Notes, runtimeErr.Error())
	}
	if p.process == nil {
		s.Name = p.server.String()
		return
	}
	s.Name, s.Notes = nameOf(p.process.Program, p.process.PID), append(s.Notes, p.process.Notes...)
}

func (p *program) restarted(reading probe.Reading) bool {
	if p.process != nil {
		return p.state.End != nil
	}
	return reading.RestartedSince(p.previous)
}

func (p *program) Close() {
	if p.process != nil {
		p.process.Close()
	}
	if p.server != nil {
		p.server.Close()
	}
}

// downsample makes room by keeping the higher of each pair in the older half. It changes no sample that a State holds.
func downsample(samples []recording.Sample) []recording.Sample {
	if len(samples) < maxSamples {
		return samples
	}
	kept := make([]recording.Sample, 0, maxSamples)
	for pair := range slices.Chunk(samples[:maxSamples/2], 2) {
		if report.Use(pair[0]) > report.Use(pair[1]) {
			pair = pair[:1]
		}
		kept = append(kept, pair[len(pair)-1])
	}
	return append(kept, samples[maxSamples/2:]...)
}

func nameOf(program string, pid int) string { return fmt.Sprintf("%s (PID %d)", program, pid) }

// earlierRun says how a run ended, for when the next has taken its place.
func earlierRun(s *State) string {
	ending := "it restarted"
	if !s.Running {
		ending = report.Ending(&s.Timeline)
	}
	return fmt.Sprintf("the run before was last seen at %s with %s: %s", clock(s), usage(s.last()), ending)
}
