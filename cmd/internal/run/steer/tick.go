package steer

import (
	"runtime/debug"
	"slices"
	"time"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/cmd/internal/run/control"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/measure"
	"github.com/headroom/headroom/internal/policy"
)

const (
	// The library is woken by each collection, and we are not. So an idle program is sampled this often.
	longestWait = 200 * time.Millisecond

	// fastestGrowth is about how many bytes a second two threads can fault in.
	fastestGrowth = 4 * bytesize.GiB

	// A heap that fills is sampled this often on its way to the limit, since the switch to a hard limit must fall between two
	// collections.
	samplesToFill = 16

	// gapPoll is as short as the runtime's timers go.
	gapPoll = time.Millisecond

	// maxFailures is how many ticks in a row may fail before the programs get their first settings back.
	maxFailures = 10
)

// tick samples, decides and writes, and returns the wait until the next.
func (s *Steerer) tick() (wait time.Duration, _ error) {
	if s.search.due(time.Since(s.began)) {
		s.findPrograms()
	}
	began := time.Now()
	s.programs = slices.DeleteFunc(s.programs, func(p *program) bool {
		if p.read(began.Sub(s.began)) {
			return false
		}
		s.retire(p)
		s.search.restart() // it may have called exec
		return true
	})
	memory, err := s.limits.Read()
	if err != nil {
		return 0, err
	}
	shared, unexplained := s.sharedSample(memory)
	shared.Now, shared.Cost = began.Sub(s.began), time.Since(began)
	if memory.Source != cgroup.Host {
		s.search.notice(unexplained)
	}

	wait = longestWait
	for _, p := range s.programs {
		shared.Stalled = p.stall.Update(kernel.System.Proc(p.PID), memory.Use, shared.Now)
		p.decide(s.options, shared, s.othersSpare(p))
	}
	for _, p := range s.programs {
		p.apply(s.options, s.shareOf(p))
		s.report.tick(p)
		if p.decision.Overdue > 0 {
			measure.Occupy(p.decision.Overdue)
		}
		wait = min(wait, p.wait(shared))
	}
	return min(wait, s.search.wait(time.Since(s.began))), nil
}

// seekGaps spends up to wait on the switches that must fall between two collections, and returns what is left of it.
func (s *Steerer) seekGaps(wait time.Duration) time.Duration {
	end := time.Now().Add(wait)
	for time.Until(end) > 0 && slices.ContainsFunc(s.programs, func(p *program) bool { return p.world.awaitsGap }) {
		time.Sleep(gapPoll)
		for _, p := range s.programs {
			if p.world.awaitsGap {
				p.world.set(p.Program, true, p.now)
			}
		}
	}
	return time.Until(end)
}

// sharedSample returns the part of a sample that all programs have in common, in which Own is that of the whole tree,
// and the use that is not the programs'.
func (s *Steerer) sharedSample(memory cgroup.Memory) (sample policy.Sample, unexplained int64) {
	for _, p := range s.programs {
		sample.Own += p.status.Use().Total
	}
	unexplained = memory.Use.Total - sample.Own
	// A container's own figure has the other processes already.
	if len(s.programs) > 0 && (s.options.Config.Limit.Set || memory.Source == cgroup.Host || !memory.UseKnown) {
		others := slices.DeleteFunc(s.finder.Descendants(), func(pid int) bool {
			return slices.ContainsFunc(s.programs, func(p *program) bool { return p.PID == pid })
		})
		for _, other := range kernel.System.Consumers(others) {
			sample.Own += other.Anonymous
		}
	}
	if !memory.UseKnown { // it holds this process's alone
		memory.Use.Total += sample.Own
	}
	measure.Describe(&sample, memory)
	sample.Supervisor = s.self.Anonymous()
	return sample, unexplained
}

func (s *Steerer) findPrograms() {
	began := time.Now()
	found, starting := s.finder.Update()
	cost := time.Since(began)
	s.programs = slices.DeleteFunc(s.programs, func(p *program) bool {
		ended := !slices.Contains(found, p.Program)
		if ended {
			s.retire(p)
			s.search.restart()
		}
		return ended
	})
	for _, opened := range found {
		if !slices.ContainsFunc(s.programs, func(p *program) bool { return p.Program == opened }) {
			s.programs, cost = append(s.programs, newProgram(opened)), 0 // opening it says nothing of the next search
			s.report.found(opened.Name, s.writable(opened))
		}
	}
	// What it took to open them would otherwise stay resident, in the limit that we share.
	if len(s.programs) > 0 && !s.tidied {
		s.tidied = true
		go debug.FreeOSMemory()
	}
	s.search.done(time.Since(s.began), cost, starting)
}

func (s *Steerer) writable(p *control.Program) []control.Word {
	words := []control.Word{control.MemoryLimit, control.StopTheWorld}
	if s.options.Batch || s.options.Config.Target != bytesize.Size(0) {
		words = append(words, control.GCPercent)
	}
	return slices.DeleteFunc(words, func(w control.Word) bool { return !p.Owns(w) })
}
