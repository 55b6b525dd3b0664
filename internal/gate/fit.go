package gate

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
	wanted := reserved + l.admitted.owed()
	if short := l.inMemory(wanted, reserved); short != fits {
		return short
	}
	if !alone && (l.room.Critical || wanted > l.room.BeforeCritical) {
		return ofHeap
	}
	return fits
}

// forRequest judges a request. Its memory is taken to be Go's, so it may count on the heap's free pages.
// Without the prior, requests of estimated cost are taken to need only what they have been seen to.
func (l *ledger) forRequest(cost Cost, withPrior bool) shortage {
	if !l.room.Bounded {
		return fits
	}
	f := l.backlog.forecast(l.room.Capacity, l.admitted.bytes, withPrior)
	alone := l.negligible(max(l.ofRequests(), f.owed))
	likely, most := cost.Bytes, cost.Bytes
	if cost.AtLeast {
		most = max(most+l.bodies.forReading(cost, l.room.Capacity), f.next+f.spread)
		likely = max(likely, f.next)
	}
	// Only a request can put a wrong guess right, so one must get in once the garbage is out of its way.
	if alone && (l.backlog.running == 0 || l.backlog.requests < priorWeight || l.backlog.stalled()) {
		likely, most = cost.Bytes, max(min(most, l.room.Most*2/3), cost.Bytes)
	}
	if short := l.inMemory(l.reserved.owed()+max(l.admitted.owed(), f.owed)+most, 0); short != fits {
		return short
	}
	calm := l.room.BeforeCritical
	if cost.Bytes <= Negligible {
		calm += l.room.Capacity / 100 // large work leaves room for small
	}
	if l.room.Critical || !alone && l.reserved.owed()+l.requestsGrowth(f)+likely > calm {
		return ofHeap
	}
	return fits
}

// requestsGrowth predicts how many more bytes of the requests the next GC will find live than the last.
func (l *ledger) requestsGrowth(f forecast) int64 {
	declared := l.admitted.bytes - l.seen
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

// negligible reports work in flight that is so little that its end is not worth waiting for. New work is then admitted
// for as long as it really fits.
func (l *ledger) negligible(bytes int64) bool { return bytes <= l.room.Capacity/100 }

// cannotFit reports whether bytes, which do not fit, would not even after all the work in flight has ended.
func (l *ledger) cannotFit(bytes int64) bool {
	return l.negligible(l.inFlight()) || bytes > l.room.Most+l.inFlight()
}
