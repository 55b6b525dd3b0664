package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/internal/testenv"
)

// limits are a server's: the one at which it is probed, and those to which it is shrunk.
type limits struct {
	usual int64
	small [3]int64
}

// A server is one program through all of its lives.
type server struct {
	*tally
	spec       testenv.Spec // its Limit is the one in force
	serve      func(testenv.Spec, io.Writer) (container, error)
	limits     limits
	recordings string
	abort      func(error) // ends the soak

	life       atomic.Pointer[life] // nil from a kill until it listens again
	last       *life
	readings   []reading
	stayedHigh bool    // the last probe waited in vain, so the next does not
	peak       float64 // the most of a limit that was in use
}

// A life is one process.
type life struct {
	container
	log      logTail
	url      string
	pid      int
	client   *http.Client
	started  time.Time
	run      string      // its recording's folder, once that is known
	doomed   atomic.Bool // its end is planned
	mourning sync.WaitGroup
}

// A container is a [testenv.Container], or what a test puts in its place.
type container interface {
	Done() <-chan struct{}
	PID() (int, error)
	Resize(limit int64) error
	Kill() error
	Wait() (testenv.Result, error)
	Close() error
}

func inDocker(spec testenv.Spec, log io.Writer) (container, error) { return testenv.Serve(spec, log) }

var listening = regexp.MustCompile(`listening url=(http://127\.0\.0\.1:\d+)\s`)

func (s *server) start(ctx context.Context) (err error) {
	l := &life{started: time.Now(), client: &http.Client{Timeout: patience, Transport: &http.Transport{
		MaxIdleConnsPerHost: 16, ExpectContinueTimeout: patience, DisableCompression: true,
	}}}
	if l.container, err = s.serve(s.spec, &l.log); err != nil {
		return err
	}
	s.last = l
	l.mourning.Go(func() {
		<-l.Done()
		if !l.doomed.Load() {
			s.life.Store(nil)
			end, err := l.Wait()
			s.fault(died, "status %d, OOM-killed %t (%v); its log ends:\n%s", end.ExitCode, end.OOMKilled, err, &l.log)
			s.abort(fmt.Errorf("%s ended by itself", s.name))
		}
	})
	err = await(ctx, s.name+" to listen", func() bool {
		if found := listening.FindStringSubmatch(l.log.String()); found != nil {
			l.url = found[1]
		}
		return l.url != ""
	})
	if err != nil {
		return err
	}
	if l.pid, err = l.PID(); err == nil {
		s.life.Store(l)
	}
	return err
}

func (s *server) kill() error {
	l := s.last
	l.doomed.Store(true)
	s.life.Store(nil)
	killErr := l.Kill()
	if killErr != nil {
		select {
		case <-l.Done():
		case <-time.After(10 * time.Second):
			return killErr
		}
	}
	end, err := l.Wait()
	if err != nil {
		return err
	}
	if killErr != nil || end.OOMKilled {
		s.fault(died, "just before a planned kill: status %d, OOM-killed %t; its log ends:\n%s", end.ExitCode, end.OOMKilled, &l.log)
	}
	s.count(kills)
	return s.stop()
}

// stop removes the last life's container.
func (s *server) stop() error {
	l := s.last
	if l == nil {
		return nil
	}
	l.doomed.Store(true)
	l.client.CloseIdleConnections()
	err := l.Close()
	if err == nil {
		l.mourning.Wait()
	}
	return err
}

// resize waits, as Kubernetes does, until use is under the new limit. Then it waits for the server to notice.
func (s *server) resize(ctx context.Context, limit int64) error {
	if limit < s.spec.Limit {
		if _, err := s.awaitSample(ctx, "room for a smaller limit", func(now sample) bool { return now.Use() < limit*3/4 }); err != nil {
			return err
		}
	}
	// The kernel gives up if the page cache fills as fast as it is dropped.
	var refusal error
	if err := await(ctx, "a resize of "+s.name, func() bool { refusal = s.last.Resize(limit); return refusal == nil }); err != nil {
		return errors.Join(err, refusal)
	}
	s.spec.Limit = limit
	_, err := s.awaitSample(ctx, "the new limit", func(now sample) bool { return now.Limit == limit })
	if err == nil {
		s.count(resizes)
	}
	return err
}

// A logTail keeps the end of a log.
type logTail struct {
	mu   sync.Mutex
	text []byte
}

func (t *logTail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = slices.Delete(t.text, 0, max(0, len(t.text)-16<<10))
	return len(p), nil
}

func (t *logTail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
