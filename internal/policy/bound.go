package policy

import (
	"time"

	"github.com/headroom/headroom/internal/bytesize"
)

const (
	reserveShare       = 0.05
	sharedReserveShare = 0.10 // the host's figure is an estimate, and its kernel needs cache to work at all
	maxSharedReserve   = 512 * bytesize.MiB

	// The heap needs a GC's time to shrink, so a rise of the memory outside Go is extrapolated, in bytes:
	// expected growth = riseFactor × (outside − its moving average over riseWindow − noise).
	riseFactor = 3
	riseWindow = 200 * time.Millisecond

	// Its peak is kept free for a while, since a child process or a burst of cgo is likely to come again.
	peakHold = 10 * time.Second
	peakFall = 10 * time.Second

	// The kernel kills at once, so a process that outlives this much time above a limit is not going to be killed.
	unenforcedAfter = 250 * time.Millisecond
	enforcedAgain   = 2 * time.Second
)

// A bound is one limit with the use that is held against it. Its limit is 0 if there is no such bound.
type bound struct {
	limit, use, reserve int64
	kind                LimitKind
	declared, ownUse    bool
	unenforced          bool
	pressure            Pressure
	stuck               bool
	critical            bool // and not only by hysteresis

	outside  int64 // use that is not Go's
	others   int64 // the part of outside that other processes hold, on a shared host
	need     int64 // use less Go's garbage
	expected int64 // by how much use may soon grow beside the heap's own churn
	rising   bool
	unsteady bool  // outside has lately been higher, or is rising
	hotCache int64 // page cache that is worth making room for
}

const (
	foundBound = iota
	declaredBound
	boundCount
)

// bounds are the limit that was found and the user's. Both hold.
type bounds [boundCount]bound

// boundState is what is remembered of one bound.
type boundState struct {
	kind          LimitKind
	seen          bool
	average, peak int64 // of outside
	sincePeak     time.Duration
	above, within streak
	unenforced    bool
	pressure      pressureState
}

func (t *tick) measureBounds(h heap) bounds {
	s := t.sample
	all := bounds{foundBound: {limit: s.Limit, use: s.Use, kind: s.Kind}, declaredBound: t.declaredBound()}
	if s.Kind == Shared {
		all[foundBound].others = max(s.Use-s.KernelUse-s.Own, 0)
	}
	for i := range all {
		b, state := &all[i], &t.bounds[i]
		if b.limit == 0 {
			*b, *state = bound{}, boundState{}
			continue
		}
		b.reserve = t.reserveUnder(*b)
		b.outside = max(b.use-s.GoResident, 0)
		b.need = min(b.outside+clamp(h.core()-h.untouched, 0, s.GoResident), b.use)
		state.expect(b, t.elapsed)
		b.expected += s.Demand.Owed
		state.checkEnforced(b, s.Swapped, t.elapsed)
	}
	all[foundBound].hotCache = t.cache.update(t.previous, s, all[foundBound], t.elapsed)
	return all
}

func (t *tick) declaredBound() bound {
	s, asked := t.sample, t.config.Limit
	b := bound{limit: clamp(asked.Of(s.Limit), 0, bytesize.Max), use: s.Own, declared: true, ownUse: true}
	if !asked.Set || s.Limit > 0 && b.limit > s.Limit {
		return bound{}
	}
	// A share of a container is a smaller container. A share of a host is this process's part of it.
	if asked.Share > 0 && s.Kind != Shared {
		b.use, b.ownUse = s.Use, false
	}
	return b
}

func (t *tick) reserveUnder(b bound) int64 {
	switch {
	case t.config.Reserve.Set:
		return clamp(t.config.Reserve.Of(b.limit), 0, b.limit/2)
	case b.kind == Shared:
		return min(share(b.limit, sharedReserveShare), maxSharedReserve)
	}
	return share(b.limit, reserveShare)
}

// expect fills in how much memory outside Go may soon grow.
func (m *boundState) expect(b *bound, elapsed time.Duration) {
	if !m.seen || m.kind != b.kind {
		*m = boundState{seen: true, kind: b.kind, average: b.outside}
	}
	m.average, m.peak = min(m.average, b.limit), min(m.peak, b.limit) // one absurd figure must not last for hours
	rise := b.outside - m.average
	m.average += share(rise, weight(elapsed, riseWindow))

	m.sincePeak = min(m.sincePeak+elapsed, time.Hour)
	if b.outside >= m.peak-b.noise() {
		m.sincePeak = 0
	} else if m.sincePeak > peakHold {
		m.peak -= share(m.peak-b.outside, weight(elapsed, peakFall))
	}
	m.peak = max(m.peak, b.outside)

	b.rising = rise > b.noise()
	b.expected = max(m.peak-b.outside, riseFactor*(rise-b.noise()))
	b.unsteady = b.expected > 4*b.noise()
}

// checkEnforced notices a limit that was passed with no harm, and takes it up again once it can be met.
// What is swapped out counts: the program has then outgrown RAM, and more collection only makes that slower.
func (m *boundState) checkEnforced(b *bound, swapped int64, elapsed time.Duration) {
	need := b.need + swapped
	m.above.update(b.kind == Kills && b.use+swapped > b.limit && need > b.threshold(Critical), elapsed)
	m.within.update(need < b.threshold(High), elapsed)
	m.unenforced = (m.unenforced || m.above.lasted(unenforcedAfter)) && !m.within.lasted(enforcedAgain)
	b.unenforced = m.unenforced
}

// noise is the least change of use that means something.
func (b bound) noise() int64 { return max(b.limit/200, bytesize.MiB) }

func (b bound) room() int64 { return b.limit - b.use }

// tightest picks the bound under more pressure, or else with less room. Near a tie it is the user's, so that the
// answer does not flicker.
func (all bounds) tightest() int {
	found, declared := all[foundBound], all[declaredBound]
	if declared.limit == 0 || found.pressure > declared.pressure {
		return foundBound
	}
	if found.limit == 0 || declared.pressure > found.pressure || declared.room() <= found.room()+found.reserve {
		return declaredBound
	}
	return foundBound
}
