package web

import (
	"context"
	"sync"

	tusd "github.com/tus/tusd/v2/pkg/handler"
)

// uploadLocks gives each upload to one request at a time. A newcomer interrupts the holder, which is how a client
// resumes while the server still waits on its dead connection.
type uploadLocks struct {
	mu   sync.Mutex
	held map[string]*uploadLock
}

type uploadLock struct {
	locks     *uploadLocks
	id        string
	interrupt func()
	released  chan struct{}
}

func (l *uploadLocks) NewLock(id string) (tusd.Lock, error) {
	return &uploadLock{locks: l, id: id, released: make(chan struct{})}, nil
}

func (l *uploadLock) Lock(ctx context.Context, interrupt func()) error {
	l.interrupt = interrupt
	for holder := l.take(); holder != l; holder = l.take() {
		holder.interrupt()
		select {
		case <-holder.released:
		case <-ctx.Done():
			return tusd.ErrLockTimeout
		}
	}
	return nil
}

// take returns the holder, which is l if the upload was free.
func (l *uploadLock) take() *uploadLock {
	l.locks.mu.Lock()
	defer l.locks.mu.Unlock()
	if l.locks.held[l.id] == nil {
		l.locks.held[l.id] = l
	}
	return l.locks.held[l.id]
}

func (l *uploadLock) Unlock() error {
	l.locks.mu.Lock()
	defer l.locks.mu.Unlock()
	delete(l.locks.held, l.id)
	close(l.released)
	return nil
}
