package record

import (
	"bytes"
	"context"
	"errors"
	"runtime/debug"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/observe/inspected"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

// The parts of a capture.
type parts int32

const (
	goroutinesPart parts = 1 << iota
	sitesPart
	holdersPart
	baselinePart // not a part: it marks the others
	lastPart     // likewise: a kill is near, and the program is paused

	everything = goroutinesPart | sitesPart | holdersPart
)

// serveCaptures takes those that the trigger asks for, while the program runs.
func (r *run) serveCaptures() {
	in := r.inspection
	for r.await(in.captureDue) {
		in.whileCapturing(r.ctx, func() {
			ctx, cancel := context.WithCancelCause(r.ctx)
			defer cancel(nil)
			in.pause.cancel.Store(&cancel)
			if g := in.gauge.Load(); g != nil {
				r.capture(ctx, g, parts(in.wanted.Swap(0)), nil)
			}
		})
	}
}

// whileCapturing does work after any other capture, unless ctx ends first.
func (in *inspection) whileCapturing(ctx context.Context, work func()) {
	select {
	case in.capturing <- struct{}{}:
		defer func() { <-in.capturing }()
		work()
	case <-ctx.Done():
	}
}

// A capture is one look at the heap and the goroutines.
type capture struct {
	*run
	ctx            context.Context
	gauge          *gauge
	process        *inspect.Process
	ration         *ration
	baseline, last bool
	reason         string
	registers      []uint64
}

// capture records what there is room for, says what it has skipped, and gives back all the memory that it took.
func (r *run) capture(ctx context.Context, g *gauge, wanted parts, registers []uint64) {
	in := r.inspection
	figures := g.subject.Sample()
	size := g.survival.live(figures) + figures.Stacks
	// A new high of garbage has the same holders.
	step := max(in.walked/4, 4*bytesize.MiB)
	if limit := g.sample.Limit; limit > 0 {
		step = min(step, limit/12)
	}
	if wanted&(baselinePart|lastPart) == 0 && max(size-in.walked, in.walked-size) < step {
		wanted &^= holdersPart
	}
	if !in.profiles {
		wanted &^= goroutinesPart | sitesPart
	}
	if wanted&everything == 0 {
		return
	}
	c := &capture{run: r, ctx: ctx, gauge: g, baseline: wanted&baselinePart != 0, last: wanted&lastPart != 0, reason: string(recording.NewHigh), registers: registers}
	if c.baseline {
		c.reason = string(recording.Baseline)
	} else if c.last {
		c.reason = "a pause near the limit"
	}
	// The cheapest first, and the walk before the sites, which are as old as the last collection.
	if wanted&goroutinesPart != 0 {
		c.take("a goroutine profile", c.goroutines)
	}
	if wanted&holdersPart != 0 && c.take("the holders", c.holders) {
		in.walked = size
	}
	if wanted&sitesPart != 0 {
		c.take("a heap profile", c.sites)
	}
}

// take opens the process anew for each part, so that nothing of it stays in memory.
func (c *capture) take(what string, part func() error) bool {
	in := c.inspection
	if c.ctx.Err() != nil && !c.last { // it has given way to a pause
		return false
	}
	var refusal error
	err := func() (err error) {
		if c.ration, err = c.openRation(c.ctx, c.gauge, c.last); err != nil {
			return err
		}
		defer c.ration.close()
		defer func() {
			if errors.Is(err, inspect.ErrNoRoom) || err != nil && c.ration.ctx.Err() != nil {
				refusal = c.ration.why()
			}
		}()
		if !c.ration.allow(openCost) {
			return inspect.ErrNoRoom
		}
		defer debug.FreeOSMemory()
		if c.process, err = inspect.Open(c.gauge.subject.PID()); err != nil {
			return err
		}
		defer func() { c.process.Close(); c.process = nil }()
		c.process.Ration(c.ration.allow)
		return part()
	}()
	said := in.lackedRoom[what]
	in.lackedRoom[what] = refusal != nil
	switch {
	case err == nil:
		c.event("profile", "%s, at %s", what, c.reason)
	case c.run.ctx.Err() != nil || c.gauge.subject.statm.Anonymous() == 0 || errors.Is(err, inspect.ErrExited) || errors.Is(err, inspect.ErrNoProcess):
	case errors.Is(err, inspected.ErrNoSamples):
		if !in.noSamples && c.now() > scriptTime {
			in.noSamples = true
			c.event("skipped", "heap profiles: %v", err)
			in.warn(err.Error())
		}
	case refusal != nil:
		if !said || c.last {
			c.event("skipped", "%s, at %s: %v", what, c.reason, refusal)
		}
	default:
		c.event("skipped", "%s, at %s: %v", what, c.reason, err)
	}
	return err == nil
}

func (c *capture) holders() error {
	at := c.now()
	// By the limit and not by what is free, so that a holder has one name in all of a run's walks.
	dwarf := max(c.ration.limit/32, 3*bytesize.MiB)
	report, err := c.process.Holders(c.ration.ctx, inspect.Bounds{
		Room:  func() int64 { return c.ration.left() / 4 * 3 },
		Spill: inspect.Spill{Dir: c.Dir, Room: c.ration.spill(c.ration.standing)}, DWARF: dwarf, Registers: c.registers,
	})
	if err != nil {
		return err
	}
	records := inspected.Holders(report, at, c.baseline)
	return c.waitForDisk(func() error { return c.journal.addNow(records) })
}

func (c *capture) goroutines() error {
	groups, err := c.process.Goroutines()
	if err != nil {
		return err
	}
	var frames int
	for _, g := range groups {
		frames += len(g.Stack)
	}
	return c.save(recording.GoroutineFile, frames, func() *inspected.Builder { return inspected.GoroutineProfile(groups) })
}

func (c *capture) sites() error {
	profile, err := inspected.Samples(c.process)
	if err != nil {
		return err
	}
	var frames int
	for _, a := range profile.Allocations {
		frames += len(a.Stack)
	}
	return c.save(recording.HeapFile, frames, func() *inspected.Builder { return inspected.HeapProfile(profile) })
}

// What cannot be stopped half-way is asked for beforehand, in bytes.
const (
	openCost  = 1 * bytesize.MiB
	gzipCost  = 5 * bytesize.MiB / 4
	frameCost = 128
)

func (c *capture) save(kind string, frames int, build func() *inspected.Builder) error {
	if !c.ration.allow(gzipCost + frameCost*int64(frames)) {
		return inspect.ErrNoRoom
	}
	file := recording.File{Kind: kind, Time: c.now(), Baseline: c.baseline}
	var content bytes.Buffer
	if err := build().Write(&content); err != nil {
		return err
	}
	return c.waitForDisk(func() error { return c.journal.save(file, content.Bytes()) })
}

var errSlowDisk = errors.New("the disk is too slow")

// waitForDisk has evidence written before the program goes on, since Kubernetes kills a wrapper with its child.
func (c *capture) waitForDisk(write func() error) error {
	written := make(chan error, 1)
	if runWithTimeout(diskTimeout/4, func() { written <- write() }) && len(written) > 0 {
		return <-written
	}
	return errSlowDisk
}
