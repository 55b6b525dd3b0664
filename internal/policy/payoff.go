package policy

import (
	"cmp"
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

// The runtime's figures promise a saving that a program does not always get, since a larger heap costs cache misses.
// So a raised GOGC is put to an A/B test: now and then it goes back to the default for a moment, and the process's CPU
// time for each byte allocated is compared.
const (
	// A control lasts this long, and this many collections.
	controlTime   = 150 * time.Millisecond
	controlCycles = 3

	// The time between controls grows fourfold while the raise wins, so that they soon cost next to nothing.
	// A short job meets none, and a loss is checked again soon.
	firstTrial, longestTrial = 2 * time.Second, 5 * time.Minute
	retrial                  = 750 * time.Millisecond

	// The raise wins by this share of CPU. It is withdrawn after so many losses in a row, since one may be a change of work.
	winningMargin = 0.02
	maxLosses     = 3

	// It is tried again after a pause, which doubles while it goes on losing.
	firstPause, longestPause = 30 * time.Second, 10 * time.Minute
)

// A costWindow sums the work done under one setting. It begins after a collection, which settles the heap.
type costWindow struct {
	settled           bool
	length, cpu       time.Duration
	allocated, cycles int64
}

func (w *costWindow) add(previous, now Sample, elapsed time.Duration) {
	cycles := increase(previous.Go.Cycles, now.Go.Cycles)
	if w.settled {
		w.length, w.cpu = min(w.length+elapsed, time.Hour), min(w.cpu+since(previous.CPU, now.CPU), 1000*time.Hour)
		w.allocated = min(w.allocated+increase(previous.Go.Allocated, now.Go.Allocated), bytesize.Max)
		w.cycles = min(w.cycles+cycles, controlCycles)
	}
	w.settled = w.settled || cycles > 0
}

// cost returns CPU seconds for each byte allocated.
func (w costWindow) cost() float64 { return w.cpu.Seconds() / float64(max(w.allocated, 1)) }

type payoffState struct {
	raised, control  costWindow
	inControl        bool
	losses           int
	trial            time.Duration // of the raise, before the next control
	pause, pauseLeft time.Duration
}

// update reports whether GOGC may be raised now.
func (p *payoffState) update(previous, now Sample, elapsed time.Duration) bool {
	switch {
	case p.pauseLeft > 0:
		p.pauseLeft -= elapsed
	case p.inControl:
		if p.control.add(previous, now, elapsed); p.control.length >= controlTime && p.control.cycles >= controlCycles {
			p.judge()
		}
	case now.Go.Settings.GCPercent > DefaultGCPercent && now.CPU > 0:
		p.raised.add(previous, now, elapsed)
		p.inControl = p.raised.length >= cmp.Or(p.trial, firstTrial) && p.raised.cycles > 0
	}
	return p.pauseLeft <= 0 && !p.inControl
}

func (p *payoffState) judge() {
	switch won := p.raised.cost() <= (1-winningMargin)*p.control.cost(); {
	case won:
		*p = payoffState{trial: min(4*max(p.trial, firstTrial), longestTrial)}
	case p.losses+1 < maxLosses:
		*p = payoffState{losses: p.losses + 1, trial: retrial, pause: p.pause}
	default:
		pause := clamp(2*p.pause, firstPause, longestPause)
		*p = payoffState{losses: p.losses, trial: retrial, pause: pause, pauseLeft: pause}
	}
}
