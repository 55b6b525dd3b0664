package policy

import "github.com/headroom/headroom/internal/bytesize"

const (
	// The default reserve takes at most this share of what is left beside the live heap. A margin that pushes the
	// collector into thrash protects nothing.
	reserveOfSlack = 0.4

	// cacheCPUShare is the most that collection may cost for the sake of files. It bounds the waste where they will
	// never fit.
	cacheCPUShare = 0.10
)

// chooseMemoryLimit returns GOMEMLIMIT: the least that any bound allows.
func (t *tick) chooseMemoryLimit(all bounds, h heap) int64 {
	t.steadyLimit, t.binding = 0, all.tightest()
	if t.sample.UsersMemoryLimit {
		return t.sample.Go.Settings.MemoryLimit
	}
	wanted, noise := int64(NoMemoryLimit), int64(0)
	for i, b := range all {
		if b.limit == 0 {
			continue
		}
		allowed, steadyLimit := t.allowedBy(b, h)
		if b.stuck || b.unenforced {
			if !t.collectsByLimitAlone() {
				continue
			}
			allowed = max(allowed, h.floorFor(h.baseRunway()))
		}
		if allowed < wanted {
			wanted, noise = allowed, min(b.noise(), h.runwayUnder(allowed)/16)
			t.steadyLimit, t.binding = steadyLimit, i
		}
	}
	// A deadband: the setting stays while it is near enough, and the band is wider on the safe side.
	if current := t.decision.Settings.MemoryLimit; current <= wanted+noise && current >= wanted-2*noise {
		return current
	}
	return wanted
}

// collectsByLimitAlone reports GOGC=off, under which a lifted limit would mean no collection ever again.
func (t *tick) collectsByLimitAlone() bool {
	return t.sample.UsersGCPercent && t.sample.Go.Settings.GCPercent < 0
}

// allowedBy returns the GOMEMLIMIT that one bound allows, and the same without lateGCMargin. Before
// the floors, in bytes: limit − reserve − memory outside Go − its expected growth − hot page cache − the GC's overshoot.
func (t *tick) allowedBy(b bound, h heap) (allowed, steadyLimit int64) {
	if t.gateBoundsHeap(b) {
		allowed = h.floorFor(max(t.ceiling(b)-b.outside-h.core(), 0))
		return allowed, allowed
	}
	reserve := b.reserve
	if !t.config.Reserve.Set {
		slack := b.limit - b.need
		if t.sample.Go.StopsTheWorld { // the heap then never passes its goal, which is under the limit
			slack /= 2
		}
		reserve = clamp(share(slack, reserveOfSlack), 0, reserve)
		reserve = max(reserve, reserve/2+t.overshoot(b.limit-b.outside))
	}
	fits := b.limit - reserve - b.outside

	floor := max(h.core()+pacerHeadroom, bytesize.MiB)
	if b.kind == Shared {
		// A quarter more than twice the live heap, which is known only as of the last collection.
		floor = max(floor, min(h.floorFor(h.runwayAt(DefaultGCPercent+25)), fits+b.others))
	}
	short := h.floorFor(h.shortRunway(b.limit))
	floorAtCost := func(cpuShare float64) int64 {
		return max(short, h.floorFor(min(t.activity.runwayFor(cpuShare), h.baseRunway())))
	}

	// Pages that were never touched cost nothing, but may be touched at any moment. So the heap counts on their room
	// only as far as it must.
	fits = max(fits, min(fits+h.untouched, short), min(fits+h.dormant, floorAtCost(spendCPUShare)))
	fits = deduct(fits, t.growthMargin(h, fits), short)

	steadyLimit = deduct(deduct(fits, b.expected, short), b.hotCache, floorAtCost(cacheCPUShare))
	return max(min(steadyLimit, fits-t.lateGCMargin(b, h, fits)), floor), max(steadyLimit, floor)
}

// deduct subtracts claim from allowed, but does not go under floor for it.
func deduct(allowed, claim, floor int64) int64 { return max(allowed-claim, min(allowed, floor)) }
