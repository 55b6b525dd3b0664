package probe

import (
	"time"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
)

// A dutyCycle is a token bucket of time: it holds an expensive reading to 1/ratio of the time, and allows a burst.
type dutyCycle struct {
	ratio time.Duration // of waiting to working
	burst time.Duration // the most waiting that can be saved up
	next  time.Time
	cost  time.Duration // of the last reading
}

func (r *dutyCycle) allows() bool { return !time.Now().Before(r.next) }

func (r *dutyCycle) spend(began time.Time) {
	if oldest := began.Add(-r.burst); r.next.Before(oldest) {
		r.next = oldest
	}
	// One slow reading is more likely our losing the CPU, as a throttled container does, than an expensive one.
	cost := time.Since(began)
	r.next, r.cost = r.next.Add(r.ratio*min(cost, r.cost)), cost
}

// A split tells Go's part of a process's anonymous memory from that of cgo and mmap. Only smaps can, for which the kernel
// walks the page tables, so it is read when the memory has moved, and between readings a change goes as the last did.
type split struct {
	walks             dutyCycle
	walked            time.Time
	isGo              bool
	anonymous, native int64   // at the last walk
	highest           int64   // at any walk
	nativeShare       float64 // of the last change
}

func newSplit() split { return split{walks: dutyCycle{ratio: 100, burst: 10 * time.Second}} }

// update returns the native part of anonymous, if the process is known to be Go.
func (s *split) update(proc kernel.Proc, anonymous int64) (native int64, isGo bool) {
	moved := max(anonymous-s.anonymous, s.anonymous-anonymous) > max(anonymous/64, bytesize.MiB)
	stale := time.Since(s.walked) > 10*time.Second || !s.isGo && time.Since(s.walked) > time.Second
	// A verdict rests on the climb to a new high, which cannot come often.
	climbed := anonymous > s.highest+max(s.highest/8, 4*bytesize.MiB)
	if climbed || (moved || stale) && s.walks.allows() {
		s.walked, s.highest = time.Now(), max(s.highest, anonymous)
		s.walk(proc, anonymous)
		s.walks.spend(s.walked)
	}
	native = s.native + int64(s.nativeShare*float64(anonymous-s.anonymous))
	return min(max(native, 0), anonymous), s.isGo
}

func (s *split) walk(proc kernel.Proc, before int64) {
	a, err := readArenas(proc, "smaps")
	if err != nil || !a.found || a.resident+a.others < before-before/8 {
		// A process that dies during the walk shows a part of its mappings, so what is known stays.
		if !s.isGo {
			s.anonymous = a.others
		}
		return
	}
	anonymous, native := a.resident+a.others, a.native()
	if change := anonymous - s.anonymous; s.isGo && max(change, -change) > bytesize.MiB {
		s.nativeShare = min(max(float64(native-s.native)/float64(change), 0), 1)
	}
	s.isGo, s.anonymous, s.native = true, anonymous, native
}
