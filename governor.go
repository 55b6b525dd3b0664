package headroom

import (
	"fmt"
	"os"
	"time"

	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/measure"
	"github.com/headroom/headroom/internal/policy"
)

// retryWait is the wait after a tick that failed.
const retryWait = 250 * time.Millisecond

// A governor is the loop that measures, decides and acts.
type governor struct {
	request   *request
	config    config.Config
	log       *logger
	sampler   *measure.Sampler
	collector *collector
	reporter  reporter

	memoryLimit, gcPercent setting
	memory                 policy.State
	state                  State

	checkedConfig once

	quit, done chan struct{}
}

// startGovernor starts one after previous, which is stopped or nil.
func startGovernor(r *request, previous *governor) *governor {
	g := newGovernor(r)
	if previous != nil {
		g.memoryLimit.takeOver(previous.memoryLimit)
		g.gcPercent.takeOver(previous.gcPercent)
	}
	wait, rest := g.tick()
	go g.loop(wait, rest)
	return g
}

func newGovernor(r *request) *governor {
	sampler, err := measure.Open(r.system.root)
	now := measure.Settings()
	g := &governor{
		request: r, config: r.config, log: r.log, sampler: sampler, collector: newCollector(),
		reporter:    reporter{log: r.log, config: r.config, hidden: sampler.Hidden()},
		memoryLimit: newMemoryLimit(now.MemoryLimit, r.config.Mode, r.system.getenv),
		gcPercent:   newGCPercent(now.GCPercent, r.config.Mode, r.system.getenv),
		state:       State{Running: true, Observing: r.config.Mode == config.Observe, Settings: Settings(now), Wanted: Settings(now)},
		quit:        make(chan struct{}), done: make(chan struct{}),
	}
	board.logger.Store(r.log)
	g.reporter.badSettings(r.problems)
	r.problems = nil
	if err != nil {
		g.reporter.badFile(err)
	}
	return g
}

func (g *governor) loop(wait, rest time.Duration) {
	defer close(g.done)
	timer := time.NewTimer(wait)
	defer timer.Stop()
	ticked := time.Now()
	var returned *sentinel
	for {
		select {
		case <-g.quit:
			return
		case <-g.collector.finished:
			g.collector.busy = false
		case returned = <-g.collector.ended:
			if left := rest - time.Since(ticked); left > 0 {
				timer.Reset(left)
				continue
			}
		case <-timer.C:
		}
		if returned != nil {
			g.collector.watch(returned)
			returned = nil
		}
		wait, rest = g.tick()
		ticked = time.Now()
		timer.Reset(wait)
	}
}

// tick returns how long to wait for the next, and the least of that. If it fails, the last settings stay.
func (g *governor) tick() (wait, rest time.Duration) {
	wait, rest = retryWait, retryWait
	defer func() {
		if cause := recover(); cause != nil {
			g.reporter.failedTick(fmt.Errorf("a bug in headroom: %v", cause))
		}
	}()
	reading, err := g.sampler.Read()
	if err != nil {
		g.reporter.failedTick(err)
		board.publish(g.state)
		return wait, rest
	}
	decision := g.decide(reading.Sample)
	if !g.state.Observing && decision.Limit > 0 {
		g.memoryLimit.set(decision.Settings.MemoryLimit)
		g.gcPercent.set(int64(decision.Settings.GCPercent))
		g.collector.start(decision.Action)
	}
	g.publish(describe(reading, decision))
	g.reporter.tick(g.state, reading, decision, &g.memoryLimit, &g.gcPercent)
	if decision.Stuck && g.config.ExitWhenStuck && !g.state.Observing {
		g.log.flush()
		os.Exit(ExitStuck)
	}
	return decision.Wait, decision.Rest
}

func (g *governor) decide(sample policy.Sample) (decision policy.Decision) {
	g.memoryLimit.value, g.gcPercent.value = sample.Go.Settings.MemoryLimit, int64(sample.Go.Settings.GCPercent)
	sample.UsersMemoryLimit, sample.UsersGCPercent = g.memoryLimit.isUsers(), g.gcPercent.isUsers()
	if g.checkedConfig.first() {
		var problems []error
		g.config, problems = g.config.Within(sample.Limit)
		g.reporter.badSettings(problems)
	}
	g.memory, decision = policy.Step(g.memory, g.config.Policy(), sample)
	return decision
}

func (g *governor) publish(state State) {
	state.Observing = g.state.Observing
	state.Settings = Settings{MemoryLimit: g.memoryLimit.value, GCPercent: int(g.gcPercent.value)}
	state.Collections, state.Adjustments = g.collector.started, g.state.Adjustments
	if state.Wanted != g.state.Wanted {
		state.Adjustments++
	}
	g.state = state
	board.publish(state)
}

func (g *governor) stop() {
	close(g.quit)
	<-g.done
	g.collector.wait()
	now := measure.Settings()
	g.memoryLimit.value, g.gcPercent.value = now.MemoryLimit, int64(now.GCPercent)
	g.gcPercent.restore()
	g.memoryLimit.restore()
	g.sampler.Close()
}
