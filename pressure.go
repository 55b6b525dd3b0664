package headroom

import (
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/headroom/headroom/internal/host/hostlog"
	"github.com/headroom/headroom/internal/host/mailbox"
)

// OnPressure calls f with the present state, and again whenever the pressure changes. It may be called before
// [Start], and outlives stop, at which pressure becomes Normal.
//
// f runs on a goroutine of its own, one call at a time, so it may be slow or block without holding up the governor.
// It then misses changes in between, but never the latest. OnPressure waits for the first call, for up to 100 ms.
// A panic in f is logged, and does not end the program.
//
// After cancel, no further call is made but one that is already under way. It may be called from f.
func OnPressure(f func(State)) (cancel func()) {
	if f == nil {
		return func() {}
	}
	s := &subscriber{f: f, told: -1}
	s.Mailbox = mailbox.Mailbox[State]{Capacity: 1, Deliver: s.call}
	published.subscribe(s)
	s.Flush()
	return func() {
		s.cancelled.Store(true)
		published.unsubscribe(s)
	}
}

type subscriber struct {
	mailbox.Mailbox[State]
	f         func(State)
	told      Pressure
	cancelled atomic.Bool
}

func (s *subscriber) call(state State) {
	if state.Pressure == s.told || s.cancelled.Load() {
		return
	}
	s.told = state.Pressure
	defer func() {
		if cause := recover(); cause != nil {
			published.log().Warn("an OnPressure callback panicked", slog.Any("panic", cause))
		}
	}()
	s.f(state)
}

// published holds the latest state and its subscribers.
var published publisher

type publisher struct {
	mu          sync.RWMutex
	state       State
	subscribers []*subscriber
	logger      atomic.Pointer[hostlog.Logger] // the latest governor's
}

func (b *publisher) current() State {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.state
}

func (b *publisher) publish(state State) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if state.Pressure != b.state.Pressure {
		for _, s := range b.subscribers {
			s.Post(state)
		}
	}
	b.state = state
}

func (b *publisher) subscribe(s *subscriber) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.subscribers = append(b.subscribers, s)
	s.Post(b.state)
}

func (b *publisher) unsubscribe(s *subscriber) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.subscribers = slices.DeleteFunc(b.subscribers, func(other *subscriber) bool { return other == s })
}

// flush waits a little for the calls that are under way.
func (b *publisher) flush() {
	b.mu.RLock()
	var busy []<-chan struct{}
	for _, s := range b.subscribers {
		busy = append(busy, s.Busy())
	}
	b.mu.RUnlock()
	mailbox.WaitBriefly(busy...)
}

func (b *publisher) log() *hostlog.Logger {
	if l := b.logger.Load(); l != nil {
		return l
	}
	return hostlog.Default()
}
