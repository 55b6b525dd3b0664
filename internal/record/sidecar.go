package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/headroom/headroom/internal/probe"
	"github.com/headroom/headroom/internal/recording"
	"github.com/headroom/headroom/internal/report"
)

const (
	searchPause = 200 * time.Millisecond
	// refusals is how many requests in a row must fail before a server is taken to have ended.
	refusals = 3
)

// A Sidecar records a program that it did not start, run after run. It needs PID, Name or Options.Server.
type Sidecar struct {
	Options
	PID  int
	Name string // of a process to wait for
	Once bool   // stop when the first run ends

	Verdicts io.Writer
	Progress func(text string)
}

// Run records until ctx ends. It fails only at the start: for a PID that is not there, a folder that cannot be written,
// or a server that refuses.
func (s Sidecar) Run(ctx context.Context) error {
	if err := checkFolder(s.Dir); err != nil {
		return err
	}
	message := &terminationLog{path: s.TerminationLog}
	if s.PID == 0 && s.Name == "" {
		return s.followServer(ctx, message)
	}
	process, err := s.firstProcess(ctx)
	if process == nil {
		return err
	}
	for _, note := range process.Notes {
		s.Warn(note)
	}
	s.tellOfLastRun(process.Program, message)
	for s.recordProcess(ctx, process, message) && !s.Once {
		s.Progress(fmt.Sprintf("waiting for %s to start again", report.Safe(process.Program)))
		ended := process
		for process = s.successor(ended); process == nil; process = s.successor(ended) {
			if !sleep(ctx, searchPause) {
				return nil
			}
		}
	}
	return nil
}

func (s Sidecar) firstProcess(ctx context.Context) (*probe.Process, error) {
	if s.PID != 0 {
		return probe.OpenProcess(s.PID)
	}
	for told := false; ; told = true {
		if process, err := probe.FindProcess(s.Name); !errors.Is(err, probe.ErrGone) {
			return process, err
		}
		if !told {
			s.Progress(fmt.Sprintf("waiting for a process named %s; a sidecar sees it only with shareProcessNamespace", report.Safe(s.Name)))
		}
		if !sleep(ctx, searchPause) {
			return nil, nil
		}
	}
}

func (s Sidecar) successor(ended *probe.Process) *probe.Process {
	if s.Name == "" {
		return ended.Successor()
	}
	process, _ := probe.FindProcess(s.Name) // nil until there is one
	return process
}

// recordProcess reports whether the process ended before ctx did.
func (s Sidecar) recordProcess(ctx context.Context, process *probe.Process, message *terminationLog) bool {
	defer process.Close()
	s.Progress(fmt.Sprintf("recording %s, process %d, in %s", report.Safe(process.Program), process.PID, report.Safe(s.Dir)))
	process.Limit = s.Limit
	r := startRun(s.Options, recording.Header{Program: process.Program, PID: process.PID, Go: process.Go})
	defer context.AfterFunc(ctx, r.cancel)()
	r.noteSettings(process.Settings())
	if s.Server != nil {
		r.workers.Go(r.pollServer)
	}
	gone := r.sampleProcess(process)
	// At once, since a container's cgroup goes soon after its last process.
	kills, counted := process.Kills()
	r.stop()

	end := recording.End{Status: -1, Gone: gone, OOMKilled: gone && r.killedJustNow(kills)}
	s.tell(r.finish(end, kills, counted), gone, message)
	return gone
}

// followServer records one run for each time that the server comes up.
func (s Sidecar) followServer(ctx context.Context, message *terminationLog) error {
	s.tellOfLastRun(s.Server.Host(), message)
	for first, told := true, false; ; {
		reading, err := s.Server.Read(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case err == nil:
			if !s.recordServer(ctx, reading, message) || s.Once {
				return nil
			}
			first, told = false, false
			continue
		case first && isRefusal(err):
			return fmt.Errorf("%s: %w", s.Server, err)
		case !told:
			told = true
			s.Progress(fmt.Sprintf("waiting for %s: %v", s.Server, err))
		}
		sleep(ctx, searchPause)
	}
}

// recordServer reports whether the program ended before ctx did.
func (s Sidecar) recordServer(ctx context.Context, last probe.Reading, message *terminationLog) bool {
	s.Progress(fmt.Sprintf("recording %s in %s", s.Server, report.Safe(s.Dir)))
	r := startRun(s.Options, recording.Header{Program: s.Server.Host()})
	defer context.AfterFunc(ctx, r.cancel)()
	gone := r.sampleServer(last)
	r.stop()
	s.tell(r.finish(recording.End{Status: -1, Gone: gone}, 0, false), gone, message)
	return gone
}

// sampleServer records until the server ends or the run does, and reports whether the server ended.
func (r *run) sampleServer(reading probe.Reading) (gone bool) {
	for {
		r.setRuntime(reading.Sample)
		if reading.Sample.Limit == 0 || r.Limit > 0 && r.Limit < reading.Sample.Limit {
			reading.Sample.Limit = r.Limit
		}
		r.add(reading)
		last := reading
		for failures, silent := 0, false; ; {
			if !r.sleep(searchPause) {
				return false
			}
			var err error
			if reading, err = r.Server.Read(r.ctx); err == nil || r.ctx.Err() != nil {
				break
			}
			// A program that is short of memory may be slow, or shed the request. One that has ended takes no connection.
			if isUnreachable(err) || errors.Is(err, io.EOF) {
				if failures++; failures == refusals {
					return true
				}
			} else if !silent {
				silent = true
				r.event("gap", "no figures from the runtime: %v", err)
			}
		}
		if r.ctx.Err() != nil {
			return false
		}
		if now, before := reading.Sample, last.Sample; now.Allocated < before.Allocated || now.Cycles < before.Cycles ||
			max(reading.Started-last.Started, last.Started-reading.Started) > 2000 {
			return true // and has started again already
		}
	}
}

func (s Sidecar) tellOfLastRun(program string, message *terminationLog) {
	if text := lastVerdict(s.Dir, program); text != "" {
		fmt.Fprintln(s.Verdicts, text)
		message.write(text)
	}
}

func (s Sidecar) tell(ended outcome, gone bool, message *terminationLog) {
	program := ended.outline.Program
	switch last := ended.outline.Samples; {
	case ended.died:
		text := ended.heading(program) + ended.verdict()
		fmt.Fprintln(s.Verdicts, text)
		message.write(text)
	case !gone:
	case len(last) > 0 && last[len(last)-1].Limit == 0:
		s.Progress(report.Safe(program) + " has ended; with no limit known, nothing tells whether for lack of memory; give --limit")
	default:
		s.Progress(report.Safe(program) + " has ended, with no sign that it was for lack of memory")
	}
}
