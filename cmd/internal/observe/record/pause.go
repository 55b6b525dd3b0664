package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/cmd/internal/inspect/memory"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/recording"
)

const (
	// There are at most maxPauses in a row, and then one each pauseEvery.
	maxPauses  = 3
	pauseEvery = 10 * time.Minute

	// leastRoom is what must be free for a pause to yield anything.
	leastRoom = 4 * bytesize.MiB

	// fastestGrowth is about how many bytes a second a program can touch for the first time.
	fastestGrowth = 3 * bytesize.GiB
	// reaction is how long a busy machine may take to see a burst and to stop every thread.
	reaction = 25 * time.Millisecond
)

// longestPause is when a pause ends, whatever its capture is doing. Most take a small part of it. The first has time
// for a large executable or a busy machine.
func longestPause(use int64, first bool) time.Duration {
	longest := time.Duration(2 * float64(time.Second) * float64(use) / bytesize.GiB)
	if first {
		return max(longest, time.Second)
	}
	return max(longest, 4*reaction)
}

// pauseState is what a capture and the goroutine that pauses know of each other.
type pauseState struct {
	wake      chan struct{}                           // nil if there are no pauses
	available atomic.Bool                             // one could be made for a capture, and another for evidence
	refused   atomic.Bool                             // by the system
	guarding  atomic.Bool                             // a capture counts on one
	before    atomic.Pointer[room]                    // as it was at the start of the capture that runs, if one does
	cancel    atomic.Pointer[context.CancelCauseFunc] // ends the capture that is taken while the program runs
}

// guard reports whether the program will be paused if it grows while a capture holds memory.
func (p *pauseState) guard() bool {
	if !p.available.Load() {
		return false
	}
	p.guarding.Store(true)
	wake(p.wake)
	return true
}

// A pausePolicy says when to pause. It has no clock of its own.
type pausePolicy struct {
	at      time.Duration
	use     int64
	rate    float64 // of growth lately, in bytes a second
	above   int64   // the need up to which the last pause has told all
	nextDue time.Duration
}

func (p *pausePolicy) observe(now time.Duration, use int64) {
	if gap := (now - p.at).Seconds(); gap > 0 && p.at > 0 {
		// An exponential moving average, over about the time to react.
		p.rate += (float64(use-p.use)/gap - p.rate) * min(gap/reaction.Seconds(), 1)
	}
	p.at, p.use = now, use
}

// zone widens with the rate of growth.
func (p *pausePolicy) zone(limit int64) int64 {
	return min(nearZone(limit)+int64(max(p.rate, 0)*reaction.Seconds()), limit/10*3)
}

func (p *pausePolicy) fillsWithin(d time.Duration, limit int64) bool {
	return p.rate*d.Seconds() > float64(limit-p.use)
}

// due reports whether evidence is worth a pause. After one, the need must take half of what was left then, or go well
// away from the limit, so a program that stays near it has no more.
func (p *pausePolicy) due(need, limit int64) bool {
	p.above = min(p.above, need+limit/4)
	return need >= limit-p.zone(limit) && need > p.above
}

func (p *pausePolicy) told(need, limit int64) { p.above = need + max((limit-need)/2, limit/25) }

// endangers reports whether a capture may cause a kill before it has given its memory back by itself.
func (p *pausePolicy) endangers(m room, taken int64) bool {
	return taken > bytesize.MiB && m.own > ownShare(m.limit) && m.free-min(m.cache, allCode) < p.zone(m.limit)-nearZone(m.limit)/3*2
}

// has and spend are a rate limiter: the generic cell rate algorithm.
func (p *pausePolicy) has(pauses time.Duration) bool {
	return p.nextDue-p.at <= (maxPauses-pauses)*pauseEvery
}

func (p *pausePolicy) spend() { p.nextDue = max(p.nextDue, p.at) + pauseEvery }

// wait returns how long the fastest burst would take to come near the limit.
func (p *pausePolicy) wait(limit int64) time.Duration {
	free := limit - p.use
	if p.fillsWithin(10*reaction, limit) {
		return time.Millisecond
	}
	wait := time.Duration(float64(max(free-nearZone(limit), free/4)) / fastestGrowth * float64(time.Second))
	return min(max(wait, 5*time.Millisecond), time.Second)
}

// pauseNearKills looks at the program between samples, and pauses it for evidence when a kill is moments away.
func (r *run) pauseNearKills() {
	in := r.inspection
	defer in.pause.refused.Store(true)
	defer in.pause.available.Store(false)
	var policy pausePolicy
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-r.ctx.Done():
			return
		case <-in.pause.wake:
		case <-timer.C:
		}
		g := in.gauge.Load()
		if g == nil || !g.kills {
			timer.Reset(time.Second)
			continue
		}
		// The program's standing leaves out what a capture holds.
		s, guarding, own := g.now(), in.pause.guarding.Load(), in.self.Anonymous()
		before := cmp.Or(in.pause.before.Load(), &room{own: own})
		calm := min(before.own, own)
		s.Others = max(s.Others-g.self, 0) + min(calm, s.Others)
		need := s.Use()
		policy.observe(r.now(), need)
		if need >= s.Limit-policy.zone(s.Limit) {
			need = g.needOf(s, policy.fillsWithin(4*reaction, s.Limit))
		}
		free := s.Limit - s.Use() - pinned(s.KernelCache, s.Limit)
		forEvidence := policy.due(need, s.Limit) && free >= leastRoom
		endangered := guarding && policy.endangers(room{limit: s.Limit, free: free - (own - calm), own: own, cache: before.cache}, own-calm)
		if (forEvidence || endangered) && policy.has(1) {
			longest := longestPause(s.Use(), !forEvidence || policy.above < s.Limit-policy.zone(s.Limit))
			if policy.spend(); forEvidence {
				policy.told(need, s.Limit)
			}
			in.pause.available.Store(policy.has(2))
			if err := r.pause(g, s.Use(), longest, forEvidence); errors.Is(err, os.ErrDeadlineExceeded) {
				r.event("skipped", "a pause: %v", err)
			} else if err != nil {
				r.event("skipped", "all pauses for evidence: %v", err)
				return
			}
			policy.at = r.now() // so that the pause is not taken for calm
		}
		in.pause.available.Store(policy.has(2))
		switch {
		case guarding:
			timer.Reset(time.Millisecond)
		case policy.has(1):
			timer.Reset(policy.wait(s.Limit))
		default:
			timer.Reset(time.Second)
		}
	}
}

// pause holds the program until the capture that runs has given way, and then for one of its own if forEvidence is set.
// The program goes on after longest in any case, and the kernel resumes it if this process dies.
func (r *run) pause(g *gauge, use int64, longest time.Duration, forEvidence bool) error {
	in := r.inspection
	if g.subject.statm.Anonymous() == 0 { // it has ended, and its PID may soon be another's
		return nil
	}
	began, release := r.now(), supervise.HoldWaits()
	// A capture needs some time to give its memory back.
	ctx, cancel := context.WithTimeoutCause(r.ctx, longest/8*7, errTooLong)
	defer cancel()
	pause, err := memory.Stop(g.subject.PID(), longest)
	if err != nil {
		if release(); g.subject.statm.Anonymous() == 0 {
			return nil
		}
		return err
	}
	go func() {
		<-pause.Ended()
		release()
	}()
	defer func() {
		length, _ := pause.Resume()
		r.notePause(began, length, use, forEvidence)
	}()
	in.wanted.Store(0)
	if giveWay := in.pause.cancel.Load(); giveWay != nil {
		(*giveWay)(errGaveWay)
	}
	in.whileCapturing(ctx, func() {
		if forEvidence {
			r.capture(ctx, g, everything|lastPart, pause.Registers)
		}
	})
	return nil
}

func (r *run) notePause(at, length time.Duration, use int64, forEvidence bool) {
	why := "while a capture gave its memory back"
	if forEvidence {
		why = "for evidence"
	}
	text := fmt.Sprintf("paused for %v %s, with %s in use", length.Round(time.Millisecond), why, bytesize.Format(use))
	r.journal.add(&recording.Event{Time: at, Kind: "pause", Text: text})
	r.pauses.Add(1)
	r.paused.Add(int64(length))
}
