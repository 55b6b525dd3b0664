package gate

import (
	"context"
	"errors"
	"testing"
	"time"
)

// outgrow lets in requests of a route that was seen to be cheap, has prepare see them, and then fills the memory.
func (m *machine) outgrow(prepare func([]*Request)) (requests []*Request) {
	m.teach(m.learnt("a"), 0)
	for range 8 {
		request, err := m.admit(m.t.Context(), m.learnt("a"))
		if err != nil {
			m.t.Fatal(err)
		}
		requests = append(requests, request)
	}
	prepare(requests)
	for m.counts.Refused == 0 && m.live < 950 {
		m.pass(20 * time.Millisecond)
		m.fill(50)
	}
	return requests
}

func TestTheNewerHalfOfThoseThatHeedAreTakenBack(t *testing.T) {
	inBubble(t, func(m *machine) {
		var derived context.Context
		requests := m.outgrow(func(requests []*Request) {
			for _, r := range requests[:5] {
				r.Done()
			}
			var cancel func()
			derived, cancel = context.WithTimeout(requests[5], time.Hour)
			m.t.Cleanup(cancel)
		})
		for i, r := range requests {
			if want := 3 <= i && i < 6; r.TakenBack() != want || errors.Is(context.Cause(r), ErrNoRoom) != want {
				t.Errorf("request %d: taken back %v, with %v", i, r.TakenBack(), context.Cause(r))
			}
		}
		if m.live < 600 || !errors.Is(context.Cause(derived), ErrNoRoom) || !errors.Is(requests[5].Reading(0), ErrNoRoom) || m.Routes()[0].Refused != 3 {
			t.Errorf("at %d MiB: %v, in %+v", m.live, context.Cause(derived), m.Routes())
		}
		for _, r := range requests {
			r.End()
		}
		if m.newest != nil || requests[0].Err() == nil || requests[7].Err() == nil {
			t.Error("a request outlives its end")
		}
	})
}

func TestNothingIsTakenBackWhileObserving(t *testing.T) {
	inBubble(t, func(m *machine) {
		m.Attach(m, true)
		for _, r := range m.outgrow(func(requests []*Request) { requests[7].Done() }) {
			if r.Err() != nil {
				t.Error(context.Cause(r))
			}
		}
	})
}

func TestARouteThatWasTakenBackDrainsAndStartsSlowly(t *testing.T) {
	inBubble(t, func(m *machine) {
		requests := m.outgrow(func(requests []*Request) {
			for _, r := range requests {
				r.Done()
			}
		})
		for _, r := range requests[1:] {
			r.End()
		}
		m.drop(m.live - 10)
		m.collect()
		m.release()
		var next []*call
		for range 20 {
			next = append(next, m.ask(m.learnt("a")).mustWait())
		}
		requests[0].End()
		next[0].mustReturn(nil)
		next[19].mustWait()
		for _, c := range next {
			c.cancel()
		}
	})
}

// A lateGovernor measures only when it is asked to.
type lateGovernor struct {
	*machine
	measured int
}

func (g *lateGovernor) Measure() { g.measured++ }

func TestARequestMeasuresWhenMuchWasAllocatedUnseen(t *testing.T) {
	for size, want := range map[int64]int{10: 0, 100: 1} {
		inBubble(t, func(m *machine) {
			governor := &lateGovernor{machine: m}
			m.Attach(governor, false)
			m.teach(m.learnt("a"), 0)
			m.allocate(size)
			for range 2 { // the first reads the allocation counter
				time.Sleep(time.Millisecond)
				m.ask(m.learnt("a")).mustReturn(nil)
			}
			if governor.measured != want {
				t.Errorf("%d measurements after %d MiB", governor.measured, size)
			}
		})
	}
}
