// Package recorder is a black box for memory. It keeps a timeline and profiles on disk as the program runs, so that
// one which the kernel killed at night can be diagnosed in the morning:
//
//	headroom doctor DIR
//
// With package auto, setting HEADROOM_DIR is all it takes. The recorder also logs a snapshot as memory runs out, and at
// the next start a summary of the run that died, which is enough for a verdict where the files are hard to reach.
//
// A full, read-only or slow disk costs the recording, never the program. The files are private to the user, and hold
// no environment, argument or heap contents.
package recorder

import (
	"os"
	"sync"

	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/host/hostlog"
	"github.com/headroom/headroom/internal/host/takeover"
)

// Start starts recording. It works with or without the governor, and does nothing under HEADROOM=off.
//
// stop marks the run as ended on purpose. It is never nil, and may be called twice.
// The only errors are mistakes in opts; trouble with the environment or the disk is logged as a warning.
//
// A process has one recorder. A second Start, beside package auto for instance, takes it over with its own options and
// begins a new run, and its stop hands it back.
func Start(opts Options) (stop func(), err error) {
	general, _ := config.FromEnv(os.Getenv) // the governor reports bad values
	log := hostlog.New(opts.Logger, general.Log)
	defer log.Flush()
	opts, err = opts.withEnv(os.Getenv, log)
	if err != nil || general.Mode == config.Off {
		return func() {}, err
	}
	r := &request{opts, log, general.Mode == config.Observe}
	withdraw := starts.Push(r, handOver)
	return sync.OnceFunc(func() {
		withdraw()
		log.Flush()
	}), nil
}

// A request is one call of Start that has not been stopped.
type request struct {
	Options
	log       *hostlog.Logger
	observing bool
}

var starts struct {
	takeover.Stack[request]
	running *run
}

// handOver ends the current run, and begins one for the request unless that is nil.
func handOver(to *request) {
	if starts.running != nil {
		starts.running.stop()
		starts.running = nil
	}
	if to != nil {
		starts.running = startRun(to)
	}
}
