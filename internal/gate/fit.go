package gate

import "github.com/headroom/headroom/internal/routecost"

// A shortage is what keeps work from fitting.
type shortage int

const (
	fits       shortage = iota
	ofPromises          // only a release can help
	ofHeap              // a collection may
	ofUnused            // a collection may, if its memory goes back to the system
)

// Negligible is the size under which work need not wait for other work.
const Negligible = 64 << 10

// forReservation judges a reservation. After a stall, what the last GC found live of the others counts once.
func (l *ledger) forReservation(bytes int64, stalled bool) shortage {
	if !l.room.Bounded {
		return fits
	}
	alone := l.negligible(l.inFlight())
	if !alone && l.promised()+bytes > l.room.Capacity {
		return ofPromises
	}
	reserved := l.reserved.bytes + bytes
	if stalled {
		reserved -= l.reserved.credit
		// No release would bring it under Room.BeforeCritical, and what is held may be held for good.
		alone = alone || bytes > l.room.BeforeCritical+l.found()
	}
	wanted := reserved + l.admitted.owed() + l.routes.Owed()
	if short := l.inMemory(wanted, reserved); short != fits {
		return short
	}
	if !alone && (l.room.Critical || wanted > l.room.BeforeCritical) {
		return ofHeap
	}
	return fits
}

// forDeclared judges a request of declared cost. Its memory is taken to be Go's, so it may count on the heap's free pages.
func (l *ledger) forDeclared(bytes int64) shortage {
	if !l.room.Bounded {
		return fits
	}
	if short := l.inMemory(l.owed()+bytes, 0); short != fits {
		return short
	}
	calm := l.room.BeforeCritical
	if bytes <= Negligible {
		calm += l.room.Capacity / 100 // large work leaves room for small
	}
	growth := l.reserved.owed() + l.admitted.bytes - l.seen + l.routes.Committed() - l.routes.Held() + bytes
	if alone := l.negligible(l.ofRequests()); l.room.Critical && !(alone && bytes <= Negligible) || !alone && growth > calm {
		return ofHeap
	}
	return fits
}

// forLearnt judges a request by what its route has been seen to take.
func (l *ledger) forLearnt(c claim) shortage {
	if !l.room.Bounded {
		return fits
	}
	verdict, bytes := l.verdict(c)
	switch lane := c.request.lane; {
	case verdict == routecost.SlowStart && (c.waited < patienceReview || l.room.Fresh < l.room.Most/64):
		return ofPromises // otherwise collections are to tell what its route holds from garbage
	case verdict == routecost.Trusted:
	case verdict != routecost.Fits:
		return ofHeap
	case c.request.counted && lane.Growth(c.request.weight) > l.room.Most: // what it holds so far is no room for more
		return ofHeap
	case l.light(lane, bytes):
	case lane.Running() == 0 && l.negligible(l.inFlight()):
		bytes = min(bytes, l.room.Most*2/3) // the heap's gaps may never make one room of all that is free
	default:
		bytes += l.owed()
	}
	return l.inMemory(bytes, 0)
}

// verdict returns what the routes' model makes of a request, and the bytes that it expects of it.
func (l *ledger) verdict(c claim) (routecost.Verdict, int64) {
	s := c.request
	request := routecost.Request{Route: &s.lane.Route, Weight: s.weight, Length: s.covered, Overdue: c.waited >= routecost.Patience}
	if s.lane.Running() == 0 && s.lane.Tried() {
		request.Weight = min(s.weight, s.lane.mostWeight) // a longer body than any before may be streamed
	}
	return l.routes.Judge(request, l.ceiling())
}

// ceiling returns what the need may grow to, less what is promised.
func (l *ledger) ceiling() int64 { return l.room.Need + l.room.Most - l.promised() }

func (l *ledger) calm() bool { return l.routes.Calm(l.ceiling()) }

// light reports a request that adds so little that it need not wait for other work.
func (l *ledger) light(lane *lane, bytes int64) bool {
	return bytes <= Negligible || l.negligible(lane.Committed()+bytes)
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

// negligible reports work in flight that is so little that its end is not worth waiting for. New work is then admitted
// for as long as it really fits.
func (l *ledger) negligible(bytes int64) bool { return bytes <= l.room.Capacity/100 }

// cannotFit reports whether bytes, which do not fit, would not even after all the work in flight has ended.
func (l *ledger) cannotFit(bytes int64) bool {
	return l.negligible(l.inFlight()) || bytes > l.room.Most+l.inFlight()
}
