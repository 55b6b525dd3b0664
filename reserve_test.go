package headroom

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func mustReserve(t *testing.T, bytes int64) (release func()) {
	t.Helper()
	release, err := Reserve(t.Context(), bytes)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
	return release
}

// reserveAside reserves on a goroutine of its own, and returns once that waits.
func reserveAside(t *testing.T, ctx context.Context, bytes int64) <-chan error {
	result := make(chan error, 1)
	go func() {
		release, err := Reserve(ctx, bytes)
		release()
		result <- err
	}()
	eventually(t, "a waiter", func() bool { return Current().Work.Waiting == 1 })
	return result
}

func TestReserveWaitsForAReleaseOrItsContext(t *testing.T) {
	p := newPod(t)
	p.start(Options{})
	release := mustReserve(t, 500*mib)

	ctx, cancel := context.WithCancel(t.Context())
	cancelled := reserveAside(t, ctx, 500*mib)
	cancel()
	if err := <-cancelled; err != context.Canceled {
		t.Error(err)
	}
	eventually(t, "an empty line", func() bool { return Current().Work == Work{Promised: 500 * mib, Delayed: 1} })

	granted := reserveAside(t, t.Context(), 500*mib)
	release()
	if err := <-granted; err != nil {
		t.Error(err)
	}
}

func TestReserveSeesWhatWasTakenSinceTheLastTick(t *testing.T) {
	p := newPod(t)
	p.start(Options{})
	stopLoop()
	p.setUse(700)
	eventually(t, "a refusal", func() bool {
		release, err := TryReserve(t.Context(), 500*mib)
		release()
		return errors.Is(err, ErrNoRoom)
	})
}

func TestReserveCollectsTheGarbageInItsWay(t *testing.T) {
	// With no files to read, Go's own figure is the use, and the race detector's memory stays out of it.
	p := newPod(t)
	p.root = t.TempDir()
	p.start(Options{Limit: 200 * mib})
	for range 3 {
		release := mustReserve(t, 120*mib)
		memory := make([]byte, 120*mib)
		runtime.GC() // the last that the runtime would make, and it finds the memory alive
		runtime.KeepAlive(memory)
		release()
	}
	eventually(t, "two delays", func() bool { return Current().Work.Delayed >= 2 })
}

func TestWaitingForMoreThanThereIsShrinksCaches(t *testing.T) {
	p := newPod(t)
	p.setUse(600)
	p.start(Options{})
	pressed := make(chan struct{}, 1)
	defer OnPressure(func(s State) {
		if s.Pressure == High {
			pressed <- struct{}{}
		}
	})()
	granted := reserveAside(t, t.Context(), 500*mib)
	<-pressed
	p.setUse(100)
	if err := <-granted; err != nil {
		t.Error(err)
	}
}

func TestGarbageIsKeptClearOfAReservation(t *testing.T) {
	p := newPod(t)
	p.start(Options{})
	release := mustReserve(t, 500*mib)
	eventually(t, "a lower GOMEMLIMIT", func() bool { return memoryLimitIn(300, 460) })
	release()
	eventually(t, "the old GOMEMLIMIT", func() bool { return memoryLimitIn(800, 950) })
}

func TestARefusalIsLoggedAndItsReleaseIsHarmless(t *testing.T) {
	p := newPod(t)
	p.start(Options{})
	for range 3 {
		release, err := Reserve(t.Context(), 1000*mib)
		if release(); !errors.Is(err, ErrTooLarge) {
			t.Error(err)
		}
	}
	p.wantLoggedOnce("refusing work")
}

func TestReserveHoldsNothingBackWhenAskedNotTo(t *testing.T) {
	for _, mode := range []string{"off", "observe"} {
		t.Run(mode, func(t *testing.T) {
			p := newPod(t)
			p.env["HEADROOM"] = mode
			p.start(Options{})
			for _, size := range []int64{600, 600, 5000} {
				mustReserve(t, size*mib)
			}
			if mode == "observe" {
				eventually(t, "the counts", func() bool { return Current().Work == Work{Promised: 6200 * mib, Delayed: 1, Refused: 1} })
				p.wantLoggedOnce("would hold work back")
			}
		})
	}
}

func TestWaitersGoOnWhenTheGovernorStopsOrIsBlind(t *testing.T) {
	for name, end := range map[string]func(p *pod, stop func()){
		"stops":    func(_ *pod, stop func()) { stop() },
		"is blind": func(p *pod, _ func()) { _ = os.Truncate(filepath.Join(p.root, "cgroup/memory.current"), 0) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPod(t)
			stop := p.start(Options{})
			mustReserve(t, 500*mib)
			granted := reserveAside(t, t.Context(), 500*mib)
			end(p, stop)
			if err := <-granted; err != nil {
				t.Error(err)
			}
		})
	}
}

func TestReserveAllocatesOnlyItsReleaseAndOnlyUnderAGovernor(t *testing.T) {
	var release func()
	allocations := func() float64 {
		return testing.AllocsPerRun(1000, func() {
			release, _ = Reserve(t.Context(), mib)
			release()
		})
	}
	if n := allocations(); n != 0 {
		t.Errorf("%v allocations with no governor", n)
	}
	newPod(t).start(Options{})
	if n := allocations(); n != 1 {
		t.Errorf("%v allocations", n)
	}
}

func TestTheWarningOfNoGovernorHeedsOff(t *testing.T) {
	p := newPod(t)
	p.start(Options{})()
	t.Setenv("HEADROOM", "off")
	warnUngoverned("the first")
	t.Setenv("HEADROOM", "")
	warnUngoverned("the second")
	if p.wantLoggedOnce("the second protects nothing"); strings.Contains(p.logged(), "the first") {
		t.Error(p.logged())
	}
}
