package memory

import "time"

// A Pause holds every thread of a process still.
type Pause struct {
	// Registers has the general registers of all the threads, which may hold the only pointer to an object.
	Registers []uint64

	release chan struct{}
	ended   chan struct{}
	length  time.Duration
	expired bool
}

// Ended is closed once the process runs again.
func (p *Pause) Ended() <-chan struct{} { return p.ended }

// Resume lets the process run again. It returns how long the pause was, and whether its limit ended it early.
func (p *Pause) Resume() (length time.Duration, expired bool) {
	close(p.release)
	<-p.ended
	return p.length, p.expired
}
