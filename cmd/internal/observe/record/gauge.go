package record

import (
	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/internal/recording"
)

// A gauge is the last sample, from which the present can be told in some microseconds. It does not change.
type gauge struct {
	subject  *subject
	sample   recording.Sample
	self     int64 // what this process held then
	survival survival
	kills    bool // the sample's limit does
}

// now brings the kernel's figures up to date, as far as the subject has moved them.
func (g *gauge) now() recording.Sample {
	s := g.sample
	s.Go, s.Unsplit = max(g.subject.statm.Anonymous()-s.Native, 0), 0
	return s
}

// needOf returns how much of a sample's use no collection will free, as far as can be told before the next one.
// It guesses what has survived since the last only in a burst, which leaves no time to wait and see.
func (g *gauge) needOf(s recording.Sample, burst bool) int64 {
	s = probe.Merge(s, g.subject.Sample())
	s.Go, s.Native = min(s.Go, s.Mapped), s.Native+max(s.Go-s.Mapped, 0)
	if survival := g.survival; burst {
		survival.update(s)
		s.Live = survival.live(s)
	}
	s.Stacks = max(s.Stacks, s.Go-g.subject.HeapPages()) // the runtime's own tables stay too
	return s.Need()
}

// survival follows what share of new objects outlived the last collection. In a burst the live heap is out of date, and
// this tells it from a heap that is only full of garbage.
type survival struct {
	last recording.Sample // the first after a collection
	dies float64          // of 1
}

func (v *survival) update(s recording.Sample) {
	if s.Cycles == v.last.Cycles {
		return
	}
	// Doubled, since a burst may have begun half-way through the cycle.
	v.dies = 1 - min(max(2*float64(s.Live-v.last.Live)/float64(max(s.Allocated-v.last.Allocated, 1)), 0), 1)
	v.last = s
}

// live estimates the live heap.
func (v *survival) live(s recording.Sample) int64 {
	return s.Heap - int64(v.dies*float64(max(s.Heap-s.Live, 0)))
}
