package headroom

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/gate"
	"github.com/headroom/headroom/internal/host/hostlog"
	"github.com/headroom/headroom/internal/measure"
	"github.com/headroom/headroom/internal/policy"
)

const (
	// retryWait is the wait after a tick that failed.
	retryWait = 250 * time.Millisecond
	// staleAfter is how long the gate goes by the last good measurement. After that it admits all work.
	staleAfter = 2 * time.Second
)

// A governor measures, decides and acts. Its own goroutine ticks, and so may one that asks for much memory.
type governor struct {
	allocation measure.AllocationCounter // under the gate's lock
	woken      chan struct{}
	quit, done chan struct{}

	mu       sync.Mutex
	pace     pace
	measured time.Time // by the last tick that worked
	stopped  bool

	config    config.Config
	log       *hostlog.Logger
	sampler   *measure.Sampler
	collector *collector
	reporter  reporter

	memoryLimit, gcPercent setting
	policyState            policy.State
	state                  State

	checkedConfig once
}

// startGovernor starts one after previous, which is stopped or nil.
func startGovernor(r *request, previous *governor) *governor {
	g := newGovernor(r)
	if previous != nil {
		g.memoryLimit.takeOver(previous.memoryLimit)
		g.gcPercent.takeOver(previous.gcPercent)
	}
	gate.Process.Attach(g, g.state.Observing)
	g.tick()
	go g.loop()
	return g
}

func newGovernor(r *request) *governor {
	sampler, err := measure.Open(r.system.root)
	now := measure.Settings()
	g := &governor{
		config: r.config, log: r.log, sampler: sampler, collector: newCollector(),
		reporter:    reporter{log: r.log, config: r.config, hidden: sampler.Hidden()},
		memoryLimit: newMemoryLimit(now.MemoryLimit, r.config.Mode, r.system.getenv),
		gcPercent:   newGCPercent(now.GCPercent, r.config.Mode, r.system.getenv),
		state:       State{Running: true, Observing: r.config.Mode == config.Observe, Settings: Settings(now), Wanted: Settings(now)},
		woken:       make(chan struct{}, 1), quit: make(chan struct{}), done: make(chan struct{}),
	}
	published.logger.Store(r.log)
	g.reporter.badSettings(r.problems)
	r.problems = nil
	if err != nil {
		g.reporter.badFile(err)
	}
	return g
}

func (g *governor) tick() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.step()
}

// step is a tick under the lock. If it fails, the last settings stay.
func (g *governor) step() {
	g.pace = pace{ticked: time.Now(), wait: retryWait, afterGC: retryWait, urgent: retryWait}
	mark, demand := gate.Process.Begin()
	defer func() {
		if cause := recover(); cause != nil {
			g.fail(mark, fmt.Errorf("a bug in headroom: %v", cause))
		}
	}()
	reading, err := g.sampler.Read()
	if err != nil {
		g.fail(mark, err)
		published.publish(g.state)
		return
	}
	reading.Sample.Demand, reading.Sample.Collecting = demand, g.collector.busy
	decision := g.decide(reading.Sample)
	if !g.state.Observing && decision.Limit > 0 {
		g.memoryLimit.set(decision.Settings.MemoryLimit)
		g.gcPercent.set(int64(decision.Settings.GCPercent))
		g.collector.start(decision.Action)
	}
	state := describe(reading, decision)
	state.Work = Work(gate.Process.Update(mark, gate.Measurement{Room: decision.Room, Go: reading.Sample.Go, MinInterval: decision.UrgentWait}))
	g.measured = time.Now()
	g.publish(state)
	g.reporter.tick(g.state, reading, decision, &g.memoryLimit, &g.gcPercent)
	if decision.Stuck && g.config.ExitWhenStuck && !g.state.Observing {
		g.log.Flush()
		os.Exit(ExitStuck)
	}
	if decision.Overdue > 0 && !g.state.Observing {
		g.log.Warn("the program is stalled, with no memory left for its own code; taking what it would hold by default, so that the kernel ends it")
		g.log.Flush()
		measure.Occupy(decision.Overdue)
	}
	g.pace = pace{ticked: g.measured, wait: decision.Wait, afterGC: decision.WaitAfterGC, urgent: decision.UrgentWait}
}

func (g *governor) fail(mark gate.Mark, err error) {
	g.reporter.failedTick(err)
	if time.Since(g.measured) > staleAfter {
		gate.Process.Update(mark, gate.Measurement{MinInterval: retryWait})
	}
}

func (g *governor) decide(sample policy.Sample) (decision policy.Decision) {
	g.memoryLimit.value, g.gcPercent.value = sample.Go.Settings.MemoryLimit, int64(sample.Go.Settings.GCPercent)
	sample.UsersMemoryLimit, sample.UsersGCPercent = g.memoryLimit.isUsers(), g.gcPercent.isUsers()
	if g.checkedConfig.first() {
		var problems []error
		g.config, problems = g.config.Within(sample.Limit)
		g.reporter.badSettings(problems)
	}
	g.policyState, decision = policy.Step(g.policyState, g.config.Policy(), sample)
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
	published.publish(state)
}

func (g *governor) stop() {
	close(g.quit)
	<-g.done
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stopped = true
	g.collector.wait()
	now := measure.Settings()
	g.memoryLimit.value, g.gcPercent.value = now.MemoryLimit, int64(now.GCPercent)
	g.gcPercent.restore()
	g.memoryLimit.restore()
	g.sampler.Close()
}
