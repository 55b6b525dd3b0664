package gate

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"
)

func TestAReservationFitsBesideWhatIsMeasuredAndPromised(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.fill(300)
		first := m.mustTake(m.t.Context(), 400)
		m.mustNotFit(200)
		m.mustTake(m.t.Context(), 190)
		second := m.reserve(m.t.Context(), 400).mustWait()
		first.Release()
		second.mustReturn(nil)
	})
}

func TestAPromiseCountsHoweverLateItIsUsed(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.mustTake(m.t.Context(), 500)
		waiter := m.reserve(m.t.Context(), 420)
		for range 100 {
			m.pass(time.Minute)
			m.collect()
		}
		waiter.mustWait()
	})
}

func TestOtherMemoryDoesNotPassForAPromise(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.mustTake(m.t.Context(), 400)
		m.fill(400)
		m.mustNotFit(300)
	})
}

func TestAPromiseThatIsInUseCountsOnceAfterAStall(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.mustTake(m.t.Context(), 450)
		m.fill(450)
		fitting, tooMuch := m.reserve(m.t.Context(), 200).mustWait(), m.reserve(m.t.Context(), 300)
		m.pass(StallTimeout)
		fitting.mustReturn(nil)
		m.pass(10 * StallTimeout)
		tooMuch.mustWait()
	})
}

func TestReleasedMemoryCountsUntilItIsCollectedAndReturned(t *testing.T) {
	inBubble(t, func(m *machine) {
		first := m.mustTake(m.t.Context(), 600)
		second := m.reserve(m.t.Context(), 600)
		if m.tick(); m.demand.Short {
			t.Errorf("no collection can help yet: %+v", m.demand)
		}
		m.allocate(600) // between two ticks
		m.drop(600)
		first.Release()
		second.mustWait()
		m.collect()
		second.mustWait() // it may want the memory for cgo
		if m.tick(); !m.demand.Short || !m.demand.Unused {
			t.Errorf("%+v", m.demand)
		}
		m.release()
		second.mustReturn(nil)
	})
}

func TestKeptMemoryCountsUntilAMeasurementThatBeganAfterIt(t *testing.T) {
	inBubble(t, func(m *machine) {
		ticket := m.mustTake(m.t.Context(), 600)
		mark, _ := m.Begin()
		ticket.Keep()
		m.mustNotFit(600)
		m.Update(mark, Measurement{Room: m.room()})
		m.mustNotFit(600)
		m.tick()
		m.mustTake(m.t.Context(), 600)
	})
}

func TestPromisesThatWereNeverUsedNeedNoMeasurement(t *testing.T) {
	inBubble(t, func(m *machine) {
		for range 100 {
			m.mustTake(m.t.Context(), 600).Release()
		}
	})
}

func TestFirstComeFirstServed(t *testing.T) {
	inBubble(t, func(m *machine) {
		held := m.mustTake(m.t.Context(), 500)
		large, small := m.reserve(m.t.Context(), 600), m.reserve(m.t.Context(), 1).mustWait()
		m.mustNotFit(1)
		large.cancel()
		large.mustReturn(context.Canceled)
		small.mustReturn(nil)
		held.Release()
	})
}

func TestWhatCanNeverFitFailsAtOnce(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.mustTake(m.t.Context(), 800)
		waiter := m.reserve(m.t.Context(), 700)
		err := m.reserve(m.t.Context(), 951).mustReturn(ErrTooLarge).err
		if text := err.Error(); !strings.Contains(text, "951 MiB") || !strings.Contains(text, "950 MiB") {
			t.Errorf("both sizes should be in: %s", text)
		}
		m.limit = 500
		m.tick()
		waiter.mustReturn(ErrTooLarge)
	})
}

func TestAbsurdSizesAreErrorsEvenWithNoGovernor(t *testing.T) {
	for _, g := range []*Gate{New(), newMachine(t).Gate} {
		for size, tooLarge := range map[int64]bool{-1: false, math.MinInt64: false, math.MaxInt64: true} {
			if _, err := g.Acquire(t.Context(), size); err == nil || errors.Is(err, ErrTooLarge) != tooLarge {
				t.Errorf("%d: %v", size, err)
			}
		}
	}
}

func TestALoneCallerGetsOnOrGetsAnError(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.fill(930)
		m.critical = true
		m.tick()
		first := m.mustTake(m.t.Context(), 20)
		second := m.reserve(m.t.Context(), 20).mustWait()
		first.Release()
		second.mustReturn(nil).end()

		cannotFit := m.reserve(m.t.Context(), 100)
		m.pass(StallTimeout - time.Millisecond)
		cannotFit.mustWait()
		m.pass(time.Millisecond)
		cannotFit.mustReturn(ErrNoRoom)
	})
}

func TestALastingReservationDoesNotKeepOutWhatCouldOnlyGoAlone(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.fill(400)
		m.mustTake(m.t.Context(), 20)
		waiter := m.reserve(m.t.Context(), 520).mustWait()
		m.pass(StallTimeout)
		waiter.mustReturn(nil)
	})
}

func TestGarbageDoesNotMakeAWaitHopeless(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.mustTake(m.t.Context(), 400)
		m.garbage = 900
		m.tick()
		waiter := m.reserve(m.t.Context(), 560)
		m.pass(2 * StallTimeout)
		waiter.mustWait()
	})
}

func TestASecondReleaseDoesNotEndAnotherTicket(t *testing.T) {
	inBubble(t, func(m *machine) {
		old := m.mustTake(m.t.Context(), 500)
		old.Release()
		m.mustTake(m.t.Context(), 500)
		old.Release()
		old.Keep()
		if m.tick(); m.counts.Promised != 500*mib {
			t.Errorf("%+v", m.counts)
		}
	})
}

func TestPromisesOutlastAGovernorAndWaitersDoNot(t *testing.T) {
	inBubble(t, func(m *machine) {
		held, waiter := m.mustTake(m.t.Context(), 500), m.reserve(m.t.Context(), 500)
		m.Detach()
		waiter.mustReturn(nil).end()
		m.Attach(m, false)
		m.tick()
		m.mustNotFit(500)
		held.Release()
		m.mustTake(m.t.Context(), 500)
	})
}

func TestAProbeIsDemandButNoRefusal(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.fill(600)
		_, err := m.Probe(m.t.Context(), 600*mib)
		if m.tick(); err != ErrNoRoom || m.counts != (Counts{}) || !m.demand.Short {
			t.Errorf("%v, with %+v and %+v", err, m.counts, m.demand)
		}
	})
}

func TestObservingCountsAndHoldsNothingBack(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.Attach(m, true)
		for _, size := range []int64{500, 500, 2000} {
			m.reserve(m.t.Context(), size).mustReturn(nil)
		}
		m.mustAdmit(1)
		m.tick()
		if want := (Counts{Promised: 3001 * mib, Delayed: 1, Refused: 2}); m.counts != want || m.demand.Waiting {
			t.Errorf("%+v and %+v, want %+v", m.counts, m.demand, want)
		}
	})
}
