package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

// A soak takes two servers through a plan.
type soak struct {
	seed     uint64
	progress io.Writer
	disk     *disk
	share    *shareClient
	flags    flagClient
	load     *load

	began time.Time
}

// A client is what differs between the two servers.
type client interface {
	// works does the server's main job once, and reports whether it was served.
	works(context.Context, *rand.Rand) bool
	// chore is a small request that leaves garbage and nothing else.
	chore(context.Context)
}

// both does the same to the two servers at once.
func (s *soak) both(do func(*server, client) error) error {
	var flagErr error
	var other sync.WaitGroup
	other.Go(func() { flagErr = do(s.flags.server, s.flags) })
	err := do(s.share.server, s.share)
	other.Wait()
	return errors.Join(err, flagErr)
}

// follow carries out the plan. It breaks off if a server dies or hangs, since nothing could be learned afterwards.
func (s *soak) follow(ctx context.Context, p plan) (r result) {
	ctx, abort := context.WithCancelCause(ctx)
	s.share.abort, s.flags.abort = abort, abort
	var loading sync.WaitGroup
	loading.Go(func() { s.load.run(ctx) })

	r.brokeOff = s.both(func(sv *server, _ client) error { return sv.start(ctx) })
	s.began = time.Now()
	if r.brokeOff == nil {
		r.brokeOff = s.rounds(ctx, p)
	}
	r.length = time.Since(s.began)
	if r.brokeOff == nil {
		r.longLife = min(r.length, time.Since(s.share.last.started), time.Since(s.flags.last.started))
		r.brokeOff = s.finish(ctx)
	}
	abort(nil)
	loading.Wait()
	r.share, r.flags = s.share.history(), s.flags.history()
	return r
}

func (s *soak) rounds(ctx context.Context, p plan) error {
	due := s.began
	// Where restarts were slow, the last round is repeated until the long life is half of the run.
	for i := 0; i < len(p) || time.Since(s.share.last.started) < time.Since(s.began)*55/100; i++ {
		for _, st := range p[min(i, len(p)-1)] {
			began := time.Now()
			due = due.Add(st.length)
			if err := s.step(ctx, st, due); err != nil {
				return fmt.Errorf("round %d, %s: %w", i+1, st.event, err)
			}
			if took := time.Since(began); took > st.length+5*time.Second {
				s.say("%s was slow: %v", st.event, took.Round(time.Second))
			}
		}
		share, flags := s.share.snapshot(), s.flags.snapshot()
		s.say("round %d of %d: %d uploads, %d answers, %d refusals, %d kills", i+1, len(p), share[uploaded], flags[answered],
			share[shed]+share[noSpace]+flags[shed], share[kills]+flags[kills])
	}
	return nil
}

// step ends when it is due. One that is late is cut to half of its length, so that the run catches up.
func (s *soak) step(ctx context.Context, st step, due time.Time) (err error) {
	switch st.event {
	case probe, warmUp:
		return s.probe(ctx, due, st.event == probe)
	case audit:
		return s.audit(ctx, false)
	case shrink:
		s.load.set(st.level)
		err = s.both(func(sv *server, _ client) error { return sv.resize(ctx, sv.limits.small[st.size]) })
	case grow:
		err = s.both(func(sv *server, _ client) error { return sv.resize(ctx, sv.limits.usual) })
	case crowd:
		err = s.disk.crowd()
	case fill:
		err = s.fill(ctx)
	case free:
		err = s.free(ctx)
	case kill:
		err = s.kill(ctx)
	}
	if err != nil {
		return err
	}
	s.load.set(st.level)
	before := s.flags.snapshot()[shed]
	if err := sleep(ctx, max(time.Until(due), st.length/2)); err != nil || st.event != nothing || !st.level.burst {
		return err
	}
	return await(ctx, "a burst to make the flag API refuse", func() bool { return s.flags.snapshot()[shed] > before })
}

// fill goes on until an upload has been refused, so that the full disk was surely met.
func (s *soak) fill(ctx context.Context) error {
	if err := s.disk.keepFull(ctx); err != nil {
		return err
	}
	random := s.random()
	before := s.share.snapshot()[noSpace]
	err := await(ctx, "a 507", func() bool { return !s.share.works(ctx, random) && s.share.snapshot()[noSpace] > before })
	if err == nil {
		s.share.count(fullDisks)
	}
	return err
}

func (s *soak) free(ctx context.Context) error {
	if err := s.disk.free(); err != nil {
		return err
	}
	defer s.disk.changes.Add(1)
	return s.resume(ctx)
}

// resume waits until each server does its job, is healthy, and records.
func (s *soak) resume(ctx context.Context) error {
	return s.both(func(sv *server, c client) error {
		random := s.random()
		err := await(ctx, sv.name+" to resume", func() bool { return c.works(ctx, random) })
		if err == nil {
			_, err = sv.insist(ctx, request{method: "GET", path: "/healthz", header: http.Header{}})
		}
		if err == nil {
			_, err = sv.awaitSample(ctx, "a sample", anySample)
		}
		if err == nil {
			sv.count(resumed)
		} else if ctx.Err() == nil {
			sv.fault(stalled, "%v; its log ends:\n%s", err, &sv.last.log)
		}
		return err
	})
}

// kill strikes under load, looks at what was left, and starts the servers again.
func (s *soak) kill(ctx context.Context) error {
	err := s.both(func(sv *server, _ client) error {
		if err := sv.kill(); err != nil {
			return err
		}
		return sv.openRecording(ctx)
	})
	if err != nil {
		return err
	}
	if err := errors.Join(s.share.checkDatabase(), s.disk.allowStart()); err != nil {
		return err
	}
	return s.both(func(sv *server, _ client) error { return sv.start(ctx) })
}

func (s *soak) audit(ctx context.Context, links bool) error {
	if err := s.load.drain(ctx); err != nil {
		return err
	}
	return s.share.audit(ctx, links)
}

func (s *soak) probe(ctx context.Context, due time.Time, judged bool) error {
	if err := s.audit(ctx, false); err != nil {
		return err
	}
	if last := s.share.lastPiece.Load(); last != nil && judged {
		if err := sleep(ctx, tusLinger-time.Since(*last)); err != nil {
			return err
		}
	}
	return s.both(func(sv *server, c client) error {
		r, err := sv.probe(ctx, func() { c.chore(ctx) }, due)
		if err != nil {
			return err
		}
		if judged {
			sv.readings = append(sv.readings, r)
		}
		s.say("%-8s at rest: %v", sv.name, r)
		return nil
	})
}

// finish kills the servers that have lived long, in a burst, and checks all that was ever promised.
func (s *soak) finish(ctx context.Context) error {
	s.load.set(level{pace: 1, burst: true, pieces: true})
	if err := sleep(ctx, time.Second); err != nil {
		return err
	}
	if err := s.kill(ctx); err != nil {
		return err
	}
	s.load.set(level{})
	if err := s.resume(ctx); err != nil {
		return err
	}
	return s.audit(ctx, true)
}

// random is for the requests that the soak makes beside the load.
func (s *soak) random() *rand.Rand { return rand.New(rand.NewPCG(s.seed, uint64(time.Since(s.began)))) }

func (s *soak) say(format string, args ...any) {
	fmt.Fprintf(s.progress, "%7s  %s\n", time.Since(s.began).Round(time.Second), fmt.Sprintf(format, args...))
}
