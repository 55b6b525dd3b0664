package record

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/internal/recording"
)

const (
	// Each request makes garbage in the program, so its figures are asked for less often than the kernel's.
	serverInterval = 500 * time.Millisecond
	// listenTimeout is how long a program may take to start listening before that is worth a warning.
	listenTimeout = 30 * time.Second
)

// pollServer keeps the runtime's figures fresh for the samples of a process.
func (r *run) pollServer() {
	var silentSince time.Duration
	warned := false
	for {
		began := time.Now()
		reading, err := r.Server.Read(r.ctx)
		if r.ctx.Err() != nil {
			return
		}
		pause := pauseAfter(began, serverInterval)
		switch now := r.now(); {
		case err == nil:
			r.setRuntime(reading.Sample)
			silentSince = now
		case !warned && (now-silentSince > listenTimeout || isRefusal(err)):
			warned = true
			r.event("gap", "no figures from the runtime: %v", err)
			r.Warn(fmt.Sprintf("cannot read %s: %v", r.Server, err))
		case now < startUp:
			pause = 2 * urgentInterval
		}
		select {
		case <-r.ctx.Done():
			return
		case <-r.figuresDue:
			r.Server.Refresh()
		case <-time.After(pause):
		}
	}
}

// pauseAfter spares a program whose page of metrics is long.
func pauseAfter(began time.Time, least time.Duration) time.Duration {
	return min(max(least, 10*time.Since(began)), 5*time.Second)
}

// isRefusal reports whether a server has answered in a way that waiting will not change.
func isRefusal(err error) bool {
	status, answered := errors.AsType[endpoint.Status](err)
	return answered && status < 500 && status != http.StatusTooManyRequests || errors.Is(err, probe.ErrNoFigures) || errors.Is(err, endpoint.ErrCertificate)
}

func (r *run) setRuntime(s recording.Sample) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.runtime = s
}

// askForProfiles never waits. One request stands for all that come while profiles are being taken.
func (r *run) askForProfiles(reason recording.Reason) {
	for _, due := range []chan recording.Reason{r.heapDue, r.goroutinesDue, r.figuresDue} {
		ask(due, reason)
	}
}

func ask(due chan<- recording.Reason, reason recording.Reason) {
	if reason == recording.NoReason {
		return
	}
	select {
	case due <- reason:
	default:
	}
}

func (r *run) startProfiles() {
	// Apart, so that a burst's heap profile does not wait behind a slow one of goroutines.
	r.heapDue, r.goroutinesDue = make(chan recording.Reason, 1), make(chan recording.Reason, 1)
	r.spawn(func() { r.takeProfiles(recording.HeapFile, r.heapDue) })
	r.spawn(func() { r.takeProfiles(recording.GoroutineFile, r.goroutinesDue) })
}

func (r *run) takeProfiles(kind string, due <-chan recording.Reason) {
	for {
		select {
		case <-r.ctx.Done():
			return
		case reason := <-due:
			err := r.takeProfile(kind, reason)
			// The program may not be listening yet.
			for isUnreachable(err) && r.sleep(min(r.now()/10+urgentInterval, time.Second)) {
				err = r.takeProfile(kind, reason)
			}
			if err != nil && r.ctx.Err() == nil {
				r.event("skipped", "a %s profile: %v", kind, err)
			}
			if status, _ := errors.AsType[endpoint.Status](err); status == http.StatusNotFound {
				return
			}
		}
	}
}

func isUnreachable(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && failed.Op == "dial"
}

func (r *run) takeProfile(kind string, reason recording.Reason) error {
	r.mu.Lock()
	s := r.last
	r.mu.Unlock()
	// The collection makes the profile show what was allocated since the last one, which in a burst is everything.
	file := recording.File{Kind: kind, Time: r.now(), Baseline: reason == recording.Baseline}
	content, err := r.Server.Profile(r.ctx, kind, s)
	if err == nil {
		// On a goroutine that nobody waits for, in case the disk hangs.
		saved := make(chan error, 1)
		go func() { saved <- r.journal.save(file, content) }()
		select {
		case err = <-saved:
		case <-r.ctx.Done():
			runWithTimeout(diskTimeout/2, func() { <-saved })
		}
	}
	if err == nil && r.ctx.Err() == nil {
		r.event("profile", "%s, at %s", kind, reason)
	}
	return err
}
