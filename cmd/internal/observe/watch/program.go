package watch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/report"
	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/internal/recording"
)

// mostSamples bounds a watch that is left running.
const mostSamples = 4096

// A program is watched from outside, and followed across restarts. One of process and server may be nil.
type program struct {
	process *probe.Process
	server  *probe.Server
	limit   int64

	state   State
	started int64  // as the server tells it
	earlier string // how the run before ended
}

func (p *program) Look(ctx context.Context) (State, error) {
	if p.state.End != nil {
		next := p.process.Successor()
		if next == nil {
			return p.state, nil
		}
		p.process = next
	}
	reading, unanswered, err := p.read(ctx)
	switch first := len(p.state.Samples) == 0; {
	case first && err != nil:
		return State{}, err
	case first && unanswered != nil:
		return State{}, unanswered
	case err == nil:
		p.add(reading, unanswered)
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

// read does without the server where it has the process.
func (p *program) read(ctx context.Context) (reading probe.Reading, unanswered, err error) {
	if p.server != nil {
		if reading, unanswered = p.server.Read(ctx); unanswered != nil {
			unanswered = fmt.Errorf("cannot read %s: %w", p.server, unanswered)
		}
	}
	if p.process == nil {
		return reading, nil, unanswered
	}
	kernel, err := p.process.Read()
	reading.Sample, reading.Processes = probe.Merge(kernel.Sample, reading.Sample), kernel.Processes
	return reading, unanswered, err
}

func (p *program) add(reading probe.Reading, unanswered error) {
	s, sample := &p.state, probe.Under(p.limit, reading.Sample)
	if len(s.Samples) > 0 && p.restarted(reading) {
		p.earlier = earlierRun(s)
		*s = State{}
	}
	if len(s.Samples) == 0 {
		s.Started, s.Running = time.Now(), true
	}
	sample.Time = time.Since(s.Started)
	s.Samples = append(thin(s.Samples), sample)
	s.Processes, s.Problem, s.Notes, p.started = reading.Processes, "", nil, reading.Started
	if p.earlier != "" {
		s.Notes = append(s.Notes, p.earlier)
	}
	if unanswered != nil {
		s.Notes = append(s.Notes, unanswered.Error())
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
	const rounding = 2000 // milliseconds; Prometheus's start time is worked out anew from the clock
	moved := reading.Started - p.started
	return reading.Sample.Allocated < p.state.last().Allocated || p.started != 0 && reading.Started != 0 && moved > rounding
}

func (p *program) Close() {
	if p.process != nil {
		p.process.Close()
	}
	if p.server != nil {
		p.server.Close()
	}
}

// thin makes room by keeping the higher of each pair in the older half. It changes no sample that a State holds.
func thin(samples []recording.Sample) []recording.Sample {
	if len(samples) < mostSamples {
		return samples
	}
	kept := make([]recording.Sample, 0, mostSamples)
	for pair := range slices.Chunk(samples[:mostSamples/2], 2) {
		if report.Use(pair[0]) > report.Use(pair[1]) {
			pair = pair[:1]
		}
		kept = append(kept, pair[len(pair)-1])
	}
	return append(kept, samples[mostSamples/2:]...)
}

func nameOf(program string, pid int) string { return fmt.Sprintf("%s (PID %d)", program, pid) }

// earlierRun says how a run ended, for when the next has taken its place.
func earlierRun(s *State) string {
	fate := "it restarted"
	if !s.Running {
		fate = report.Fate(&s.Timeline)
	}
	return fmt.Sprintf("the run before was last seen at %s with %s: %s", clock(s), usage(s.last()), fate)
}
