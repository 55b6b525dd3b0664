package store

import (
	"sync"
	"sync/atomic"
	"time"
)

// longestPause bounds how long downloads wait for one checkpoint of Litestream's, which may have hung. After a longer
// one the next has little left to copy.
const longestPause = 500 * time.Millisecond

// A readGate makes the moment without readers that the log needs to restart. Each read of content is short, but those of
// a few fast downloads overlap without end, and uploads would wait for as long.
type readGate struct {
	running     sync.RWMutex
	giveWayTill atomic.Pointer[time.Time]
	lockedSince time.Time // when another process was first found writing; under the writer's mutex
}

// drain returns once the reads that are under way have ended.
func (g *readGate) drain() {
	g.running.Lock()
	defer g.running.Unlock()
}

// askToGiveWay says that a write is waiting for Litestream to restart the log.
func (g *readGate) askToGiveWay() { g.giveWayTill.Store(new(time.Now().Add(time.Second))) }

func (w *writer) beginRead() {
	if till := w.reads.giveWayTill.Load(); till != nil && time.Now().Before(*till) {
		for w.inCheckpoint() {
			time.Sleep(2 * time.Millisecond)
		}
	}
	w.reads.running.RLock()
}

func (w *writer) endRead() { w.reads.running.RUnlock() }

// inCheckpoint reports whether Litestream has lately taken the write lock, which it holds throughout a checkpoint.
func (w *writer) inCheckpoint() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.tx.exec("BEGIN IMMEDIATE; ROLLBACK"); !isBusy(err) {
		w.reads.lockedSince = time.Time{}
		return false
	}
	if w.reads.lockedSince.IsZero() {
		w.reads.lockedSince = time.Now()
	}
	return time.Since(w.reads.lockedSince) < longestPause
}
