package gate

// A Ticket is a promise of memory. The zero Ticket promises nothing. A Ticket and its copies end once; to end it
// again does nothing.
type Ticket struct {
	promise *promise
	serial  uint64
}

// A promise is used again once it has ended, so that a ticket costs no allocation. Its serial tells the tickets apart.
type promise struct {
	gate    *Gate
	serial  uint64
	own     int64 // bytes promised to the ticket itself
	drawn   int64 // and bytes that it drew on its request
	request *stay // or nil
}

// mostSpare bounds what a burst of tickets leaves behind.
const mostSpare = 256

// Release ends the promise, once its memory is garbage or has been freed.
func (t Ticket) Release() { t.end(false) }

// Keep ends the promise for memory that stays in use outside Go's heap. It counts until it has been measured, so its
// pages must have been touched.
func (t Ticket) Keep() { t.end(true) }

func (g *Gate) issue(own, drawn int64, request *stay) Ticket {
	var p *promise
	if last := len(g.spare) - 1; last >= 0 {
		p, g.spare = g.spare[last], g.spare[:last]
	} else {
		p = &promise{gate: g}
	}
	p.own, p.drawn, p.request = own, drawn, request
	g.ledger.promise(&g.ledger.reserved, own)
	if request == nil || request.ended {
		p.request = nil
		g.ledger.holders++
	} else {
		request.undrawn -= drawn
	}
	return Ticket{p, p.serial}
}

func (t Ticket) end(keep bool) {
	if t.promise == nil {
		return
	}
	g := t.promise.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	if t.serial == t.promise.serial {
		g.settle(t.promise, keep)
		g.afterRelease()
	}
}

func (g *Gate) settle(p *promise, keep bool) {
	l := &g.ledger
	until := &l.released
	if keep {
		until = &l.kept
	}
	l.giveBack(&l.reserved, p.own, until)
	switch request := p.request; {
	case request == nil:
		l.holders--
	case request.ended || keep:
		l.giveBack(&l.admitted, p.drawn, until)
	default:
		request.undrawn += p.drawn
	}
	p.serial++
	p.request = nil
	if len(g.spare) < mostSpare {
		g.spare = append(g.spare, p)
	}
}

func (g *Gate) afterRelease() {
	if g.queues.len() > 0 {
		g.dispatch()
		g.wakeIfWaiting()
	}
}
