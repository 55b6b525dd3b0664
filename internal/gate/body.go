package gate

// Reading is told how much of the request's body has been read, before more is. A body that outgrows the length that it was
// let in for, or that has taken so long that no more was expected of it, asks for room again. So it is charged as it is read
// and kept. Reading fails with [ErrNoRoom] or the context's error, and the request should then be given up.
func (r *Request) Reading(read int64) error {
	g := r.gate
	if r.heed(); r.TakenBack() {
		return errTakenBack
	}
	if w := g.askToGoOn(&r.stay, read); w != nil {
		return g.await(r, w, patienceReview)
	}
	return nil
}

func (g *Gate) askToGoOn(s *stay, read int64) *waiter {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !s.running || s.ask.Declared || read <= s.covered && !s.run.Stream() {
		return nil
	}
	now := g.endRun(s)
	if read > s.covered {
		s.covered = 2 * read
	}
	s.chooseLane()
	c := s.claim()
	if g.observing || g.judge(c, false) == fits {
		g.begin(s, now)
		g.afterRelease() // of the lane that it has left
		return nil
	}
	g.counts.Delayed++
	return g.join(c)
}
