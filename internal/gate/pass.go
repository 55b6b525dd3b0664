package gate

import (
	"sync/atomic"
	"time"
)

const (
	// A lane that is cheap, and has a request end this soon after another, is learnt from a sample of its requests.
	busyGap = 2 * time.Millisecond
	// Between two of the sample, so many pass without the lock, and so many of those at once.
	passesInARow, passesAtOnce = 255, 4

	onePass = 1 << 32
)

// A Pass lets a few requests of a busy, cheap route in without being counted. They are too few at once to matter.
type Pass struct {
	state atomic.Int64 // how many may yet pass, in the upper half, and how many are passing
}

// Pass returns a pass for a request with no declared cost and a Negligible body, or nil if it must call [Gate.Admit].
func (r *Route) Pass() *Pass {
	l := r.lanes[smallLane].Load()
	if l == nil {
		return nil
	}
	if state := l.pass.state.Add(1 - onePass); state < 0 || state%onePass > passesAtOnce {
		l.pass.state.Add(onePass - 1)
		return nil
	}
	return &l.pass
}

// End must be called once, when the request ends.
func (p *Pass) End() { p.state.Add(-1) }

// offerPasses is called as a request of the lane ends.
func (g *Gate) offerPasses(l *lane, now time.Duration) {
	if now-l.ended >= busyGap || l.pass.state.Load() >= onePass || !l.Settled() || l.reserves || l.line.Len() > 0 {
		return
	}
	if room := &g.ledger.room; !room.Bounded || !room.Critical && l.Cost(1) <= room.Capacity/256 && room.Heap-g.ledger.grown > room.Capacity/32 {
		l.pass.state.Add(passesInARow * onePass)
		l.Unseen(passesInARow)
		l.admitted += passesInARow
	}
}
