package gate

import (
	"time"

	"github.com/headroom/headroom/internal/policy"
	"github.com/headroom/headroom/internal/routecost"
)

// A ledger sets promises beside measurements. It has no lock and no clock.
//
// Memory that was promised and has been allocated is in both, and the runtime cannot attribute an allocation to a job.
// So a reservation counts in full for as long as it is held. For requests, the growth of live memory since before the
// promises is attributed to them, and counted once.
type ledger struct {
	room              policy.Room
	allocated, cycles int64 // the runtime's counts at the measurement

	reserved, admitted promises        // to reservations, and to requests
	holders            int             // pieces of work in flight
	routes             routecost.Model // of requests that declare no cost

	// What may have been taken since the measurement.
	grown          int64 // allocated by Go
	released, kept tally

	base           int64 // the need that is not owed to a promise
	seen           int64 // how much of the requests' promises the last collection found
	credited       int64 // and of all promises
	peak, lastPeak int64 // the most promised since that collection, and in the cycle before

	granted, ended int64 // running counts: of bytes, and of pieces of work
}

// A tally is a running count of bytes, and how far measurements have accounted for it. It may wrap around.
type tally struct{ total, accounted int64 }

func (t tally) pending() int64 { return t.total - t.accounted }

// promises are those of one kind of work.
type promises struct {
	bytes  int64
	credit int64 // how much of them the last collection found, and is still held
}

func (p promises) owed() int64 { return p.bytes - p.credit }

func (l *ledger) promised() int64 { return l.reserved.bytes + l.admitted.bytes }

// found returns how much of the need is taken to be held by the work in flight.
func (l *ledger) found() int64 { return l.reserved.credit + l.admitted.credit + l.routes.Held() }

// inFlight returns what that work has been promised, or holds without a promise.
func (l *ledger) inFlight() int64 { return l.reserved.bytes + l.ofRequests() }

func (l *ledger) ofRequests() int64 { return l.admitted.bytes + l.routes.Committed() }

// owed returns what the work in flight may have yet to allocate.
func (l *ledger) owed() int64 { return l.reserved.owed() + l.admitted.owed() + l.routes.Owed() }

// unmeasured returns what has been allocated since the measurement, once that is much. Requests that take more than was
// expected can keep the governor's goroutine waiting until it is too late to take them back.
func (l *ledger) unmeasured() int64 {
	if l.grown < l.room.Capacity/16 {
		return 0
	}
	return l.grown
}

func (l *ledger) mark() Mark { return Mark{kept: l.kept.total, released: l.released.total} }

func (l *ledger) update(mark Mark, m Measurement, waiting int, now time.Duration) {
	collected := m.Go.Cycles != l.cycles
	l.routes.Allocated(m.Go.Allocated, now)
	l.room, l.allocated, l.cycles, l.grown = m.Room, m.Go.Allocated, m.Go.Cycles, 0
	l.kept.accounted, l.released.accounted = mark.kept, mark.released

	need := m.Room.Need
	l.base = min(max(l.base, need-max(l.peak, l.lastPeak)), need)
	if collected {
		l.seen = min(max(need-l.base-l.routes.Committed(), 0), l.admitted.bytes)
		// What may be the requests' does not pass for a reservation's.
		l.admitted.credit, l.reserved.credit = l.seen, min(max(need-l.base-l.ofRequests(), 0), l.reserved.bytes)
		l.peak, l.lastPeak = l.promised(), l.peak
		l.credited = l.reserved.credit + l.admitted.credit
	}
	l.routes.Measured(need-l.credited, waiting, collected)
}

func (l *ledger) readAllocated(allocated int64, now time.Duration) {
	l.grown, l.released.accounted = max(allocated-l.allocated, 0), l.released.total
	l.routes.Allocated(allocated, now)
}

func (l *ledger) promise(into *promises, bytes int64) {
	into.bytes += bytes
	l.granted += bytes
	l.peak = max(l.peak, l.promised())
}

func (l *ledger) giveBack(from *promises, bytes int64, until *tally) {
	from.bytes, from.credit = from.bytes-bytes, max(from.credit-bytes, 0)
	until.total += bytes
	l.ended++
}
