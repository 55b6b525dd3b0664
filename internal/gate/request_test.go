package gate

import (
	"context"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/policy"
)

func TestRequestsThatAreInMemoryCountOnce(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.fill(50)
		for range 42 {
			m.mustAdmit(20)
			m.fill(20)
		}
		m.request(20, 0).mustReturn(ErrNoRoom)
	})
}

func TestRequestsThatHaveYetToAllocateCountInFull(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.mustAdmit(1) // a stream, so that there is never a moment without promises
		m.fill(489)
		for range 3 {
			m.admitAll(20)
			m.pass(time.Minute)
			m.collect()
		}
		if m.counts.Promised != 401*mib {
			t.Errorf("%d MiB is promised beside 489", m.counts.Promised/mib)
		}
	})
}

func TestALargeReservationDoesNotShutOutSmallRequests(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.mustTake(m.t.Context(), 600)
		m.fill(600)
		m.reserve(m.t.Context(), 600).mustWait()
		m.pass(2 * maxYield)
		m.mustAdmit(0)
	})
}

func TestRequestsDoNotStarveAReservation(t *testing.T) {
	inBubble(t, func(m *machine) {
		running := m.admitAll(100)
		large := m.reserve(m.t.Context(), 500)
		running[0].End()
		m.mustAdmit(100)
		m.pass(maxYield)
		for _, request := range running[1:6] {
			m.request(100, 0).mustReturn(ErrNoRoom)
			request.End()
		}
		large.mustReturn(nil)
	})
}

func TestAReservationThatRequestsCannotHelpDoesNotHoldThemUp(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.mustTake(m.t.Context(), 500)
		m.reserve(m.t.Context(), 500)
		m.pass(2 * maxYield)
		m.mustAdmit(1)
	})
}

func TestAnIdleStreamDoesNotShutANearlyFullServer(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.fill(910)
		m.mustAdmit(0)
		m.mustAdmit(0)
	})
}

func TestUnderLastingOverloadTheWaitIsShort(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.mustAdmit(800)
		first := m.request(200, time.Second)
		m.pass(900 * time.Millisecond)
		first.mustWait()
		m.pass(100 * time.Millisecond)
		first.mustReturn(ErrNoRoom)

		second := m.request(200, time.Second)
		m.pass(100 * time.Millisecond)
		second.mustReturn(ErrNoRoom)

		m.pass(overloadLasts)
		third := m.request(200, time.Second)
		m.pass(900 * time.Millisecond)
		third.mustWait()
	})
}

func TestCriticalPressureShedsAllButLightRequestsUntilItEnds(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.critical = true
		m.tick()
		m.mustAdmit(0)
		waiter := m.request(1, time.Second).mustWait()
		m.critical = false
		m.tick()
		waiter.mustReturn(nil)
	})
}

func TestAReservationDrawsOnItsRequest(t *testing.T) {
	inBubble(t, func(m *machine) {
		request, ctx := m.mustAdmit(800)
		waiter := m.reserve(m.t.Context(), 500)
		m.mustTake(ctx, 800).Release()
		outlasting := m.mustTake(ctx, 500)
		request.End()
		request.End()
		if m.tick(); m.counts.Promised != 500*mib {
			t.Errorf("%+v", m.counts)
		}
		waiter.mustWait()
		outlasting.Release()
		waiter.mustReturn(nil)
		m.reserve(ctx, 500).mustWait() // the request has ended
	})
}

func TestRequestsThatAllWantMoreGoOneAtATime(t *testing.T) {
	inBubble(t, func(m *machine) {
		requests := m.admitAll(200)
		var calls []*call
		for _, request := range requests {
			calls = append(calls, m.reserve(request, 700))
		}
		for i, c := range calls {
			c.mustReturn(nil)
			if i+1 < len(calls) {
				calls[i+1].mustWait()
			}
			c.end()
			requests[i].End()
		}
	})
}

func TestRequestsThatHoldWhatTheOthersWantGetAnError(t *testing.T) {
	for patience, bystander := range map[time.Duration]bool{deadlockTimeout: false, StallTimeout: true} {
		inBubble(t, func(m *machine) {
			if bystander {
				m.mustAdmit(0)
			}
			first, firstContext := m.mustAdmit(400)
			_, secondContext := m.mustAdmit(400)
			m.fill(800)
			calls := []*call{m.reserve(firstContext, 700), m.reserve(secondContext, 700)}
			m.pass(patience)
			calls[0].mustReturn(ErrNoRoom)
			m.drop(400)
			first.End()
			m.release()
			calls[1].mustReturn(nil)
		})
	}
}

func TestFurtherDeadlocksAreBrokenAfterACollection(t *testing.T) {
	inBubble(t, func(m *machine) {
		requests := m.admitAll(200)
		m.fill(800)
		var calls []*call
		for _, request := range requests {
			calls = append(calls, m.reserve(request, 700))
		}
		m.pass(deadlockTimeout)
		calls[0].mustReturn(ErrNoRoom)
		m.drop(200)
		requests[0].End()
		m.release()
		calls[1].mustWait()
		m.release()
		calls[1].mustReturn(ErrNoRoom)
	})
}

func TestAnInnerGateTakesTheOuterOnesPlace(t *testing.T) {
	inBubble(t, func(m *machine) {
		outer, ctx := m.mustAdmit(600)
		if _, err := m.admit(ctx, m.declared(700, 0)); err != nil {
			t.Fatal(err)
		}
		outer.End()
		if m.tick(); m.counts.Promised != 700*mib {
			t.Errorf("%+v", m.counts)
		}
	})
}

func TestARequestThatIsCancelledLeavesTheLine(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.mustAdmit(800)
		first, second := m.request(500, time.Hour), m.request(50, time.Hour).mustWait()
		first.cancel()
		first.mustReturn(context.Canceled)
		second.mustReturn(nil)
	})
}

func TestStarvation(t *testing.T) {
	refuseFor := func(m *machine, d time.Duration) {
		for range d / time.Second {
			m.request(300, 0).mustReturn(ErrNoRoom)
			m.pass(time.Second)
		}
	}
	want := func(m *machine, starved bool, when string) {
		if m.tick(); m.demand.Starved != starved {
			t.Errorf("%s: %+v", when, m.demand)
		}
	}
	inBubble(t, func(m *machine) {
		served, _ := m.mustAdmit(300)
		served.End()
		m.fill(700)
		refuseFor(m, policy.StuckAfter)
		want(m, false, "at first")
		refuseFor(m, time.Second)
		want(m, true, "beside a leak")
		m.pass(starvationLasts)
		want(m, false, "once nobody asks")
		for range 5 {
			refuseFor(m, policy.StuckAfter/2)
			want(m, false, "while some are served")
			m.mustAdmit(0)
		}
	})
	inBubble(t, func(m *machine) {
		m.fill(700)
		refuseFor(m, 2*policy.StuckAfter)
		want(m, false, "when a client retries what has never fitted")
	})
	inBubble(t, func(m *machine) {
		m.mustAdmit(700)
		m.fill(700)
		refuseFor(m, slowWork-time.Second)
		want(m, false, "beside slow work")
		refuseFor(m, 2*time.Second)
		want(m, true, "beside hung work")
	})
}
