// Package steer governs the Go programs below this process from outside. It samples each through package inspect, asks
// the library's own policy what to do, and writes the answer through package control.
//
// To that it adds what only a supervisor can do: it divides the room among several programs, and it has a program stop
// the world to collect when concurrent collection is about to lose.
package steer

import (
	"fmt"
	"time"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/cmd/internal/run/control"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/policy"
)

// Options say how to steer.
type Options struct {
	Config   policy.Config // whose Limit holds for all descendants together
	Enforced int64         // the limit at which the wrapper kills, or 0
	Batch    bool          // trade pauses and spare memory for CPU

	// Say is called on a goroutine of its own, so it may block.
	Say func(supervise.Note)
}

// A Steerer steers the descendants of one child.
type Steerer struct {
	options    Options
	permit     *control.Permit
	finder     *control.Finder
	report     *report
	quit, done chan struct{}

	// For the goroutine that steers, until done is closed.
	began    time.Time
	limits   *cgroup.Reader
	self     *kernel.Statm
	programs []*program
	search   search
	tidied   bool
}

// stopGrace bounds the wait for the last writes, should the kernel hold up a read of some process.
const stopGrace = 2 * time.Second

// Attach has cmd's descendants steered while [supervise.Wrap] runs it. cmd must have the permit's environment. When it
// ends, those that outlive it get back the settings that they started with.
func Attach(cmd *supervise.Command, permit *control.Permit, options Options) *Steerer {
	s := newSteerer(permit, options)
	others := cmd.OnStart
	cmd.OnStart = func(pid int) {
		go s.loop()
		if others != nil {
			others(pid)
		}
	}
	cmd.OnEnd = s.stop
	return s
}

func newSteerer(permit *control.Permit, options Options) *Steerer {
	// A raised GOGC delays finalizers, which cannot be counted from outside. So it is raised only on request.
	if !options.Config.Target.Set || options.Batch {
		options.Config.Target = bytesize.Size(0)
	}
	s := &Steerer{
		options: options, permit: permit, finder: control.NewFinder(permit), report: newReport(options),
		quit: make(chan struct{}), done: make(chan struct{}), began: time.Now(),
	}
	s.finder.Refused = s.report.refused
	return s
}

// Permit returns the one that it writes under, or nil for nil.
func (s *Steerer) Permit() *control.Permit {
	if s == nil {
		return nil
	}
	return s.permit
}

func (s *Steerer) stop() {
	close(s.quit)
	select {
	case <-s.done:
	case <-time.After(stopGrace):
	}
}

// Summary says what collection cost, once the child has ended. It is empty for nil.
func (s *Steerer) Summary() supervise.Notes {
	if s == nil {
		return nil
	}
	select {
	case <-s.done:
		return s.report.summary()
	default:
		return nil
	}
}

func (s *Steerer) loop() {
	defer close(s.done)
	defer s.finder.Close()
	defer func() {
		// The child dies with the wrapper, so a fault here must not end that.
		if cause := recover(); cause != nil {
			s.report.gaveUp(fmt.Errorf("a bug in headroom: %v", cause))
		}
		for _, p := range s.programs {
			s.retire(p)
		}
	}()
	var err error
	if s.self, err = kernel.System.Self().OpenStatm(); err != nil {
		s.report.gaveUp(err)
		return
	}
	defer s.self.Close()
	s.limits, err = cgroup.Open("")
	defer s.limits.Close()
	timer := time.NewTimer(firstSearch)
	defer timer.Stop()
	for failures := 0; err == nil || failures < maxFailures; {
		select {
		case <-s.quit:
			return
		case <-timer.C:
		}
		var wait time.Duration
		if wait, err = s.tick(); err == nil {
			failures = 0
		} else {
			failures, wait = failures+1, longestWait
		}
		timer.Reset(s.seekGaps(wait))
	}
	s.report.gaveUp(err)
}

func (s *Steerer) retire(p *program) {
	p.Restore()
	s.report.add(p)
	p.closeFiles()
}
