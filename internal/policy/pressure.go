package policy

import (
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

// Pressure says how short memory is.
type Pressure int

// The levels of pressure.
const (
	Normal Pressure = iota
	High
	Critical
)

// thresholds say how far under the limit less the reserve each level begins. On a large host a share would be many
// GiB, which are no shortage, so there it is at most a size.
var thresholds = [...]struct {
	share  float64
	onHost int64
}{High: {0.15, bytesize.GiB}, Critical: {0.03, 256 * bytesize.MiB}}

const (
	// Hysteresis: a level is left only once need is as far under its threshold as Critical's is under the reserve, for this long.
	fallAfter = 250 * time.Millisecond

	// A level must show in two samples, since the kernel's figures are not read at one instant.
	riseAfter = time.Millisecond

	// StuckAfter is how long Critical pressure may last before the governor lifts the limit.
	StuckAfter   = 30 * time.Second
	unstuckAfter = 2 * time.Second
)

// pressureState is kept for each bound, so that lifting one does not lift the other.
type pressureState struct {
	level         Pressure
	higher, lower streak
	critical      time.Duration
	normal        streak
	stuck         bool
}

// judgePressure fills in each bound's pressure. A GC short of runway counts against the bound that limits it.
func (t *tick) judgePressure(all *bounds, h heap) (thrashing bool) {
	fromGC := t.gcPressure(h)
	for i := range all {
		b, m := &all[i], &t.bounds[i].pressure
		if b.limit == 0 {
			continue
		}
		raw := b.rawPressure(m.level)
		if i == t.binding {
			raw = max(raw, fromGC)
		}
		demand := t.sample.Demand
		starved := demand.Starved && i == all.tightest()
		stalled := i == foundBound && t.stall.lasted >= unstuckAfter
		if starved || stalled || b.need+demand.Wanted > t.ceiling(*b) {
			raw = max(raw, High) // caches can make the room
		}
		m.follow(raw, t.elapsed)
		m.stuck = m.stuck || starved || stalled && t.stall.stuck
		m.count(m.level == Critical && !t.gateMakesProgress(*b, fromGC), t.elapsed)
		b.pressure, b.stuck, b.critical = m.level, m.stuck, min(m.level, raw) == Critical
		if m.stuck { // a program that waits for Critical to end would otherwise wait for ever
			b.pressure = min(m.level, High)
		}
	}
	return fromGC == Critical
}

// gateMakesProgress reports Critical pressure under which the program makes progress, so that lifting the limit would kill
// it: the gate paces its work, it serves its requests, or the memory is held by work that the gate admitted.
func (t *tick) gateMakesProgress(b bound, fromGC Pressure) bool {
	d := t.sample.Demand
	return t.flow.gatedShare() >= 0.5 || fromGC != Critical && (d.Serving || d.Held > 0 && b.need-d.Held < b.threshold(High))
}

func (b bound) depth(level Pressure) int64 {
	depth := share(b.limit-b.reserve, thresholds[level].share)
	if b.kind == Shared {
		return min(depth, thresholds[level].onHost)
	}
	return depth
}

func (b bound) threshold(level Pressure) int64 { return b.limit - b.reserve - b.depth(level) }

// rawPressure returns the level before hysteresis. It goes by need rather than use, since garbage is no shortage.
func (b bound) rawPressure(current Pressure) Pressure {
	// Garbage kills too, where the collector is behind or is not ours to steer.
	if b.room() < min(b.reserve, share(b.limit, reserveShare))/4 {
		return Critical
	}
	for level := Critical; level > Normal; level-- {
		threshold := b.threshold(level)
		if current >= level {
			threshold -= b.depth(Critical)
		}
		if b.need >= threshold {
			return level
		}
	}
	return Normal
}

// gcPressure finds a memory limit, ours or the user's, that leaves the collector too little runway. CPU share
// alone would not do: a small heap can spend half its time collecting with any amount of memory free.
func (t *tick) gcPressure(h heap) Pressure {
	runway := h.runwayUnder(max(t.sample.Go.Settings.MemoryLimit, t.steadyLimit))
	cpuShare := t.activity.collectorShare
	switch {
	case runway >= h.baseRunway():
		return Normal
	case runway < h.live/16 && cpuShare >= 0.4:
		return Critical
	case runway < h.live/4 && cpuShare >= 0.3:
		return High
	}
	return Normal
}

// follow moves the level once a change has lasted.
func (m *pressureState) follow(raw Pressure, elapsed time.Duration) {
	m.higher.update(raw > m.level, elapsed)
	m.lower.update(raw < m.level, elapsed)
	if m.higher.lasted(riseAfter) || m.lower.lasted(fallAfter) {
		m.level, m.higher, m.lower = raw, streak{}, streak{}
	}
}

// count adds up the time in trouble. Other time counts back, so brief relief does not start the count again.
func (m *pressureState) count(trouble bool, elapsed time.Duration) {
	// A long gap means that the process was stopped or the machine asleep, which is no time spent trying.
	elapsed = min(elapsed, 2*maxWait)
	if trouble {
		m.critical = min(m.critical+elapsed, StuckAfter)
	} else {
		m.critical = max(m.critical-elapsed, 0)
	}
	m.stuck = m.stuck || m.critical >= StuckAfter
	if m.normal.update(m.level == Normal, elapsed); m.normal.lasted(unstuckAfter) {
		m.critical, m.stuck = 0, false
	}
}
