//go:build unix

package supervise

import (
	"os"
	"sync"
	"syscall"
	"time"
)

var waits sync.RWMutex

// HoldWaits keeps this process from waiting for its children until release is called. It is for the time that it traces
// one: wait would report each thread's stop as if the job had stopped, and discard a signal that was on its way.
// Signals are still forwarded meanwhile.
func HoldWaits() (release func()) {
	waits.Lock()
	holds.begin()
	return func() {
		holds.end()
		waits.Unlock()
		_ = syscall.Kill(os.Getpid(), syscall.SIGCHLD) // in place of those that were passed over
	}
}

func (s *stopwatch) begin() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.since = time.Now()
}

func (s *stopwatch) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total, s.since = s.total+time.Since(s.since), time.Time{}
}
