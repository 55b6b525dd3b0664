package gate

import (
	"time"

	"github.com/headroom/headroom/internal/policy"
)

// A ledger sets promises beside measurements. It has no lock and no clock.
//
// Memory that was promised and has been allocated is in both, and nothing tells whose an allocation is. A reservation
// is therefore counted in full for as long as it is held. Requests go by the evidence instead: what the live memory
// has grown since before the promises is taken to be theirs, and counted once.
type ledger struct {
	room              policy.Room
	allocated, cycles int64 // the runtime's counts at the measurement

	reserved, admitted int64 // promised to reservations, and to requests
	holders            int   // pieces of work in flight
	debt               debt

	// What may have been taken since the measurement.
	grown          int64 // allocated by Go
	released, kept tally

	base           int64 // the need that is not owed to a promise
	seen, credit   int64 // how much of the promises the last collection found, and how much of that is still held
	peak, lastPeak int64 // the most promised since that collection, and in the cycle before

	granted, ended int64 // running counts: of bytes, and of pieces of work
}

// A tally is a running count of bytes, and how far measurements have accounted for it. It may wrap around.
type tally struct{ total, accounted int64 }

func (t tally) pending() int64 { return t.total - t.accounted }

func (l *ledger) promised() int64 { return l.reserved + l.admitted }

func (l *ledger) mark() Mark { return Mark{kept: l.kept.total, released: l.released.total} }

func (l *ledger) update(mark Mark, m Measurement, now time.Duration) {
	collected := m.Go.Cycles != l.cycles
	l.debt.measured(m, collected, now)
	l.room, l.allocated, l.cycles, l.grown = m.Room, m.Go.Allocated, m.Go.Cycles, 0
	l.kept.accounted, l.released.accounted = mark.kept, mark.released

	need := m.Room.Need
	l.base = min(max(l.base, need-max(l.peak, l.lastPeak)), need)
	if collected {
		l.seen = min(need-l.base, l.promised())
		l.credit, l.peak, l.lastPeak = l.seen, l.promised(), l.peak
	}
}

func (l *ledger) glimpse(allocated int64, now time.Duration) {
	l.grown, l.released.accounted = max(allocated-l.allocated, 0), l.released.total
	l.debt.observe(allocated, now)
}

func (l *ledger) promise(into *int64, bytes int64) {
	*into += bytes
	l.granted += bytes
	l.peak = max(l.peak, l.promised())
}

func (l *ledger) giveBack(from *int64, bytes int64, until *tally) {
	*from -= bytes
	until.total += bytes
	l.credit = max(l.credit-bytes, 0)
	l.ended++
}

// A shortage is what keeps work from fitting.
type shortage int

const (
	fits       shortage = iota
	ofPromises          // only a release can help
	ofHeap              // a collection may
	ofUnused            // a collection may, if its memory goes back to the system
)

// negligible is the size under which work need not wait for other work.
const negligible = 64 << 10

// forReservation judges a reservation. With trust, what the last collection found of other reservations counts once.
func (l *ledger) forReservation(bytes int64, trust bool) shortage {
	if !l.room.Bounded {
		return fits
	}
	alone := l.nearlyIdle()
	if !alone && l.promised()+bytes > l.room.Capacity {
		return ofPromises
	}
	credit := min(l.credit, l.admitted)
	if trust {
		credit = l.credit
	}
	wanted := l.promised() - credit + bytes
	if short := l.inMemory(wanted, min(l.reserved+bytes, wanted)); short != fits {
		return short
	}
	if !alone && (l.room.Critical || wanted > l.room.Calm) {
		return ofHeap
	}
	return fits
}

// forRequest judges a request. Its memory is taken to be Go's, so it may count on the heap's free pages.
// Without doubt, requests of estimated cost are taken to need only what they have been seen to.
func (l *ledger) forRequest(cost Cost, doubt bool) shortage {
	if !l.room.Bounded {
		return fits
	}
	f := l.debt.forecast(l.room, l.admitted, doubt)
	likely, most := cost.Bytes, cost.Bytes
	if cost.AtLeast {
		likely, most = max(likely, f.next), max(most, 2*f.next)
	}
	if short := l.inMemory(max(l.promised()-l.credit, f.owed)+most, 0); short != fits {
		return short
	}
	calm := l.room.Calm
	if cost.Bytes <= negligible {
		calm += l.room.Capacity / 100 // large work leaves room for small
	}
	if l.room.Critical || l.holders > 0 && l.liveGrowth(f)+likely > calm {
		return ofHeap
	}
	return fits
}

// liveGrowth foretells by how much more the next collection will find alive than the last.
func (l *ledger) liveGrowth(f forecast) int64 {
	declared := l.promised() - l.seen
	estimated := min(f.growth, l.room.Fresh+l.grown+f.owed)
	if declared <= 0 && estimated <= 0 {
		return min(declared, estimated)
	}
	return max(declared, estimated)
}

// inMemory judges bytes that are yet to be taken, of which some may be taken outside Go's heap.
func (l *ledger) inMemory(bytes, anywhere int64) shortage {
	kept := l.kept.pending()
	switch {
	case anywhere+kept > l.room.Unused:
		return ofUnused
	case bytes+kept+l.released.pending()+l.grown > l.room.Heap:
		return ofHeap
	}
	return fits
}

// nearlyIdle reports that so little is promised that no release is worth waiting for. Work then gets on under any
// pressure, for as long as it really fits.
func (l *ledger) nearlyIdle() bool { return l.promised() <= l.room.Capacity/100 }

// hopeless reports whether bytes, which do not fit, would not even after every release.
func (l *ledger) hopeless(bytes int64) bool {
	return l.nearlyIdle() || bytes > l.room.Most+l.promised()
}
