package recording

import (
	"io"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"sync"
	"testing"
)

//go:noinline
func descend(depth int, parked *sync.WaitGroup, release <-chan struct{}) {
	if depth > 0 {
		descend(depth-1, parked, release)
		return
	}
	parked.Done()
	<-release
}

// The runtime that runs the test is the judge, so a release of Go that takes more fails it.
func TestTheCostsCoverWhatTheRuntimeAllocates(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, sync.Pool drops fmt's buffers")
	}
	const goroutines = 3000
	write := func(name string, debug int) func() {
		return func() { pprof.Lookup(name).WriteTo(io.Discard, debug) }
	}
	for _, frames := range []int{1, 27, 60, 300} {
		var parked, ended sync.WaitGroup
		release := make(chan struct{})
		parked.Add(goroutines)
		for range goroutines {
			ended.Go(func() { descend(frames, &parked, release) })
		}
		parked.Wait()
		runtime.GC()
		n, depth, records := int64(runtime.NumGoroutine()), int64(min(frames+7, DefaultStackDepth)), int64(pprof.Lookup("heap").Count())
		for name, c := range map[string]struct {
			cost    int64
			capture func()
		}{
			"list":      {GoroutineListCost(n+32, DefaultStackDepth), func() { runtime.GoroutineProfile(make([]runtime.StackRecord, n+32)) }},
			"profile":   {GoroutineProfileCost(n, depth), write("goroutine", 0)},
			"text":      {GoroutineProfileCost(n, depth), write("goroutine", 1)},
			"heap":      {Sample{}.HeapProfileCost(records), write("heap", 0)},
			"heap text": {HeapTextCost(records), write("heap", 1)},
			"trace":     {TraceCost(n), func() { trace.Start(io.Discard); trace.Stop() }},
		} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			c.capture()
			runtime.ReadMemStats(&after)
			took := int64(after.TotalAlloc - before.TotalAlloc)
			if t.Logf("%s, %d frames: %d of %d bytes", name, frames, took, c.cost); took > c.cost {
				t.Fail()
			}
		}
		close(release)
		ended.Wait()
	}
}

func TestACaptureDoesNotPushTheHeapGoalPastTheLimit(t *testing.T) {
	const mib = 1 << 20
	for goal, want := range map[int64]bool{200: true, 240: false, 300: true} { // the last is past it anyway
		s := Sample{Limit: 256 * mib, Go: 155 * mib, Heap: 155 * mib, Live: goal / 2 * mib, Goal: goal * mib}
		if s.HasRoom(10*mib) != want {
			t.Errorf("under a goal of %d MiB, HasRoom is not %t", goal, want)
		}
	}
}
