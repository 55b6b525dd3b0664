package headroom

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

func receive(t *testing.T, levels <-chan Pressure, want Pressure) {
	t.Helper()
	select {
	case got := <-levels:
		if got != want {
			t.Fatalf("told of %v, want %v", got, want)
		}
	case <-time.After(30 * time.Second):
		t.Fatalf("never told of %v; the state is %+v", want, Current())
	}
}

func TestOnPressureTellsOfNowAndOfEachChange(t *testing.T) {
	p := newPod(t)
	p.setLimit(10_000) // large, so that the test's own memory does not matter
	levels := make(chan Pressure, 10)
	defer OnPressure(func(s State) { levels <- s.Pressure })()
	receive(t, levels, Normal)

	stop := p.start(Options{})
	for _, step := range []struct {
		use  int64
		want Pressure
	}{{8500, High}, {9500, Critical}, {1000, Normal}, {9500, Critical}} {
		p.setUse(step.use)
		receive(t, levels, step.want)
	}
	stop()
	receive(t, levels, Normal)
	p.wantLoggedOnce("pressure is critical")
	p.wantLoggedOnce("normal again")
}

func publishAll(t *testing.T, levels ...Pressure) {
	t.Cleanup(func() { published.publish(State{}) })
	for _, level := range levels {
		published.publish(State{Pressure: level})
	}
}

func TestABlockedCallbackGetsTheLatestAndHoldsUpNoOther(t *testing.T) {
	slow, unblock := make(chan Pressure, 10), make(chan struct{})
	defer OnPressure(func(s State) { slow <- s.Pressure; <-unblock })()
	receive(t, slow, Normal)
	var latest atomic.Int64
	defer OnPressure(func(s State) { latest.Store(int64(s.Pressure)) })()

	publishAll(t, High, Normal, High, Critical)
	eventually(t, "the other callback", func() bool { return Pressure(latest.Load()) == Critical })
	close(unblock)
	receive(t, slow, Critical)
}

func TestACallbackThatFailsIsCalledAgain(t *testing.T) {
	p := newPod(t)
	p.start(Options{})()
	levels := make(chan Pressure, 10)
	defer OnPressure(func(s State) {
		levels <- s.Pressure
		if s.Pressure == Normal {
			panic("my mistake")
		}
		runtime.Goexit()
	})()
	for _, level := range []Pressure{Normal, High, Critical} {
		publishAll(t, level)
		receive(t, levels, level)
	}
	p.wantLoggedOnce("my mistake")
}

func TestACallbackMayCancelItselfAndStopTheGovernor(t *testing.T) {
	p := newPod(t)
	stop := p.start(Options{})
	cancels, levels := make(chan func(), 1), make(chan Pressure, 10)
	cancels <- OnPressure(func(s State) {
		if s.Pressure != Normal {
			(<-cancels)()
			stop()
		}
		levels <- s.Pressure
	})
	receive(t, levels, Normal)
	p.setUse(999)
	receive(t, levels, Critical)
	if published.flush(); len(levels) > 0 || Current().Running {
		t.Errorf("%d more calls, with %+v", len(levels), Current())
	}
}
