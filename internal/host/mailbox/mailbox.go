// Package mailbox calls the host's code without ever waiting long for it.
package mailbox

import (
	"slices"
	"sync"
	"time"
)

// maxWait bounds every wait for the host's code, which may block for ever or be the very caller that is waiting.
const maxWait = 100 * time.Millisecond

// A Mailbox hands values to the host's code in order, without ever waiting for it. When it is full, the oldest value
// is dropped. It has a goroutine only while it has values.
type Mailbox[T any] struct {
	Capacity int
	Deliver  func(T)

	mu      sync.Mutex
	queue   []T
	drained chan struct{} // closed when the goroutine ends; nil while there is none
}

// Post queues value, and returns at once.
func (m *Mailbox[T]) Post(value T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.queue) == m.Capacity {
		m.queue = slices.Delete(m.queue, 0, 1)
	}
	m.queue = append(m.queue, value)
	if m.drained == nil {
		m.drained = make(chan struct{})
		go m.drain()
	}
}

func (m *Mailbox[T]) drain() {
	finished := false
	defer func() {
		if !finished { // the host's code panicked or called runtime.Goexit, which must not end later deliveries
			_ = recover()
			go m.drain()
		}
	}()
	for value, ok := m.next(); ok; value, ok = m.next() {
		m.Deliver(value)
	}
	finished = true
}

func (m *Mailbox[T]) next() (value T, ok bool) {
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

// Busy returns a channel that is closed when the mailbox is empty, or nil if it is so now.
func (m *Mailbox[T]) Busy() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.drained
}

// Flush waits a little for the values to be delivered.
func (m *Mailbox[T]) Flush() { WaitBriefly(m.Busy()) }

// WaitBriefly waits a little for all of the channels that are not nil.
func WaitBriefly(all ...<-chan struct{}) {
	deadline := time.NewTimer(maxWait)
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
