package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/headroom/headroom/internal/kernel"
)

// A reading is a server at rest.
type reading struct {
	at          time.Duration // since its start
	live        int64         // the live heap
	resident    int64         // all that the kernel could not take back from the process
	goroutines  int64
	descriptors int64
}

// settling is how long a high reading has to come down. Go returns free pages slowly, and httpcompress keeps idle
// encoders for up to a minute, but a leak never goes.
const settling = 70 * time.Second

// probe measures a server that has no other load until the given time, and takes the least of each figure.
func (s *server) probe(ctx context.Context, chore func(), until time.Time) (reading, error) {
	began, least := time.Now(), unread
	for {
		r, err := s.read(ctx, chore)
		if err != nil {
			return r, err
		}
		least = least.lower(r)
		high := risen(s.readings, least)
		if time.Now().After(until) && (!high || s.stayedHigh || time.Since(began) > settling) {
			s.stayedHigh = high
			return least, nil
		}
		if err := sleep(ctx, time.Second); err != nil {
			return r, err
		}
	}
}

// read repeats chore until three collections have run: one that may have begun too early, and two to empty every
// sync.Pool. Then it hangs up, and looks.
func (s *server) read(ctx context.Context, chore func()) (reading, error) {
	s.last.client.CloseIdleConnections()
	first, err := s.awaitSample(ctx, "a sample", anySample)
	if err != nil {
		return reading{}, err
	}
	chores, stop := context.WithCancel(ctx)
	var working sync.WaitGroup
	working.Go(func() {
		for sleep(chores, 2*time.Millisecond) == nil {
			chore()
		}
	})
	_, err = s.awaitSample(ctx, "three collections", func(now sample) bool { return now.Cycles >= first.Cycles+3 })
	stop()
	working.Wait()
	if err != nil {
		return reading{}, err
	}
	s.last.client.CloseIdleConnections()
	now, err := s.awaitSample(ctx, "a sample", anySample)
	if err != nil {
		return reading{}, err
	}
	descriptors, err := kernel.System.Proc(s.last.pid).Descriptors()
	if err != nil {
		return reading{}, fmt.Errorf("%w; Docker must run on this machine", err)
	}
	return reading{now.Time, now.Live, now.Go + now.Native + now.Unsplit, now.Goroutines, int64(len(descriptors))}, nil
}

var unread = reading{0, math.MaxInt64, math.MaxInt64, math.MaxInt64, math.MaxInt64}

// lower returns the less of each figure, at the later's time.
func (r reading) lower(later reading) reading {
	return reading{
		later.at, min(r.live, later.live), min(r.resident, later.resident),
		min(r.goroutines, later.goroutines), min(r.descriptors, later.descriptors),
	}
}

// risen reports whether r has used up most of an allowance, over the first readings.
func risen(earlier []reading, r reading) bool {
	return len(earlier) > 0 && slices.ContainsFunc(gauges, func(g gauge) bool {
		return g.of(r)-g.median(earlier[:min(3, len(earlier))]) > g.allowed*3/4
	})
}

func (r reading) String() string {
	return fmt.Sprintf("live %.2f MiB, resident %.1f MiB, %d goroutines, %d descriptors",
		float64(r.live)/mib, float64(r.resident)/mib, r.goroutines, r.descriptors)
}
