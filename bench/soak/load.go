package main

import (
	"context"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// A stream is one kind of request, begun at a rate whatever the server does, up to a number at once.
type stream struct {
	rate, burstRate float64 // a second
	most            int
	send            func(ctx context.Context, random *rand.Rand, at level)
}

// A load runs streams at a level that can be changed.
type load struct {
	seed    uint64
	streams []stream

	mu       sync.Mutex
	level    level
	inFlight []int
	begun    []uint64
}

func newLoad(seed uint64, streams ...stream) *load {
	return &load{seed: seed, streams: streams, inFlight: make([]int, len(streams)), begun: make([]uint64, len(streams))}
}

// run returns once ctx and every request have ended.
func (l *load) run(ctx context.Context) {
	const tick = 20 * time.Millisecond
	var requests sync.WaitGroup
	defer requests.Wait()
	due := make([]float64, len(l.streams))
	for sleep(ctx, tick) == nil {
		l.mu.Lock()
		for i, s := range l.streams {
			rate := s.rate
			if l.level.burst {
				rate = s.burstRate
			}
			for due[i] += rate * l.level.pace * tick.Seconds(); due[i] >= 1; due[i]-- {
				if l.inFlight[i] < s.most {
					requests.Go(l.next(ctx, i))
				}
			}
		}
		l.mu.Unlock()
	}
}

// next returns a stream's next request, whose choices follow from the seed and its number. The caller holds mu.
func (l *load) next(ctx context.Context, i int) func() {
	l.inFlight[i]++
	l.begun[i]++
	random, at := rand.New(rand.NewPCG(l.seed, uint64(i+1)<<32|l.begun[i])), l.level
	return func() {
		l.streams[i].send(ctx, random, at)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.inFlight[i]--
	}
}

func (l *load) set(to level) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.level = to
}

// drain begins no more requests, and waits for those in flight.
func (l *load) drain(ctx context.Context) error {
	l.set(level{})
	return await(ctx, "the requests in flight", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return slices.Max(l.inFlight) == 0
	})
}

// noise is what files and segments are cut from, so that none has to be kept.
type noise []byte

func newNoise(seed uint64) noise {
	n := make(noise, 16*mib)
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	rand.NewChaCha8(key).Read(n) // which never fails
	return n
}

func (n noise) cut(random *rand.Rand, size int) []byte {
	return n[random.IntN(len(n)-size):][:size]
}

// between returns a duration from least to most.
func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}
