package httpcompress

import (
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	// An encoder that nobody borrows is dropped after one to two of these.
	idlePeriod = 15 * time.Second
	// Up to this many encoders are made merely so that open streams need not take each other's.
	spareEncoders = 8
)

// A ticket names the state in which a stream left an encoder. Zero names none.
type ticket uint64

// An encoderPool lends a bounded number of encoders, first come, first served. Borrowers only compute, so a wait is short.
type encoderPool struct {
	newEncoder func() encoder
	slots      chan struct{} // a semaphore, with one element for each encoder that is out

	mu       sync.Mutex
	idle     []idleEncoder // the longest idle first
	issued   ticket
	sweeping bool
}

type idleEncoder struct {
	encoder
	ticket ticket
	stale  bool // it was idle at the last sweep too
}

func newEncoderPool(newEncoder func() encoder) *encoderPool {
	// Two more than can run, since a borrower may be preempted.
	return &encoderPool{newEncoder: newEncoder, slots: make(chan struct{}, runtime.GOMAXPROCS(0)+2)}
}

// get returns an encoder, and whether it is still as the holder of t left it. The caller must call put.
func (l *encoderPool) get(t ticket) (e encoder, resumed bool) {
	l.slots <- struct{}{}
	l.mu.Lock()
	i := l.pick(t)
	if i < 0 {
		l.mu.Unlock()
		return l.newEncoder(), false
	}
	found := l.idle[i]
	l.idle = slices.Delete(l.idle, i, i+1)
	l.mu.Unlock()
	return found.encoder, t != 0 && found.ticket == t
}

// pick returns the index of the idle encoder that best suits the holder of t, or -1 if a new one should be made.
func (l *encoderPool) pick(t ticket) int {
	unclaimed := -1
	for i, e := range slices.Backward(l.idle) {
		if e.ticket == t {
			return i
		}
		if e.ticket == 0 && unclaimed < 0 {
			unclaimed = i
		}
	}
	if unclaimed >= 0 {
		return unclaimed
	}
	// The slots include the caller's, so this counts the encoder that would be made.
	if len(l.idle) == 0 || len(l.idle)+len(l.slots) <= min(spareEncoders, cap(l.slots)) {
		return -1
	}
	return 0
}

// put ends a loan. A stream that has more to come gets a ticket to ask for the same encoder with.
// A nil encoder stands for one that broke.
func (l *encoderPool) put(e encoder, more bool) (t ticket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	<-l.slots
	if e == nil {
		return 0
	}
	if more {
		l.issued++
		t = l.issued
	}
	l.idle = append(l.idle, idleEncoder{encoder: e, ticket: t})
	if !l.sweeping {
		l.sweeping = true
		time.AfterFunc(idlePeriod, l.sweep)
	}
	return t
}

// sweep drops the encoders that have been idle since the last sweep. No timer runs once none is left.
func (l *encoderPool) sweep() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = slices.DeleteFunc(l.idle, func(e idleEncoder) bool { return e.stale })
	for i := range l.idle {
		l.idle[i].stale = true
	}
	if l.sweeping = len(l.idle) > 0; l.sweeping {
		time.AfterFunc(idlePeriod, l.sweep)
	}
}
