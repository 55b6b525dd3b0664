package record

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/recording"
)

// maxDialFailures is how many requests in a row must fail before a server is taken to have ended.
const maxDialFailures = 3

// followServer records one run for each time that the server comes up.
func (s Sidecar) followServer(ctx context.Context, message *terminationLog) error {
	s.reportLastRun(s.Server.Host(), message)
	for first, told := true, false; ; {
		reading, err := s.Server.Read(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case err == nil:
			if !s.recordServer(ctx, reading, message) || s.Once {
				return nil
			}
			first, told = false, false
			continue
		case first && isRefusal(err):
			return fmt.Errorf("%s: %w", s.Server, err)
		case !told:
			told = true
			s.Progress(fmt.Sprintf("waiting for %s: %v", s.Server, err))
		}
		sleep(ctx, searchInterval)
	}
}

// recordServer reports whether the program ended before ctx did.
func (s Sidecar) recordServer(ctx context.Context, last probe.Reading, message *terminationLog) bool {
	s.Progress(fmt.Sprintf("recording %s in %s", s.Server, tty.Safe(s.Dir)))
	r := startRun(s.Options, recording.Header{Program: s.Server.Host()})
	defer context.AfterFunc(ctx, r.cancel)()
	gone := r.sampleServer(last)
	r.stop()
	s.reportEnd(r.finish(recording.End{Status: -1, Gone: gone}, 0, false), gone, message)
	return gone
}

// sampleServer records until the server ends or the run does, and reports whether the server ended.
func (r *run) sampleServer(reading probe.Reading) (gone bool) {
	var last probe.Reading
	var pace recording.Pace
	var fresh time.Duration // when the last reading was taken
	pause := searchInterval
	for {
		// An expensive page is not read every time, and its old figures would make a climb look like a plateau.
		if s := reading.Sample; s != last.Sample {
			r.setRuntime(s)
			s = probe.Under(r.Limit, s)
			s.Time = r.now()
			r.add(probe.Reading{Sample: s})
			fresh = s.Time
			before := probe.Under(r.Limit, last.Sample).Use()
			if _, urgency := pace.Next(s); s.Use() > before && (urgency != recording.Distant || s.Use() > before/20*21) {
				r.Server.Refresh()
			}
		} else if r.Limit > 0 && probe.Under(r.Limit, s).Use() > r.Limit/3 && r.now()-fresh > time.Second {
			r.Server.Refresh()
		}
		last = reading
		for failures, silent := 0, false; ; {
			if !r.sleep(pause) {
				return false
			}
			var err error
			began := time.Now()
			reading, err = r.Server.Read(r.ctx)
			if pause = min(pauseAfter(began, searchInterval), time.Second); err == nil || r.ctx.Err() != nil {
				break
			}
			// A program that is short of memory may be slow, or shed the request. One that has ended takes no connection.
			if isUnreachable(err) || errors.Is(err, io.EOF) {
				if failures++; failures == maxDialFailures {
					return true
				}
			} else if !silent {
				silent = true
				r.event("gap", "no figures from the runtime: %v", err)
			}
		}
		if r.ctx.Err() != nil {
			return false
		}
		if reading.RestartedSince(last) {
			return true // and has started again already
		}
	}
}
