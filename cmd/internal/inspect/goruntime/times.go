package goruntime

import "time"

// Times are how the processors were used, up to the last collection. They go by the clock, so they include any wait for
// the CPU. One that is unknown is 0.
type Times struct {
	Collector time.Duration // /cpu/classes/gc/total:cpu-seconds
	IdleMark  time.Duration // the part of that which held up nothing; in Go 1.19, an estimate
	Program   time.Duration // /cpu/classes/user:cpu-seconds, from Go 1.20
}

// A clock is where the times are, and what they last were.
type clock struct {
	Times
	stats   uint64 // work.cpuStats
	started int64  // runtimeInitTime; -1 if it was not found
}

// The words of cpuStats, which has no type descriptor.
const statAssist, statDedicated, statIdleMark, statPause, statGC, statScavenge, statIdle, statUser, statTotal = 0, 1, 2, 3, 4, 7, 8, 9, 10

// times is given the marking time of the present or last collection: on idle processors, and on the others.
func (r *Runtime) times(f Figures, idle, busy int64) Times {
	c := &r.counters.clock
	switch {
	case r.Minor < 20:
		total := time.Duration(f.GCCPUFraction * float64(f.Processors) * float64(r.ageAtLastCollection()))
		if added := total - (c.Collector - c.IdleMark); added > 0 {
			idleMark := time.Duration(float64(added) * min(float64(max(idle, 0))/float64(max(busy, 1)), 3))
			c.Collector, c.IdleMark = c.Collector+added+idleMark, c.IdleMark+idleMark
		}
	case c.stats != 0:
		r.readCPUStats(c.stats)
	default:
		for _, addr := range r.variables("gcMarkTermination") {
			if r.readCPUStats(addr) {
				c.stats = addr
			}
		}
	}
	return c.Times
}

// readCPUStats knows them by their sums, which also fail while they are being updated.
func (r *Runtime) readCPUStats(addr uint64) bool {
	raw := r.read(addr, (statTotal+1)*8)
	at := func(i int) time.Duration { return time.Duration(raw.Word(i)) }
	// The pause that starts a collection is not in the total until that ends.
	ahead := at(statGC) + at(statScavenge) + at(statIdle) + at(statUser) - at(statTotal)
	valid := at(statPause) > 0 && at(statGC) == at(statAssist)+at(statDedicated)+at(statIdleMark)+at(statPause) &&
		ahead >= 0 && ahead < at(statPause)
	if valid {
		r.counters.clock.Times = Times{at(statGC), at(statIdleMark), at(statUser)}
	}
	return valid
}

// ageAtLastCollection returns how long the runtime had run by then, or 0 if unknown. The time of its start is the one
// reading of the clock that both main and the line of gctrace use.
func (r *Runtime) ageAtLastCollection() int64 {
	c := &r.counters.clock
	ended := int64(r.word(r.counters.stats + statsNanotime))
	if c.started == 0 {
		c.started = -1
		for _, addr := range r.variables("main") {
			if r.NoPtrBSS.Has(addr) && addr%8 == 0 && hasAll(r.variables("gcMarkTermination"), addr) {
				if value := int64(r.word(addr)); value > c.started && value > 1e6 && value < ended {
					c.started = value
				}
			}
		}
	}
	if c.started < 0 {
		return 0
	}
	return max(ended-c.started, 0)
}
