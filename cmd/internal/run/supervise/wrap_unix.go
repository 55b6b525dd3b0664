//go:build unix

package supervise

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Wrap runs the command on behalf of this process, so that whoever started it seems to deal with the child itself.
// It forwards signals, stops when the child is stopped as a job, and reaps orphans. When the child has ended it calls
// report, and then ends this process in the same way. It returns only an error, such as a [*StartError].
func Wrap(cmd Command, report func(Result)) error {
	relay := newRelay()
	adoptOrphans()
	child := newChild(cmd, true)
	early := len(relay.signals)
	if err := child.start(); err != nil {
		return err
	}
	closeInheritedPipes()
	if cmd.OnStart != nil {
		cmd.OnStart(child.pid)
	}
	relay.serve(child, early)
	if cmd.OnEnd != nil {
		cmd.OnEnd()
	}
	result, err := child.finish()
	if err != nil {
		return err
	}

	// Under "stty tostop" a background job would stop for the report, after its work was done.
	signal.Ignore(syscall.SIGTTOU)
	reported := make(chan struct{})
	go func() {
		defer close(reported)
		child.watcher.notices.Wait()
		report(result)
	}()
	awaitReport(reported, relay.signals)

	// The kernel lets no signal of its own end PID 1.
	if result.Signal != 0 && os.Getpid() != 1 {
		dieBy(result.Signal)
	}
	os.Exit(result.Status)
	return nil
}

// reportGrace is how long a report may still take once someone has asked us to end.
const reportGrace = 2 * time.Second

// awaitReport keeps a stderr that nobody reads from making this process deaf to a request to end.
func awaitReport(reported <-chan struct{}, signals <-chan os.Signal) {
	var giveUp <-chan time.Time
	for {
		select {
		case <-reported:
			return
		case <-giveUp:
			return
		case sig := <-signals:
			switch sig {
			case syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM:
				giveUp, signals = time.After(reportGrace), nil
			}
		}
	}
}

// SurviveBrokenPipes makes a write to a closed stdout or stderr fail, where it would have ended this process.
// Unlike ignoring SIGPIPE, it is not inherited.
func SurviveBrokenPipes() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
}
