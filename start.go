package headroom

import (
	"errors"
	"os"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/gate"
	"github.com/headroom/headroom/internal/host/hostlog"
	"github.com/headroom/headroom/internal/host/takeover"
)

// Start starts the governor. The first settings are in force when it returns. To follow HEADROOM_DIR too, call
// recorder.StartWithGovernor instead.
//
// stop restores the runtime's settings and ends the governor's goroutine. It is never nil, and may be called twice.
// The only errors are mistakes in opts; trouble with the environment or the kernel's files is logged as a warning.
//
// A process has one governor. A second Start, beside package auto for instance, takes it over with its own options,
// and its stop hands it back. The runtime is restored when every Start has been stopped, in any order.
func Start(opts Options) (stop func(), err error) {
	return start(opts, system{getenv: os.Getenv})
}

// system is what tests replace.
type system struct {
	root   string
	getenv func(string) string
}

// A request is one call of Start that has not been stopped.
type request struct {
	config   config.Config
	system   system
	log      *hostlog.Logger
	problems []error // with settings that are ignored; told once
}

var starts struct {
	takeover.Stack[request]
	running *governor
}

func start(opts Options, sys system) (stop func(), err error) {
	fromCode, problems, err := opts.config()
	if err != nil {
		return func() {}, err
	}
	r := &request{system: sys}
	r.config, r.problems = fromCode.WithEnv(sys.getenv)
	r.problems = append(problems, r.problems...)
	r.log = hostlog.New(opts.Logger, r.config.Log)
	if !config.RecorderLinked && r.config.Mode != config.Off && bytesize.Trim(sys.getenv(config.DirVariable)) != "" {
		r.problems = append(r.problems, errors.New(config.DirVariable+
			": nothing is recorded, since headroom.Start starts the governor alone; call recorder.StartWithGovernor in its place"))
	}

	withdraw := starts.Push(r, handOver)
	r.log.Flush()
	return func() {
		withdraw()
		r.log.Flush()
		published.flush()
	}, nil
}

// handOver replaces the running governor with one for the request, which may be nil.
func handOver(to *request) {
	previous := starts.running
	if previous != nil {
		previous.stop()
		starts.running = nil
	}
	if to == nil || to.config.Mode == config.Off {
		gate.Process.Detach()
		published.publish(State{})
		return
	}
	starts.running = startGovernor(to, previous)
}
