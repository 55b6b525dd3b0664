package measure

import (
	"time"
	"unsafe"

	"github.com/headroom/headroom/internal/bytesize"
)

// probeDutyRatio keeps the walks of the heap's page tables under 0.5% of a core.
const probeDutyRatio = 200

// A NativeEstimate follows a process's anonymous memory outside Go: cgo and mmap.
//
// The excess of resident memory over what Go has mapped is that memory less Go's untouched pages, so one can hide the
// other. Only smaps tells them apart, and it is slow. So it is read when the excess moves in a way that could be
// either; in between, a rise is taken to be native memory and a fall to be untouched pages, which is the safe side.
type NativeEstimate struct {
	native, excess int64 // when they were last certain
	mapped         int64 // at the last sample
	fell           bool  // the excess was then under what is certain
	nextProbe      time.Duration
	started        bool
}

// Update returns that memory, given all that is resident and what Go has mapped. probe measures it, or returns 0.
func (e *NativeEstimate) Update(resident, mapped int64, now time.Duration, probe func(resident int64) int64) int64 {
	excess := resident - mapped
	noise := max(resident/32, 4*bytesize.MiB)
	moved, untouched := excess-e.excess, e.native-e.excess
	mayHide := untouched > noise || e.fell || e.started && mapped-e.mapped > noise
	switch {
	case moved > noise && !mayHide:
		e.native, e.excess = e.native+moved, excess
	case (moved > noise || moved < -noise) && e.started && now >= e.nextProbe:
		began := time.Now()
		e.native, e.excess = max(probe(resident), excess, 0), excess
		e.nextProbe = now + probeDutyRatio*time.Since(began)
	}
	e.mapped, e.fell = mapped, excess-e.excess < -noise
	e.started = true // the first sample delays the program's start, so it never probes
	return min(e.native+max(excess-e.excess, 0), resident)
}

// probe returns the resident memory outside Go's mappings, or 0 if it cannot tell.
func (s *Sampler) probe(resident int64) int64 {
	if s.smaps == nil {
		return 0
	}
	// The heap's arenas are one run of addresses, which holds every object, s.runtime among them.
	arenas := s.smaps.AnonymousAround(uint64(uintptr(unsafe.Pointer(s.runtime))))
	after, err := s.status.Status()
	if arenas == 0 || err != nil {
		return 0
	}
	return min(resident, after.Anonymous) - arenas - s.runtime.besideArenas()
}
