package headroom

import (
	"os"
	"slices"
	"sync"

	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/gate"
	"github.com/headroom/headroom/internal/hostlog"
)

// Start starts the governor. The first settings are in force when it returns.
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
	problems []error // with the environment; told once
}

// starts holds the requests in order. The last one is in charge.
var starts struct {
	sync.Mutex
	requests []*request
	running  *governor
}

func start(opts Options, sys system) (stop func(), err error) {
	fromCode, err := opts.config()
	if err != nil {
		return func() {}, err
	}
	r := &request{system: sys}
	r.config, r.problems = fromCode.WithEnv(sys.getenv)
	r.log = hostlog.New(opts.Logger, r.config.Log)

	changeRequests(func(all []*request) []*request { return append(all, r) })
	r.log.Flush()
	return func() {
		changeRequests(func(all []*request) []*request {
			return slices.DeleteFunc(all, func(other *request) bool { return other == r })
		})
		r.log.Flush()
		board.flush()
	}, nil
}

// changeRequests puts the last request in charge, after the change.
func changeRequests(change func([]*request) []*request) {
	starts.Lock()
	defer starts.Unlock()
	starts.requests = change(starts.requests)
	var last *request
	if n := len(starts.requests); n > 0 && starts.requests[n-1].config.Mode != config.Off {
		last = starts.requests[n-1]
	}
	previous := starts.running
	if previous != nil {
		if previous.request == last {
			return
		}
		previous.stop()
		starts.running = nil
	}
	if last == nil {
		gate.Process.Detach()
		board.publish(State{})
		return
	}
	starts.running = startGovernor(last, previous)
}
