package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

const searchInterval = 200 * time.Millisecond

// A Sidecar records a program that it did not start, run after run. It needs PID, Name or Options.Server.
type Sidecar struct {
	Options
	PID  int
	Name string // of a process to wait for
	Once bool   // stop when the first run ends

	Verdicts io.Writer
	Progress func(text string)

	warnOfRuntime func(text string)
}

// Run records until ctx ends. It fails only at the start: for a PID that is not there, a folder that cannot be written,
// or a server that refuses.
func (s Sidecar) Run(ctx context.Context) (err error) {
	var process *probe.Process
	if s.PID != 0 { // first, so that a wrong one leaves no folder behind
		if process, err = probe.OpenProcess(s.PID); err != nil {
			return err
		}
	}
	if err := checkFolder(s.Dir); err != nil {
		if process != nil {
			process.Close()
		}
		return err
	}
	message := &terminationLog{path: s.TerminationLog}
	if s.PID == 0 && s.Name == "" {
		return s.followServer(ctx, message)
	}
	if process == nil {
		if process, err = s.awaitProcess(ctx); process == nil {
			return err
		}
	}
	for _, note := range process.Notes {
		s.Warn(note)
	}
	var once sync.Once // for all of the program's runs
	s.warnOfRuntime = func(text string) { once.Do(func() { s.Warn(text) }) }
	s.reportLastRun(process.Program, message)
	for s.recordProcess(ctx, process, message) && !s.Once {
		s.Progress(fmt.Sprintf("waiting for %s to start again", tty.Safe(process.Program)))
		ended := process
		for process = s.successor(ended); process == nil; process = s.successor(ended) {
			if !sleep(ctx, searchInterval) {
				return nil
			}
		}
	}
	return nil
}

func (s Sidecar) awaitProcess(ctx context.Context) (*probe.Process, error) {
	for told := false; ; told = true {
		if process, err := probe.FindProcess(s.Name); !errors.Is(err, probe.ErrGone) {
			return process, err
		}
		if !told {
			s.Progress(fmt.Sprintf("waiting for a process named %s; a sidecar sees it only with shareProcessNamespace", tty.Safe(s.Name)))
		}
		if !sleep(ctx, searchInterval) {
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
	s.Progress(fmt.Sprintf("recording %s, process %d, in %s", tty.Safe(process.Program), process.PID, tty.Safe(s.Dir)))
	process.Limit = s.Limit
	r := startRun(s.Options, recording.Header{Program: process.Program, PID: process.PID, Go: process.Go})
	defer context.AfterFunc(ctx, r.cancel)()
	r.noteSettings(process.Environ())
	if s.Server != nil {
		r.spawn(r.pollServer)
		r.inspect(func(string) {}) // for the holders alone
	} else {
		r.inspect(s.warnOfRuntime)
	}
	gone := r.sampleProcess(process)
	// At once, since a container's cgroup goes soon after its last process.
	kills, counted := process.Kills()
	r.stop()

	end := recording.End{Status: -1, Gone: gone, OOMKilled: gone && r.killedJustNow(kills)}
	s.reportEnd(r.finish(end, kills, counted), gone, message)
	return gone
}

func (s Sidecar) reportLastRun(program string, message *terminationLog) {
	if text := lastVerdict(s.Dir, program); text != "" {
		fmt.Fprintln(s.Verdicts, text)
		message.write(text)
	}
}

func (s Sidecar) reportEnd(ended outcome, gone bool, message *terminationLog) {
	program := ended.inMemory.Program
	var last recording.Sample
	if n := len(ended.inMemory.Samples); n > 0 {
		last = ended.inMemory.Samples[n-1]
	}
	switch {
	case ended.died:
		text := ended.heading(program) + ended.verdict()
		fmt.Fprintln(s.Verdicts, text)
		message.write(text)
	case !gone:
	case last.Limit == 0:
		s.Progress(tty.Safe(program) + " has ended; with no limit known, nothing tells whether for lack of memory; give --limit")
		if text := faultIn(ended.dir); text != "" {
			fmt.Fprintln(s.Verdicts, ended.heading(program)+text)
		}
	case ended.inMemory.PID == 0 && last.Resident == 0:
		s.Progress(fmt.Sprintf("%s has ended, last seen with %s of %s in Go; its URL does not show cgo, other processes or a kill, so give --name or a PID too",
			tty.Safe(program), bytesize.Format(last.Use()), bytesize.Format(last.Limit)))
	default:
		s.Progress(fmt.Sprintf("%s has ended, last seen with %s of %s in use; nothing shows an OOM kill",
			tty.Safe(program), bytesize.Format(last.Use()), bytesize.Format(last.Limit)))
	}
}
