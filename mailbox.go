package headroom

import (
	"slices"
	"sync"
	"time"
)

// patience bounds every wait for the host's code, which may block for ever or be the very caller that is waiting.
const patience = 100 * time.Millisecond

// A mailbox hands values to the host's code in order, without ever waiting for it. When it is full, the oldest value
// is dropped. It has a goroutine only while it has values.
type mailbox[T any] struct {
	capacity int
	deliver  func(T)

	mu      sync.Mutex
	queue   []T
	drained chan struct{} // closed when the goroutine ends; nil while there is none
}

func (m *mailbox[T]) post(value T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.queue) == m.capacity {
		m.queue = slices.Delete(m.queue, 0, 1)
	}
	m.queue = append(m.queue, value)
	if m.drained == nil {
		m.drained = make(chan struct{})
		go m.drain()
	}
}

func (m *mailbox[T]) drain() {
	finished := false
	defer func() {
		if !finished { // the host's code panicked or called runtime.Goexit, which must not end later deliveries
			_ = recover()
			go m.drain()
		}
	}()
	for value, ok := m.next(); ok; value, ok = m.next() {
		m.deliver(value)
	}
	finished = true
}

func (m *mailbox[T]) next() (value T, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.queue) == 0 {
		close(m.drained)
		m.drained = nil
		return value, false
	}
	value = m.queue[0]
	m.queue = slices.Delete(m.queue, 0, 1)
	return value, true
}

// busy returns a channel that is closed when the mailbox is empty, or nil if it is so now.
func (m *mailbox[T]) busy() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.drained
}

// flush waits a little for the values to be delivered.
func (m *mailbox[T]) flush() { waitBriefly(m.busy()) }

func waitBriefly(all ...<-chan struct{}) {
	deadline := time.NewTimer(patience)
	defer deadline.Stop()
	for _, done := range all {
		if done == nil {
			continue
		}
		select {
		case <-done:
		case <-deadline.C:
			return
		}
	}
}
