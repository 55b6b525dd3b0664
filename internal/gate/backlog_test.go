package gate

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// burst sends n requests of unknown cost at once, which may not wait for memory.
func (m *machine) burst(n int) (calls []*call) {
	for range n {
		calls = append(calls, m.call(m.t.Context(), func(ctx context.Context) (func(), error) {
			request, err := m.Admit(ctx, Cost{AtLeast: true}, 0)
			return request.End, err
		}))
	}
	return calls
}

func (m *machine) running() int {
	synctest.Wait()
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.ledger.holders
}

func (m *machine) passInTicks(d time.Duration, each func()) {
	for range d / (20 * time.Millisecond) {
		each()
		m.pass(20 * time.Millisecond)
	}
}

// serve runs n requests one after the other. Each takes size, and the program takes background between them.
func (m *machine) serve(n int, size, background int64) {
	for range n {
		c := m.burst(1)[0].mustReturn(nil)
		m.allocate(size)
		m.drop(size)
		time.Sleep(time.Millisecond)
		c.end()
		m.allocate(background)
		m.drop(background)
		m.collect()
		time.Sleep(time.Millisecond)
	}
}

func (m *machine) wantRunning(least, most int) {
	m.t.Helper()
	if n := m.running(); n < least || n > most {
		m.t.Errorf("%d requests are in flight, want %d to %d: %+v", n, least, most, m.ledger.backlog)
	}
}

func TestABurstOfLightRequestsIsLetInByStepsAndNoneIsShed(t *testing.T) {
	inBubble(t, func(m *machine) {
		calls := m.burst(1000)
		m.passInTicks(300*time.Millisecond, func() {})
		m.wantRunning(20, 30)
		m.passInTicks(1200*time.Millisecond, func() {})
		for _, c := range calls {
			c.mustReturn(nil)
		}
	})
}

func TestABurstOfHeavyRequestsIsShedOnceTheyHaveShownIt(t *testing.T) {
	inBubble(t, func(m *machine) {
		calls := m.burst(100)
		m.passInTicks(300*time.Millisecond, func() {})
		m.fill(35 * int64(m.running()))
		m.passInTicks(100*time.Millisecond, func() {})
		m.wantRunning(20, 26)
		calls[99].mustReturn(ErrNoRoom)
	})
}

func TestRequestsThatHaveNotHadAProcessorAreNoEvidence(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.burst(100)
		m.runnable = int64(m.running())
		m.passInTicks(time.Second, func() {})
		m.wantRunning(20, 30)
	})
}

func TestWhatRequestsAllocatedIsHeldAgainstTheNext(t *testing.T) {
	for size, fit := range map[int64]int{10: 89, 200: 3} {
		inBubble(t, func(m *machine) {
			m.serve(500, size, 0)
			m.burst(200)
			m.wantRunning(fit-fit/10, fit)
		})
	}
}

func TestALoneRequestWaitsForGarbageButNotForItsEstimate(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.serve(100, 200, 0)
		m.fill(800)
		m.allocate(150)
		m.drop(150)
		m.tick()
		m.burst(1)[0].mustReturn(ErrNoRoom)
		m.collect()
		m.burst(1)[0].mustReturn(nil)
	})
}

func TestLightRequestsDoNotVouchForHeavyOnes(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.serve(500, 0, 0)
		m.burst(10)
		m.fill(500)
		m.burst(100)
		m.wantRunning(15, 18)
	})
}

func TestGarbageIsNoCost(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.fill(600)
		m.burst(1)
		m.passInTicks(2*time.Second, func() { m.allocate(10); m.drop(10); m.collect() })
		m.burst(100)
		m.passInTicks(2*time.Second, func() {})
		m.wantRunning(101, 101)
	})
}

func TestRequestsLeaveRoomForAReservationAndGiveWayToOne(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.serve(100, 20, 0)
		m.mustTake(m.t.Context(), 400)
		var calls []*call
		for c := m.burst(1)[0]; c.answered() && c.err == nil; c = m.burst(1)[0] {
			calls = append(calls, c)
			m.fill(20)
		}
		if m.live < 440 || m.live > 500 {
			t.Errorf("requests hold %d MiB beside a promise of 400", m.live)
		}
		m.reserve(m.t.Context(), 300)
		m.pass(maxYield)
		calls[0].end()
		calls[1].end()
		m.drop(40)
		m.release()
		m.burst(1)[0].mustReturn(ErrNoRoom)
	})
}

func TestABusyBackgroundIsNotHeldAgainstBriefRequests(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.fill(800)
		m.burst(1) // a stream, so that the background is never seen alone
		m.serve(500, 0, 50)
		m.burst(200)
		m.wantRunning(201, 201)
	})
}
