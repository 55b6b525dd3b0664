package inspect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"time"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/cmd/internal/inspect/holder"
	"github.com/headroom/headroom/cmd/internal/inspect/memory"
	"github.com/headroom/headroom/internal/bytesize"
)

// Options change how [Process.Heap] reads.
type Options struct {
	// Stop pauses the program while its memory is read, for an exact answer. The kernel resumes it if we die.
	// The caller must not be waiting for the program as its child meanwhile.
	Stop bool
	// Progress, if not nil, is called now and then on the caller's goroutine, and must return quickly.
	Progress func(Progress)
}

// Progress tells how far [Process.Heap] has come.
type Progress struct {
	Phase       string // in words for a person, such as "reading the heap"
	Done, Total int64  // of this phase, in bytes of heap; Total is an estimate, and 0 if there is none
}

const (
	// maxPause ends a pause that goes on because we are stuck, as on a terminal that takes no output.
	maxPause = 2 * time.Minute
	maxWalks = 3
)

// Heap walks the heap from its roots and reports what holds it.
func (p *Process) Heap(ctx context.Context, options Options) (*Report, error) {
	report, err := p.heap(ctx, options)
	if err = p.explain(err); err != nil {
		return nil, err
	}
	return report, nil
}

func (p *Process) heap(ctx context.Context, options Options) (*Report, error) {
	heap, err := p.rt.Heap()
	if err != nil {
		return nil, err
	}
	report := &Report{Program: p.Program(), GoVersion: p.rt.Build.GoVersion, Sites: []Site{}, Notes: []string{}}
	walk := holder.Options{Room: room, Progress: func(phase string, done, total int64) {
		if options.Progress != nil {
			options.Progress(Progress{phase, done, total})
		}
	}}
	if options.Stop {
		heap.Preload()
		pause, err := memory.Stop(p.pid, maxPause)
		if errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("%w to pause it: ptrace is refused, or a debugger is attached; leave out --stop, or grant CAP_SYS_PTRACE", ErrPermission)
		} else if err != nil {
			return nil, fmt.Errorf("could not pause it: %w; leave out --stop", err)
		}
		walk.Registers = pause.Registers
		defer func() {
			length, expired := pause.Resume()
			if report.PausedSeconds = length.Seconds(); expired {
				report.note("The pause was ended after %v, before all was read, so the answer may not be exact.", maxPause)
			}
		}()
	}

	// A running program can move a large structure behind our back, so that the walk misses it. The collector's own
	// count shows that. So does memory that was just dropped, but then the next walk agrees.
	var best *holder.Result
	var collections int64 // during the best walk
	for walks := 1; ; walks++ {
		before, _ := p.rt.Figures()
		result, err := holder.Find(ctx, heap, walk)
		if err != nil {
			return nil, err
		}
		after, _ := p.rt.Figures()
		if best == nil || result.Bytes > best.Bytes {
			best, collections = result, after.Collections-before.Collections
		}
		marked := min(before.Live, after.Live)
		if best.Bytes >= marked-marked/10-4<<20 || p.mem.Gone() {
			break
		}
		if options.Stop || before.Allocated == after.Allocated || walks == maxWalks {
			report.note("The last collection kept %s, and %s is reachable now. The rest has been dropped since or was in use only during that collection%s.",
				bytesize.Format(marked), bytesize.Format(best.Bytes), map[bool]string{false: ", or it moved while it was read; --stop gives an exact answer"}[options.Stop])
			break
		}
	}
	if collections > 0 { // a pointer that was read before one may lead to another object after it
		report.note("The program collected garbage while it was read, so a holder whose entries are replaced quickly may seem larger or smaller than it is; --stop gives an exact answer.")
	}
	report.LiveBytes, report.Objects, report.Holders, report.Goroutines = best.Bytes, best.Objects, best.Holders, p.group(best.Crowds)

	if figures, err := p.rt.Figures(); err == nil {
		report.Figures = &figures
	} else {
		report.note("The collector's counters were not found, as in a program that loads plugins, so the total was not checked against them.")
	}
	if report.Profile, err = p.Profile(); err != nil {
		report.note("The allocation profile was not found in this build, so there are no allocation sites.")
	} else if report.Sites = report.Profile.Sites(); report.Profile.Rate == 0 {
		report.Sites = []Site{} // the runtime samples a little of its own before it turns sampling off
		report.note("The program does not sample its allocations, so there are no allocation sites. Go turns that on in a program that imports net/http/pprof or writes a heap profile.")
	}
	if !report.Program.HasDWARF {
		report.note("The executable has no DWARF, so some variables are named by their type or by the code that uses them.")
	}
	if !heap.Exact() {
		report.note("The pointer maps of %s are not read, so a number that looks like an address counts as a pointer.", report.GoVersion)
	}
	return report, nil
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// room returns how much memory a walk may take. We often share the program's limit, and must not be what fills it.
func room() int64 {
	reader, err := cgroup.Open("")
	if err != nil {
		return math.MaxInt64
	}
	defer reader.Close()
	m, err := reader.Read()
	if err != nil || m.Limit == 0 {
		return math.MaxInt64
	}
	return (m.Limit - m.Use.Total) / 4 * 3
}
