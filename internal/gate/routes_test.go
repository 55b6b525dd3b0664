package gate

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/policy"
	"github.com/headroom/headroom/internal/routecost"
)

func (m *machine) learnt(route string) Ask { return Ask{Route: m.Route(route), Wait: DefaultWait} }

// teach runs requests that hold size MiB, one after another.
func (m *machine) teach(ask Ask, size int64) {
	m.t.Helper()
	for range 20 {
		request, err := m.admit(m.t.Context(), ask)
		if err != nil {
			m.t.Fatal(err)
		}
		m.fill(size)
		m.pass(200 * time.Millisecond)
		request.End()
		m.drop(size)
		m.collect()
		m.release()
	}
}

func TestJunkNamesAreBoundedAndDisplaceOnlyEachOther(t *testing.T) {
	inBubble(t, func(m *machine) {
		guess := func(name string) *Route {
			m.GuessedRoute([]byte(name))
			return m.GuessedRoute([]byte(name))
		}
		if m.GuessedRoute([]byte("once")) != nil {
			t.Error("a name that was seen once has a route")
		}
		named, report := m.Route("named"), guess("report")
		m.teach(Ask{Route: report}, 10)
		for i := range 10 * routeSets * routeWays {
			request, err := m.admit(m.t.Context(), Ask{Route: guess(fmt.Sprint("junk", i))})
			if err != nil {
				t.Fatal(err)
			}
			request.End()
		}
		if n := len(m.Routes()); n > routeSets*routeWays || guess("report") != report || m.Route("named") != named || guess("new") == nil {
			t.Errorf("of %d routes, one that matters is lost", n)
		}
	})
}

func TestManyNewRoutesShareOneSlowStart(t *testing.T) {
	inBubble(t, func(m *machine) {
		running := 0
		for i := range 200 {
			if m.ask(m.learnt(fmt.Sprint(i))).answered() {
				running++
			}
		}
		if running == 0 || running > 50 {
			t.Errorf("%d run at once", running)
		}
	})
}

func TestARouteThatIsShutOutIsStarvedWhateverOthersDo(t *testing.T) {
	inBubble(t, func(m *machine) {
		main := Ask{Route: m.Route("main")}
		m.teach(main, 100)
		m.fill(900)
		m.collect()
		for range policy.StuckAfter/time.Second + 5 {
			if m.demand.Starved {
				return
			}
			if request, err := m.admit(m.t.Context(), main); err == nil { // on trust, to learn it anew
				m.allocate(100)
				m.pass(100 * time.Millisecond)
				request.End()
				m.drop(100)
				m.release()
			}
			m.ask(m.learnt("cheap")).mustReturn(nil).end()
			m.pass(time.Second)
		}
		t.Errorf("%+v", m.demand)
	})
}

func TestACostThatShutsARouteOutIsLearntAnew(t *testing.T) {
	inBubble(t, func(m *machine) {
		main := Ask{Route: m.Route("main")}
		m.teach(main, 100)
		m.fill(900)
		m.collect()
		served := 0
		for range 2 * policy.StuckAfter / time.Second {
			if request, err := m.admit(m.t.Context(), main); err == nil {
				served++
				request.End()
			}
			if m.pass(time.Second); m.demand.Starved {
				t.Fatal("starved, though its requests have become cheap")
			}
		}
		if served < 30 || served > 40 {
			t.Errorf("%d were served", served)
		}
	})
}

func TestASlowBodyAsksAgainAndIsRefusedWhereItCannotFit(t *testing.T) {
	inBubble(t, func(m *machine) {
		request, _ := m.admit(m.t.Context(), Ask{Route: m.Route("upload"), Length: 2000 * mib})
		defer request.End()
		readOn := func() *call {
			m.fill(300)
			for range 2 * routecost.Patience / time.Second {
				m.pass(time.Second)
			}
			return m.call(m.t.Context(), func(context.Context) (func(), error) { return nil, request.Reading(m.live * mib) })
		}
		readOn().mustReturn(nil)
		m.collect()
		waiting := readOn()
		for waiting.answered() && m.live < 900 {
			m.collect()
			waiting = readOn()
		}
		waiting.mustWait()
		m.pass(routecost.Patience + patienceReview)
		waiting.mustReturn(ErrNoRoom)
	})
}

func TestABodyOfUnknownLengthIsChargedAsItGrows(t *testing.T) {
	inBubble(t, func(m *machine) {
		request, _ := m.admit(m.t.Context(), Ask{Route: m.Route("upload"), Length: -1})
		small := request.lane
		if err := errors.Join(request.Reading(Negligible), request.Reading(4*mib)); err != nil || request.lane == small || small.Running() != 0 || request.lane.Running() != 1 {
			t.Errorf("%v, in %+v", err, m.Routes())
		}
		request.End()
		if m.tick(); m.ledger.holders != 0 || m.Routes()[0].Running != 0 || m.Routes()[0].Admitted != 1 {
			t.Errorf("left over: %+v", m.Routes())
		}
	})
}

func TestOnlyAFewOfABusyCheapRoutePassAtOnce(t *testing.T) {
	inBubble(t, func(m *machine) {
		route := m.Route("cheap")
		for range 20 {
			m.ask(m.learnt("cheap")).mustReturn(nil).end()
		}
		var passes []*Pass
		for pass := route.Pass(); pass != nil; pass = route.Pass() {
			passes = append(passes, pass)
		}
		if len(passes) != passesAtOnce || m.Routes()[0].Admitted != 20+passesAtOnce {
			t.Fatalf("%d pass, in %+v", len(passes), m.Routes())
		}
		if passes[0].End(); route.Pass() == nil {
			t.Error("its place was not given back")
		}
		if m.teach(m.learnt("dear"), 10); m.Route("dear").Pass() != nil {
			t.Error("an expensive request passes")
		}
	})
}
