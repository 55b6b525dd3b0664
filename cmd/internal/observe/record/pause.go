package record

import (
	"fmt"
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

	// fastestGrowth is about how many bytes a second a program can touch for the first time.
	fastestGrowth = 3 * bytesize.GiB
	// reaction is how long a busy machine may take to see a burst and to stop every thread.
	reaction = 25 * time.Millisecond
)

// longestPause bounds a capture under a pause. Most take a small part of it.
func longestPause(use int64) time.Duration {
	return max(time.Second, time.Duration(2*float64(time.Second)*float64(use)/bytesize.GiB))
}

// pauseState is what a capture and the goroutine that pauses know of each other.
type pauseState struct {
	wake      chan struct{} // nil if there are no pauses
	available atomic.Bool   // one could be made now
	refused   atomic.Bool   // by the system
	guarding  atomic.Bool   // a capture counts on one
	until     atomic.Pointer[time.Time]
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

// holds reports whether the program is paused for evidence.
func (p *pauseState) holds() (paused, overdue bool) {
	until := p.until.Load()
	return until != nil, until != nil && time.Now().After(*until)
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

// due reports whether evidence is worth a pause. A program that stays near its limit has one, and no more until it has
// been well away from it.
func (p *pausePolicy) due(need, limit int64) bool {
	p.above = min(p.above, need+limit/4)
	return need >= limit-p.zone(limit) && need > p.above
}

// available and spend are a rate limiter: the generic cell rate algorithm.
func (p *pausePolicy) available() bool { return p.nextDue-p.at <= (maxPauses-1)*pauseEvery }

func (p *pausePolicy) spend(above int64) {
	p.nextDue, p.above = max(p.nextDue, p.at)+pauseEvery, max(p.above, above)
}

// wait returns how long the fastest burst would take to come near the limit.
func (p *pausePolicy) wait(limit int64) time.Duration {
	free := limit - p.use
	if p.rate > 0 && float64(free)/p.rate < 0.25 {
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
		s, guarding := g.now(), in.pause.guarding.Load()
		need := s.Use()
		policy.observe(r.now(), need)
		if need >= s.Limit-policy.zone(s.Limit) {
			need = g.needOf(s)
		}
		in.pause.available.Store(policy.available())
		forEvidence := policy.due(need, s.Limit) && policy.available()
		if forEvidence || guarding && policy.available() && s.Limit-s.Use()-(in.self.Anonymous()-g.self) < nearZone(s.Limit)/3 {
			if forEvidence {
				policy.spend(need + s.Limit/5)
			} else {
				policy.spend(0)
			}
			in.pause.available.Store(policy.available())
			if err := r.pause(g, s.Use(), forEvidence); err != nil {
				r.event("skipped", "all pauses for evidence: %v", err)
				return
			}
			policy.at = 0 // so that the pause is not taken for calm
		}
		switch {
		case guarding:
			timer.Reset(time.Millisecond)
		case policy.available():
			timer.Reset(policy.wait(s.Limit))
		default:
			timer.Reset(time.Second)
		}
	}
}

// pause holds the program until the capture that runs has ended, and then for one of its own if forEvidence is set.
// The kernel resumes the program if this process dies.
func (r *run) pause(g *gauge, use int64, forEvidence bool) error {
	in := r.inspection
	if g.subject.statm.Anonymous() == 0 { // it has ended, and its PID may soon be another's
		return nil
	}
	defer supervise.HoldWaits()()
	began, until := r.now(), time.Now().Add(longestPause(use))
	pause, err := memory.Stop(g.subject.PID(), longestPause(use)+diskTimeout)
	if err != nil {
		if g.subject.statm.Anonymous() == 0 {
			return nil
		}
		return err
	}
	if forEvidence {
		in.pause.until.Store(&until)
	}
	in.whileCapturing(func() {
		defer func() {
			in.pause.until.Store(nil)
			length, _ := pause.Resume()
			r.notePause(began, length, use, forEvidence)
		}()
		if forEvidence {
			in.wanted.Store(0)
			r.capture(g, everything|lastPart, pause.Registers)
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
	r.pauses, r.paused = r.pauses+1, r.paused+length
}
