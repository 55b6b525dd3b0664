package policy

import "time"

// Pressure says how short memory is.
type Pressure int

// The levels of pressure.
const (
	Normal Pressure = iota
	High
	Critical
)

// thresholds are the shares of the limit less the reserve at which need means each level.
var thresholds = [...]float64{High: 0.85, Critical: 0.97}

const (
	// A level is left only once need is this share of the limit under its threshold, and has stayed there.
	easeShare = 0.03
	easeAfter = 250 * time.Millisecond

	// A level must show in two samples, since the kernel's figures are not read at one instant.
	riseAfter = time.Millisecond

	// StuckAfter is how long Critical pressure may last before the governor gives way.
	StuckAfter   = 30 * time.Second
	unstuckAfter = 2 * time.Second
)

type pressureMemory struct {
	higher, lower streak
	critical      time.Duration
	normal        streak
}

func (b bound) threshold(level Pressure) int64 { return share(b.limit-b.reserve, thresholds[level]) }

// judgePressure goes by need rather than use, since a heap that fills its room with garbage is in no trouble.
func (t *tick) judgePressure(all bounds, h heap) (level Pressure, thrashing bool) {
	current := t.decision.Pressure
	strain := t.collectorStrain(h)
	level = strain
	for _, b := range all {
		if b.limit > 0 {
			level = max(level, b.pressure(current))
		}
	}
	m := &t.pressure
	m.higher.update(level > current, t.elapsed)
	m.lower.update(level < current, t.elapsed)
	if !m.higher.lasted(riseAfter) && !m.lower.lasted(easeAfter) {
		return current, strain == Critical
	}
	m.higher, m.lower = streak{}, streak{}
	return level, strain == Critical
}

func (b bound) pressure(current Pressure) Pressure {
	// Garbage kills too, where the collector is behind or is not ours to steer.
	if b.room() < min(b.reserve, share(b.limit, reserveShare))/4 {
		return Critical
	}
	for level := Critical; level > Normal; level-- {
		threshold := b.threshold(level)
		if current >= level {
			threshold -= share(b.limit, easeShare)
		}
		if b.need >= threshold {
			return level
		}
	}
	return Normal
}

// collectorStrain finds a memory limit, ours or the user's, that leaves the collector too little runway. CPU share
// alone would not do: a small heap can spend half its time collecting with any amount of memory free.
func (t *tick) collectorStrain(h heap) Pressure {
	runway := h.runwayUnder(max(t.sample.Go.Settings.MemoryLimit, t.unbraked))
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

// judgeStuck counts time at Critical. Time at High counts back, so brief relief does not start the count again.
func (t *tick) judgeStuck(level Pressure) bool {
	m := &t.pressure
	// A long gap means that the process was stopped or the machine asleep, which is no time spent trying.
	elapsed := min(t.elapsed, 5*time.Second)
	if level == Critical && t.decision.Pressure == Critical {
		m.critical = min(m.critical+elapsed, StuckAfter)
	} else if level != Critical {
		m.critical = max(m.critical-elapsed, 0)
	}
	if m.normal.update(level == Normal, elapsed); m.normal.lasted(unstuckAfter) {
		m.critical = 0
		return false
	}
	return t.decision.Stuck || m.critical >= StuckAfter
}
