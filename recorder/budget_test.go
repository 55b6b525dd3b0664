package recorder

import (
	"context"
	"io"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/recording"
)

func TestCapturesAndTheirGarbageStayWithinTheBudget(t *testing.T) {
	now := recording.Sample{Limit: 250 * mib, Go: 20 * mib}
	b := budget{read: func() (recording.Sample, error) { return now, nil }}
	expect := func(what string, cost int64, wantRan, wantAfterGC bool, inside func()) {
		t.Helper()
		if ran, afterGC := b.spend(cost, inside); ran != wantRan || afterGC != wantAfterGC {
			t.Errorf("%s: ran is %t, and afterGC %t", what, ran, afterGC)
		}
	}
	allocate := func(n int64) func() { return func() { now.Allocated += n } }
	expect("memory that is free now, but may not stay so", 11*mib, false, false, allocate(0))
	expect("one that takes less than it might", 9*mib, true, false, allocate(mib))
	expect("the next", 9*mib, true, false, func() {
		expect("another at the same time", 2*mib, false, false, allocate(0))
		now.Allocated += 50 * mib // most of it the program's
	})
	expect("beside their garbage", 2*mib, false, true, allocate(0))
	now.Cycles++
	expect("after a GC", 9*mib, true, false, allocate(0))
	now.Go = 247 * mib
	expect("at the limit", 2*mib, false, false, allocate(0))
}

func TestSmallCapturesAddUpToLessThanASmallLimitSpares(t *testing.T) {
	for _, limit := range []int64{40 * mib, 64 * mib, 256 * mib} {
		now := recording.Sample{Limit: limit, Go: 4 * mib}
		b := budget{read: func() (recording.Sample, error) { return now, nil }}
		for range 100 {
			b.spend(mib/4, func() { now.Allocated += mib / 4 })
		}
		if now.Allocated == 0 || ownMemory+now.Allocated > limit/20 {
			t.Errorf("with no GC, captures took %d bytes of %d", now.Allocated, limit)
		}
	}
}

//go:noinline
func descend(depth int, parked *sync.WaitGroup, release <-chan struct{}) {
	if depth > 0 {
		descend(depth-1, parked, release)
		return
	}
	parked.Done()
	<-release
}

// park keeps goroutines waiting until the test ends.
func park(t *testing.T, goroutines int, depth func(i int) int) {
	var parked, ended sync.WaitGroup
	t.Cleanup(ended.Wait)
	parked.Add(goroutines)
	for i := range goroutines {
		ended.Go(func() { descend(depth(i), &parked, t.Context().Done()) })
	}
	parked.Wait()
}

func TestDeepGoroutinesTakeNoMoreThanTheirCost(t *testing.T) {
	park(t, 3000, func(i int) int { return max(i%40, 200*min(i/40, 1)) })
	within := func(what string, cost int64, capture func()) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		capture()
		if runtime.ReadMemStats(&after); int64(after.TotalAlloc-before.TotalAlloc) > cost {
			t.Errorf("%s took %d bytes, of %d", what, after.TotalAlloc-before.TotalAlloc, cost)
		}
	}
	var stacks []weightedStack
	for _, l := range []listing{listHeap(), listGoroutines()} {
		within(l.kind, l.cost, func() {
			stacks = l.read()
			newSites().name(l.kind, 0, stacks)
		})
	}
	if stacks[0].weight < 2960 {
		t.Errorf("the largest stack has %d goroutines", stacks[0].weight)
	}
	within("writing", recording.Sample{}.HeapProfileCost(int64(len(stacks))), func() { writeGoroutineProfile(io.Discard, stacks) })
}

func TestAGoroutineProfileHoldsNoLabels(t *testing.T) {
	pprof.Do(t.Context(), pprof.Labels("user", "hunter2"), func(context.Context) { park(t, 300, func(int) int { return 0 }) })
	dir := t.TempDir()
	mustStart(t, Options{Dir: dir})
	var names []string
	eventually(t, "a goroutine profile", func() bool {
		names, _ = filepath.Glob(filepath.Join(dir, "*", "goroutine-*.pb.gz"))
		return len(names) > 0
	})
	if text := unzipped(names[0]); !strings.Contains(text, "recorder.descend") || strings.Contains(text, "hunter2") {
		t.Errorf("it holds %q", text)
	}
}

func TestTheTraceStopsWhereItDoesNotFit(t *testing.T) {
	now := recording.Sample{Limit: 256 * mib}
	r := &run{request: &request{Options: Options{Budget: recording.DefaultBudget}}, disk: new(disk)}
	r.budget.read = func() (recording.Sample, error) { return now, nil }
	tr := tracer{run: r}
	defer tr.stop()
	for i, step := range []struct {
		at         time.Duration
		goroutines int64
		runs       bool
	}{{0, 10, true}, {1, 100_000, false}, {2, 10, false}, {2 * traceRetryAfter, 10, true}} {
		now.Time, now.Goroutines = step.at, step.goroutines
		if tr.check(); (tr.flight != nil) != step.runs {
			t.Errorf("step %d: running is not %t", i, step.runs)
		}
	}
}
