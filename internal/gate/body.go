package gate

import "time"

const (
	// A body of unknown length is taken to be this part of the capacity until one has been seen, and never more than twice that.
	unseenBodyShare = 1.0 / 12

	// Such a body is a stream, which nobody holds whole, if it comes so slowly that it would take over streamAfter.
	streamReview, streamAfter = time.Second, 16
)

// bodies learns the length of those that declare none.
type bodies struct {
	seen   bool
	length int64 // it rises at once, and falls slowly
}

func (b *bodies) note(length int64) {
	b.seen, b.length = true, max(length, b.length-b.length/8)
}

// forReading returns what a request needs beyond its cost while its body is read. Whatever reads a body whole gathers
// the pieces and then joins them, so for a moment it is in memory twice.
func (b *bodies) forReading(cost Cost, capacity int64) int64 {
	unseen := int64(unseenBodyShare * float64(capacity))
	switch {
	case !cost.Body:
		return 0
	case cost.Bytes > 0:
		return cost.Bytes
	case b.seen:
		return 2 * min(b.length, 2*unseen)
	}
	return 2 * unseen
}

// Read is told of each read of the request's body, and whether it was the last.
func (r *Request) Read(bytes int, last bool) {
	r.read.Add(int64(bytes))
	if last {
		r.gate.mu.Lock()
		defer r.gate.mu.Unlock()
		r.gate.endReading(r)
		r.gate.afterRelease()
	}
}

func (g *Gate) beginReading(r *Request) {
	l := &g.ledger
	r.isReading, r.reading = r.cost.Body, l.bodies.forReading(r.cost, l.room.Capacity)
	l.promise(&l.admitted, r.reading)
	if r.cost.Bytes == 0 && r.reading > Negligible {
		r.review = time.AfterFunc(streamReview, r.reviewPace)
	}
}

func (r *Request) reviewPace() {
	r.gate.mu.Lock()
	defer r.gate.mu.Unlock()
	read := r.read.Load()
	if r.isReading && read-r.reviewed >= r.reading/2/streamAfter {
		r.reviewed = read
		r.review.Reset(streamReview)
		return
	}
	r.gate.endReading(r)
	r.gate.afterRelease()
}

func (g *Gate) endReading(r *Request) {
	if !r.isReading {
		return
	}
	l := &g.ledger
	if r.isReading = false; r.cost.Bytes == 0 {
		l.bodies.note(r.read.Load())
	}
	if r.review != nil {
		r.review.Stop()
	}
	l.giveBack(&l.admitted, r.reading, &l.kept) // the joined copy is made just after the last read
}
