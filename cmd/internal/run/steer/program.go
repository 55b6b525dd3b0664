package steer

import (
	"math"
	"runtime"
	"time"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/run/control"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/measure"
	"github.com/headroom/headroom/internal/policy"
)

// A program is one Go descendant, with a policy of its own.
type program struct {
	*control.Program
	statusFile *kernel.File
	native     measure.NativeEstimate
	stall      measure.StallDetector

	figures  inspect.Figures
	status   kernel.Status
	resident int64 // the part of status that is the Go runtime's
	now      time.Duration
	work     work

	state    policy.State
	decision policy.Decision
	steered  bool  // its memory limit is ours
	outside  int64 // what counts against the limit, and is neither its Go memory nor the others' garbage
	hard     hardLimit
	world    world
	strain   strain
	written  int64 // the last memory limit that was, or 0
}

func newProgram(opened *control.Program) *program {
	p := &program{Program: opened}
	p.statusFile, _ = kernel.Open(kernel.System.Proc(p.PID).Path("status")) // without it, read finds that it has gone
	return p
}

func (p *program) closeFiles() { p.statusFile.Close() }

// read reports whether the program still runs.
func (p *program) read(now time.Duration) bool {
	cpu := processCPU(p.PID)
	status, _ := p.statusFile.Status()
	figures, err := p.Figures()
	if err != nil || status.Anonymous == 0 {
		return false
	}
	p.figures, p.status, p.now = figures, status, now
	figures.Processors = min(figures.Processors, runtime.NumCPU()) // more cannot mark at once
	p.resident = status.Anonymous - p.native.Update(status.Anonymous, figures.Mapped, now, p.probe)
	p.work.update(moment{figures, cpu, now, supervise.Held()}, p.world.stops)
	return true
}

// probe returns the resident memory outside Go's mappings, or 0 if it cannot tell.
func (p *program) probe(resident int64) int64 {
	smaps, err := kernel.System.Proc(p.PID).OpenSmaps()
	if err != nil {
		return 0
	}
	defer smaps.Close()
	arenas := smaps.AnonymousAround(p.HeapAddress())
	after, _ := p.statusFile.Status()
	if arenas == 0 {
		return 0
	}
	f := p.figures
	return min(resident, after.Anonymous) - arenas - (f.Mapped - f.HeapInUse - f.HeapFree - f.Stacks)
}

// decide asks the policy, which is shown the other programs without the garbage that they can be made to give up.
func (p *program) decide(options Options, sample policy.Sample, othersSpare int64) {
	f := p.figures
	sample.Use, sample.Own = sample.Use-othersSpare, sample.Own-othersSpare
	sample.GoResident, sample.Swapped, sample.CPU = p.resident, p.status.Swap, p.work.now.cpu
	sample.Go = policy.Runtime{
		Mapped: f.Mapped, Objects: f.Objects, Unused: f.HeapInUse - f.Objects, Free: f.HeapFree,
		Live: f.Live, Roots: f.ScanStacks + f.ScanGlobals,
		Allocated: f.Allocated, Cycles: f.Collections, ForcedCycles: f.ForcedCollections,
		CollectorCPU: p.work.collector, ProgramCPU: p.work.program, Processors: int64(f.Processors),
		Settings:        policy.Settings{MemoryLimit: f.MemoryLimit, GCPercent: f.GCPercent},
		MayStopTheWorld: p.Owns(control.StopTheWorld) && p.world.failures == 0, StopsTheWorld: p.world.stops && !p.work.marksConcurrently(),
	}
	p.steered = p.Owns(control.MemoryLimit)
	sample.UsersMemoryLimit, sample.UsersGCPercent = !p.steered, !p.Owns(control.GCPercent)
	if options.Config.Target.Of(1<<40) > 0 {
		sample.Descriptors = policy.Descriptors{Slots: p.status.DescriptorSlots, Limit: descriptorLimit(p.PID)}
	}
	p.state, p.decision = policy.Step(p.state, options.Config, sample)

	if p.outside = sample.Use - p.resident; p.decision.OwnUse {
		p.outside = sample.Own - p.resident
	}
	p.hard.update(p.danger(options, sample), p.work.stopped, p.now)
}

// danger sets the program's collections against the limit that kills, if there is one.
func (p *program) danger(options Options, sample policy.Sample) danger {
	room := int64(math.MaxInt64)
	if sample.Kind == policy.Kills && sample.Limit > 0 {
		room = sample.Limit - sample.Use
	}
	if options.Enforced > 0 {
		room = min(room, options.Enforced-sample.Own)
	}
	if room == math.MaxInt64 {
		return danger{}
	}
	growth, allocated := p.work.nextCollection()
	return danger{kills: true, slack: room + p.spare() - growth, allocated: allocated}
}

// spare returns the garbage and the free pages that are resident.
func (p *program) spare() int64 { return max(p.resident-p.decision.Core, 0) }

// apply writes the decision, with a memory limit that leaves the other programs their shares. A write that fails ends
// the writing of that word, which the next sample sees.
func (p *program) apply(options Options, memoryLimit int64) {
	d := p.decision
	givesWay := d.Stuck || d.Unenforced
	percent := d.Settings.GCPercent
	if options.Batch && !givesWay {
		percent, memoryLimit = batchSettings(p.figures, d, memoryLimit)
	}
	if !p.steered && p.figures.MemoryLimit >= d.Limit { // nothing would bound a larger heap
		percent = policy.DefaultGCPercent
	}
	stops := (p.hard.on || options.Batch) && !d.Stuck
	// The limit counts on the way of collecting, so it changes first.
	if p.steered && memoryLimit != p.figures.MemoryLimit && p.Set(control.MemoryLimit, memoryLimit) == nil {
		p.written = memoryLimit
	}
	if percent != p.figures.GCPercent {
		_ = p.Set(control.GCPercent, int64(percent))
	}
	p.world.set(p.Program, stops, p.now)
}

// wait returns the time until the next sample. A sample from outside is dearer than the library's, so unless we have lent
// the program memory, or its heap is filling, there is none before the room could be gone.
func (p *program) wait(sample policy.Sample) time.Duration {
	d := p.decision
	if d.Settings.GCPercent > policy.DefaultGCPercent && p.steered {
		return d.Wait
	}
	room := d.Limit - sample.Use
	if d.OwnUse {
		room = d.Limit - sample.Own
	}
	growth := max(fastestGrowth, samplesToFill*p.work.rate*p.work.survival)
	return max(d.Wait, time.Duration(min(float64(room)/growth, 1)*float64(time.Second)))
}
