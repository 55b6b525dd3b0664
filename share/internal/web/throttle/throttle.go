// Package throttle limits how fast each client may guess at a secret.
package throttle

import (
	"context"
	"maps"
	"time"

	"golang.org/x/time/rate"
)

const (
	// Burst is how many wrong guesses a client may make in a row.
	Burst = 10
	// Every is how long it must then wait for each further one.
	Every = 10 * time.Second

	maxClients = 4096
)

// A Throttle counts wrong guesses. Right ones are free.
type Throttle struct {
	now      func() time.Time
	turn     chan struct{} // guards the rest
	clients  map[string]*rate.Limiter
	overflow *rate.Limiter // shared by those who find the table full, so that many addresses buy no more guesses
	swept    time.Time
}

// New returns a throttle that reads the given clock.
func New(now func() time.Time) *Throttle {
	return &Throttle{now: now, turn: make(chan struct{}, 1), clients: map[string]*rate.Limiter{}, overflow: newLimiter()}
}

func newLimiter() *rate.Limiter { return rate.NewLimiter(rate.Every(Every), Burst) }

// Try returns the result of check, unless the client must wait first: then it does not call check, and says how long.
// Checks run one at a time, so that guesses sent together are all counted, and slow hashes take one core at most.
func (t *Throttle) Try(ctx context.Context, client string, check func() bool) (right bool, wait time.Duration) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return false, Every
	}
	now := t.now()
	limiter := t.limiterOf(client, now)
	if left := limiter.TokensAt(now); left < 1 {
		return false, max(time.Duration((1-left)*float64(Every)), time.Second)
	}
	if check() {
		return true, 0
	}
	limiter.AllowN(now, 1)
	if limiter != t.overflow {
		t.clients[client] = limiter
	}
	return false, 0
}

func (t *Throttle) limiterOf(client string, now time.Time) *rate.Limiter {
	if limiter, ok := t.clients[client]; ok {
		return limiter
	}
	if now.Sub(t.swept) >= Every {
		t.swept = now
		maps.DeleteFunc(t.clients, func(_ string, l *rate.Limiter) bool { return l.TokensAt(now) >= Burst })
	}
	if len(t.clients) >= maxClients {
		return t.overflow
	}
	return newLimiter()
}
