package headroom

import (
	"context"
	"log/slog"
	"runtime/metrics"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/policy"
)

var quiet = slog.New(slog.DiscardHandler)

func TestFollowsMemoryOutsideGoAndTheLimit(t *testing.T) {
	p := newPod(t)
	p.start(Options{})
	p.setUse(500)
	eventually(t, "room for memory outside Go", func() bool { return memoryLimitIn(440, 550) })
	p.setLimit(2000)
	eventually(t, "the new limit", func() bool { return memoryLimitIn(1380, 1500) })
	p.wantLoggedOnce("the limit changed")
}

func TestAFailedReadKeepsTheLastSetting(t *testing.T) {
	p := newPod(t)
	p.start(Options{})
	g := stopLoop()
	good := inForce()
	p.write("cgroup/memory.current", "garbage")
	g.tick()
	g.tick()
	if inForce() != good || Current().Limit != 1000*mib {
		t.Errorf("%+v is in force, with %+v", inForce(), Current())
	}
	p.wantLoggedOnce("memory.current holds")

	p.setUse(500)
	if g.tick(); !memoryLimitIn(0, 550) {
		t.Errorf("it does not recover: %+v", inForce())
	}
}

func TestAMalformedFileAtStartIsAWarning(t *testing.T) {
	p := newPod(t)
	p.write("cgroup/memory.max", "garbage")
	p.write("proc/meminfo", "MemTotal: 4194304 kB\nMemAvailable: 4000000 kB")
	if p.start(Options{}); Current().Source != "host" {
		t.Errorf("%+v", Current())
	}
	p.wantLoggedOnce("memory.max holds")
	p.wantLoggedOnce("left alone")
}

func TestWithoutProcOnlyTheUsersLimitIsGoverned(t *testing.T) {
	p := newPod(t)
	p.root = t.TempDir()
	stop := p.start(Options{})
	if inForce() != defaults || Current().Limit != 0 {
		t.Errorf("%+v is in force, with %+v", inForce(), Current())
	}
	p.wantLoggedOnce("no memory limit found")
	stop()
	if p.start(Options{Limit: 1000 * mib}); !memoryLimitIn(950, 950) {
		t.Errorf("%+v", inForce())
	}
}

func TestAPanicInATickStaysThere(t *testing.T) {
	p := newPod(t)
	p.start(Options{})
	g := stopLoop()
	sampler := g.sampler
	g.sampler = nil
	if g.tick(); g.pace.wait != retryWait {
		t.Errorf("the next tick is in %v", g.pace.wait)
	}
	g.sampler = sampler
	p.wantLoggedOnce("a bug in headroom")
}

func TestATickNeitherAllocatesNorStopsTheWorld(t *testing.T) {
	p := newPod(t)
	p.start(Options{})
	g := stopLoop()
	if n := testing.AllocsPerRun(100, func() { g.tick() }); n > 0 {
		t.Errorf("%v allocations a tick", n)
	}

	pauses := func() (count uint64) {
		sample := []metrics.Sample{{Name: "/sched/pauses/total/other:seconds"}}
		metrics.Read(sample)
		for _, n := range sample[0].Value.Float64Histogram().Counts {
			count += n
		}
		return count
	}
	before := pauses()
	p.setUse(500)
	g.tick()
	g.gcPercent.set(200)
	if n := pauses() - before; n > 0 {
		t.Errorf("%d pauses", n)
	}
}

func TestTheCollectorTellsOfEachCollection(t *testing.T) {
	c := newCollector()
	for _, action := range []policy.Action{policy.Collect, policy.Release, policy.Collect} {
		c.start(action)
		c.wait()
		eventually(t, "word of a collection", func() bool { return len(c.ended) == 1 })
		c.watch(<-c.ended)
	}
}

// blockedHandler stands for a log whose pipe is full.
type blockedHandler struct {
	slog.Handler
	unblock chan struct{}
}

func (blockedHandler) Enabled(context.Context, slog.Level) bool { return true }

func (h blockedHandler) Handle(context.Context, slog.Record) error {
	<-h.unblock
	panic("and then it breaks")
}

func TestABrokenLogHoldsUpNothing(t *testing.T) {
	p := newPod(t)
	handler := blockedHandler{unblock: make(chan struct{})}
	defer close(handler.unblock)
	stop := p.start(Options{Logger: slog.New(handler)})
	p.setLimit(500)
	eventually(t, "the new limit", func() bool { return Current().Limit == 500*mib })
	stop()
}

func TestLogLevels(t *testing.T) {
	for level, want := range map[string]string{"off": "", "warn": "WARN", "info": "WARN INFO", "debug": "WARN INFO DEBUG"} {
		p := newPod(t)
		p.env["HEADROOM_LOG"], p.env["HEADROOM_TARGET"] = level, "wrong"
		p.start(Options{})()
		var got []string
		for _, name := range []string{"WARN", "INFO", "DEBUG"} {
			if strings.Contains(p.logged(), "level="+name) {
				got = append(got, name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("at %s:\n%s", level, p.logged())
		}
	}
}
