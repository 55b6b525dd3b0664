package trial

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/cmd/internal/sizing/tune"
)

const (
	readyPause = 20 * time.Millisecond
	// shutdownTimeout is how long a server has to end after SIGTERM.
	shutdownTimeout = 3 * time.Second
)

// A Server says how to measure a program that runs until it is stopped.
type Server struct {
	Ready        Probe
	ReadyTimeout time.Duration
	Drive        Driver

	DriveIsCommand bool // so that not every child of ours is the server's
}

// A Driver sends a server its load. failure says in a line what went wrong with requests, if anything did.
// A nil Service means that the load as a whole failed; an error ends the search.
type Driver func(ctx context.Context) (service *tune.Service, failure string, err error)

// checkFree fails if the address is taken before the server starts, since the load would then go to a stranger.
func (s *Server) checkFree(ctx context.Context) error {
	if s == nil || s.Ready.connect(ctx) != nil {
		return nil
	}
	return fmt.Errorf("something already listens at %s; stop it, since tune starts the server itself", s.Ready.address)
}

// serve starts the server, loads it and stops it. If ctx ends first, it returns ctx's error.
func (s *Server) serve(ctx context.Context, cmd supervise.Command, onReady func()) (run tune.Run, result supervise.Result, err error) {
	started := make(chan int, 1)
	cmd.OnStart = func(pid int) { started <- pid }
	allowed, kill := context.WithCancel(ctx)
	defer kill()
	alive, ended := context.WithCancel(context.Background())
	var runErr error
	go func() {
		defer ended()
		result, runErr = supervise.Run(allowed, cmd)
	}()

	select {
	case pid := <-started:
		run, err = s.exercise(alive, onReady)
		if alive.Err() == nil {
			if !askToEnd(pid) {
				kill()
			}
			defer time.AfterFunc(shutdownTimeout, kill).Stop()
			<-alive.Done()
			return run, result, errors.Join(err, ctx.Err())
		}
	case <-alive.Done():
	}

	switch {
	case runErr != nil:
	case run.Outcome == tune.NotReady || run.Outcome == "":
		run = tune.Run{Outcome: tune.NotReady, Detail: "it ended first, with " + ending(result)}
	default:
		run.Outcome, run.Detail = tune.Failed, "the server ended under load, with "+ending(result)
	}
	return run, result, runErr
}

func (s *Server) exercise(alive context.Context, onReady func()) (tune.Run, error) {
	if err := s.awaitReady(alive); err != nil {
		return tune.Run{Outcome: tune.NotReady, Detail: fmt.Sprintf("after %v, %s: %v", s.ReadyTimeout, s.Ready.address, err)}, nil
	}
	onReady()
	service, failure, err := s.Drive(alive)
	run := tune.Run{Outcome: tune.Finished, Service: service, Detail: failure}
	if service == nil {
		run.Outcome = tune.Failed
	}
	return run, err
}

// awaitReady returns the last reason why the server was not ready, if it never is.
func (s *Server) awaitReady(ctx context.Context) (reason error) {
	ctx, cancel := context.WithTimeout(ctx, s.ReadyTimeout)
	defer cancel()
	for reason = errors.New("no answer"); ; {
		err := s.Ready.check(ctx)
		if err == nil {
			return nil
		}
		if deadline, _ := ctx.Deadline(); time.Now().Before(deadline) {
			reason = err
		}
		select {
		case <-ctx.Done():
			return reason
		case <-time.After(readyPause):
		}
	}
}
