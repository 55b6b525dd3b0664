//go:build unix

package supervise

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// stopDelay lets the signals that came with a stop arrive before we follow it: os/signal does not keep their order.
	stopDelay = 20 * time.Millisecond
	// stopRequestLife is how long a stop of the child still counts as its answer to a request to stop.
	stopRequestLife = 5 * time.Second
)

// A relay passes signals on to a child in our own process group, and follows it when it stops as a job.
type relay struct {
	signals    chan os.Signal
	afterStart []os.Signal
	witness    *witness

	stopRequested time.Time
	followedStop  bool // we stopped with the child, and have not yet seen the SIGCONT that woke us
}

// newRelay starts to catch signals, so that none is lost while the child starts.
func newRelay() *relay {
	r := &relay{signals: make(chan os.Signal, 2*lastSignal)}
	var now []os.Signal
	for sig := syscall.Signal(1); sig <= lastSignal; sig++ {
		switch {
		case sig == syscall.SIGKILL, sig == syscall.SIGSTOP, sig == syscall.SIGCHLD:
		case sig == syscall.SIGURG, sig == syscall.SIGPROF: // The Go runtime's own.
		case signal.Ignored(sig), isStopRequest(sig), sig == syscall.SIGCONT:
			// A child inherits "ignored" only while we do not catch the signal, and signal.Ignored cannot tell for
			// those of job control. They are still forwarded later, since the child may choose to handle them.
			r.afterStart = append(r.afterStart, sig)
		default:
			now = append(now, sig)
		}
	}
	catch(r.signals, now)
	awaitDelivery()
	return r
}

// awaitDelivery returns once every signal that has been caught is in its channels, which is what signal.Stop waits
// for. A SIGPIPE from one of our own earlier writes could otherwise arrive after the child's start, and end it.
func awaitDelivery() {
	c := make(chan os.Signal, 1)
	signal.Notify(c, syscall.SIGPIPE)
	signal.Stop(c)
}

func catch(c chan<- os.Signal, signals []os.Signal) {
	signal.Notify(c, signals...)
	for _, sig := range signals {
		recordSenders(sig.(syscall.Signal))
	}
}

// serve relays until the child has ended. The first early signals are older than the child, so even the terminal's
// have not reached it.
func (r *relay) serve(child *child, early int) {
	// After the command, which scripts expect to be the first child.
	if r.witness = startWitness(); r.witness != nil {
		child.watcher.leaveOut(r.witness.process.Pid)
	}
	r.witness.arm()
	defer r.witness.end()
	for range early {
		if sig := (<-r.signals).(syscall.Signal); sig != syscall.SIGPIPE {
			child.signal(sig)
		}
	}
	catch(r.signals, r.afterStart)

	var stopDue <-chan time.Time
	for !child.ended {
		select {
		case <-child.changed:
			child.reap()
		case sig := <-r.signals:
			r.pass(sig.(syscall.Signal), child)
		case <-stopDue:
			stopDue = nil
			r.followStop(child)
		}
		if stopDue == nil && r.stoppedAsJob(child) {
			stopDue = time.After(stopDelay)
		}
	}
}

// followStop stops this process if the child is still stopped as a job. It does nothing while a descendant is paused: the
// child's state is unknown then, and the pause would last as long as our stop.
func (r *relay) followStop(child *child) {
	if !waits.TryRLock() {
		return
	}
	defer waits.RUnlock()
	if child.reapUnheld(); r.stoppedAsJob(child) {
		stopBy(child.stoppedBy)
		r.stopRequested, r.followedStop = time.Time{}, true
		child.reapUnheld()
	}
}

func (r *relay) pass(sig syscall.Signal, child *child) {
	if isStopRequest(sig) {
		r.stopRequested = time.Now()
	}
	if sig == syscall.SIGCONT {
		wokeUs := r.followedStop
		r.stopRequested, r.followedStop = time.Time{}, false
		// fg and bg continue the whole group.
		if wokeUs && child.stoppedBy == 0 {
			return
		}
	}
	from := senderOf(sig)
	from.toGroup = r.witness.sawToo(sig)
	if shouldForward(sig, from, placeOf(child.pid)) {
		child.signal(sig)
		if sig == syscall.SIGCONT {
			child.stoppedBy = 0
		}
	}
}

// stoppedAsJob tells a stop that our parent must see from one that a debugger or a throttler aimed at the child
// alone. Those continue the child alone too, and would leave us stopped for ever.
func (r *relay) stoppedAsJob(child *child) bool {
	if child.ended || child.stoppedBy == 0 {
		return false
	}
	if time.Since(r.stopRequested) < stopRequestLife {
		return true
	}
	return !r.followedStop && !sharesOurGroup(os.Getppid()) && inForeground()
}

func isStopRequest(sig syscall.Signal) bool {
	return sig == syscall.SIGTSTP || sig == syscall.SIGTTIN || sig == syscall.SIGTTOU
}

// A sender is where a signal came from.
type sender struct {
	kernel bool // for a terminal's signals, the terminal
	pid    int  // 0 if unknown

	toGroup bool // it is known to have signalled our whole process group
}

// A place is how we and the child stand among processes.
type place struct {
	self, child int
	sameGroup   bool
	leadSession bool
}

func placeOf(child int) place {
	self := os.Getpid()
	session, _ := unix.Getsid(0) // Cannot fail for the caller.
	return place{self: self, child: child, sameGroup: sharesOurGroup(child), leadSession: session == self}
}

// shouldForward reports whether sig was meant for the child and has not reached it already.
func shouldForward(sig syscall.Signal, from sender, at place) bool {
	switch {
	case from.pid == at.self, from.kernel && sig == syscall.SIGXCPU:
		return false // About our own writes or CPU time.
	case from.toGroup && at.sameGroup:
		return false
	case from.pid == at.child:
		// It signalled its group or its parent, unless this is "kill 1", the way to stop a container from inside.
		return at.self == 1
	case from.kernel && (sig == syscall.SIGHUP || sig == syscall.SIGCONT):
		// A terminal that hangs up tells only the session's leader.
		return at.leadSession || !at.sameGroup
	case from.kernel && isFromTerminal(sig):
		return !at.sameGroup
	}
	return true
}

// isFromTerminal reports whether a terminal sends sig to a whole process group.
func isFromTerminal(sig syscall.Signal) bool {
	return sig == syscall.SIGINT || sig == syscall.SIGQUIT || sig == syscall.SIGWINCH || isStopRequest(sig)
}

func sharesOurGroup(pid int) bool {
	theirs, err := unix.Getpgid(pid)
	ours, _ := unix.Getpgid(0) // Cannot fail for the caller.
	return err == nil && theirs == ours
}

// inForeground reports whether our process group has the controlling terminal.
func inForeground() bool {
	tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(tty)
	foreground, err := unix.IoctlGetInt(tty, unix.TIOCGPGRP)
	ours, _ := unix.Getpgid(0)
	return err == nil && foreground == ours
}
