package steer

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/run/control"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/internal/policy"
)

const mib = 1 << 20

func TestSharesNeverAddUpToMoreThanTheSlack(t *testing.T) {
	const slack = 120 * mib
	a, b := claim{core: 100 * mib}, claim{core: 50 * mib}
	runway := func(of, other claim) int64 { return share(of.core+slack, of.core, []claim{other}) - of.core }
	if got := [2]int64{runway(a, b), runway(b, a)}; got != [2]int64{80 * mib, 40 * mib} {
		t.Errorf("got %v", got)
	}
	a.spare = 105 * mib
	if got := [2]int64{runway(a, b), runway(b, a)}; got != [2]int64{80 * mib, 15 * mib} {
		t.Errorf("while one holds more than its share, got %v", got)
	}
	if got := share(policy.NoMemoryLimit, a.core, []claim{b}); got != policy.NoMemoryLimit {
		t.Errorf("a lifted limit became %d", got)
	}
}

// collect feeds w collections of a steady heap that each take markTime, and allocation at a rate in between.
func collect(w *work, cycles int, live, runway, rate int64, markTime time.Duration, stops bool) {
	for range cycles {
		m := w.now
		m.Live, m.Heap, m.Goal, m.Processors = live, live, live+runway, 2
		m.Allocated, m.Collections, m.Times.Collector = m.Allocated+runway, m.Collections+1, m.Times.Collector+2*markTime
		m.at += markTime + time.Duration(runway)*time.Second/time.Duration(rate)
		w.update(m, stops)
	}
}

func TestTheWorldStopsOnlyForAHeapThatWouldLose(t *testing.T) {
	for name, c := range map[string]struct {
		rate     int64
		markTime time.Duration
		kills    bool
		want     bool
	}{
		"linked objects at full speed": {400 * mib, 200 * time.Millisecond, true, true},
		"a server that fits":           {30 * mib, 200 * time.Millisecond, true, false},
		"bytes with no pointers":       {2000 * mib, 2 * time.Millisecond, true, false},
		"a limit that does not kill":   {400 * mib, 200 * time.Millisecond, false, false},
	} {
		var w work
		var h hardLimit
		collect(&w, 5, 200*mib, 25*mib, c.rate, c.markTime, false)
		growth, allocated := w.nextCollection()
		if h.update(danger{c.kills, 40*mib - growth, allocated}, 0, time.Second); h.on != c.want {
			t.Errorf("%s: %v, with %d MiB allocated in a collection", name, h.on, allocated/mib)
		}
	}
}

func TestTheWorldGoesOnWhenTheDangerHasPassed(t *testing.T) {
	losing, near, safe := danger{true, 40, 80}, danger{true, 40, 20}, danger{true, 40, 5}
	var h hardLimit
	for i, step := range []struct {
		danger  danger
		stopped int64
		want    bool
	}{{losing, 0, true}, {near, 0, false}, {losing, 0, true}, {near, 1, true}, {near, 2, true}, {safe, 2, true}, {safe, 2, false}} {
		if h.update(step.danger, step.stopped, time.Duration(i)*safeAfter/2); h.on != step.want {
			t.Errorf("step %d: %v", i, h.on)
		}
	}
}

func TestPausesAreCountedFromTheFirstCollectionThatStopped(t *testing.T) {
	var w work
	collect(&w, 2, 200*mib, 25*mib, 400*mib, time.Second, false)
	m := w.now
	m.Marking, m.at = true, m.at+time.Millisecond
	w.update(m, false)
	m.at += time.Millisecond
	if w.update(m, true); !w.marksConcurrently() {
		t.Error("a collection under way was taken to stop the world")
	}
	m.Marking, m.Collections, m.at = false, m.Collections+1, m.at+time.Second
	w.update(m, true) // this one began before the switch
	collect(&w, 3, 200*mib, 25*mib, 400*mib, time.Second, true)
	if w.stopped != 3 || w.paused != 3*time.Second {
		t.Errorf("%d collections and %v", w.stopped, w.paused)
	}
}

func TestAFillingHeapIsSampledBetweenItsCollections(t *testing.T) {
	p := &program{decision: policy.Decision{Limit: 256 * mib, Wait: time.Millisecond}}
	// All survives, and the samples come ever later after a collection.
	for i, size := range []struct{ live, heap int64 }{{10, 11}, {20, 22}, {40, 78}} {
		m := moment{at: time.Duration(size.heap) * time.Millisecond}
		m.Live, m.Heap, m.Allocated, m.Collections = size.live*mib, size.heap*mib, size.heap*mib, int64(i+1)
		p.work.update(m, false)
	}
	if wait := p.wait(policy.Sample{Use: 96 * mib}); p.work.survival != 1 || wait > 11*time.Millisecond {
		t.Errorf("%.2f survives, and the next sample is in %v", p.work.survival, wait)
	}
}

func TestBatchStaysUnderWhatThePolicyAllows(t *testing.T) {
	for _, live := range []int64{0, mib, 30 * mib, 100 * mib, 230 * mib} {
		percent, limit := batchSettings(inspect.Figures{Live: live}, policy.Decision{Core: live + 4*mib}, 240*mib)
		if percent < batchPercent || percent > mostBatchPercent || limit > 240*mib || limit < min(2*live, 240*mib) {
			t.Errorf("with %d MiB alive: GOGC=%d and %d MiB", live/mib, percent, limit/mib)
		}
	}
}

func TestALastingCostIsToldWithItsRemedy(t *testing.T) {
	for memoryLimit, want := range map[int64][]string{
		180 * mib: {"app spends 60% of its CPU on GC for lack of memory; a limit of 328 MiB would end that",
			"GC took 60% of Go's CPU, and paused it for 20ms", "GC ran more often for lack of memory; a limit of 328 MiB would end that"},
		400 * mib: {"GC took 60% of Go's CPU, and paused it for 20ms"},
	} {
		var said []string
		r := newReport(Options{Say: func(note supervise.Note) { said = append(said, note.Text) }})
		p := &program{Program: &control.Program{Name: "app"}, steered: true, outside: 10 * mib}
		p.figures.MemoryLimit = memoryLimit
		p.decision = policy.Decision{Limit: 200 * mib, Reserve: 10 * mib, Ample: 300 * mib, CollectorShare: 0.6}
		for range 20 {
			p.now += time.Second
			p.work.collector, p.work.program, p.work.paused = p.now*6/10, p.now*4/10, p.now/1000
			r.tick(p)
		}
		r.add(p)
		for _, note := range r.summary() {
			said = append(said, note.Text)
		}
		if strings.Join(said, "\n") != strings.Join(want, "\n") {
			t.Errorf("under %d MiB it said %q", memoryLimit/mib, said)
		}
	}
}
